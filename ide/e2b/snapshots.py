"""A snapshot is a template of its owner's, published with nothing left out."""

from contextlib import suppress
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from pydantic import Field

from ide.e2b import paging
from ide.e2b.credentials import own_sandbox
from ide.e2b.http import Answer, Message, Request, as_json, parse
from ide.e2b.models import Snapshot
from sandboxes import operations, waiting
from sandboxes.actions import templates
from sandboxes.db import in_db
from sandboxes.errors import Conflict, Invalid, NotFound, Problem
from sandboxes.models import Build, Operation, Sandbox, Template, new_id
from sandboxes.templates import catalog, exclusions

_BUILT_IN = {"code-interpreter-v1": "data-science", "code-interpreter": "data-science"}
_DESCRIPTION = "An E2B snapshot. Nothing was left out of it, so it may hold credentials."


class _NewSnapshot(Message):
    name: str | None = Field(None, max_length=250)


class _Filter(paging.Query):
    sandbox_id: str = Field("", alias="sandboxID")
    name: str = ""


def untagged(name: str) -> str:
    return name.removesuffix(":default").removesuffix(":latest")


def resolve(user: User, name: str) -> tuple[str, dict[str, str]]:
    """Forkyard's name for an E2B template, and the variables that it brings."""
    name = untagged(name)
    if name == "base":
        return name, {}
    if own := catalog.listed().filter(owner=user, name=name).first():
        snapshot = Snapshot.objects.filter(template=own).first()
        return name, snapshot.env if snapshot else {}
    return _BUILT_IN.get(name, name), {}


def _shown(name: str) -> dict[str, Any]:
    return {"snapshotID": name, "names": [name]}


@transaction.atomic
def _publish(user: User, sandbox: Sandbox, name: str) -> tuple[Build, list[Operation]]:
    old = catalog.listed().filter(owner=user, name=name).first()
    if old and (old.is_shared or not Snapshot.objects.filter(template=old).exists()):
        detail = f"Your template {name!r} is shared, or is not a snapshot. Choose another name."
        raise Conflict("name_taken", detail)
    template = templates.template_to_build(user, name, _DESCRIPTION)
    Snapshot.objects.get_or_create(template=template, defaults={"source_id": sandbox.id})
    build = templates.publish(user, sandbox, template, keep=[exclusions.EVERYTHING])
    return build, list(operations.pending(str(build.sandbox_id)))


def _conclude(user: User, sandbox: Sandbox, build_id: str) -> None:
    build = Build.objects.select_related("template").filter(pk=build_id).first()
    if build is None or build.template is None:
        raise Conflict("snapshot_deleted", "The snapshot was deleted while it was being taken.")
    if build.version_id:
        Snapshot(template=build.template, source_id=sandbox.id, env=sandbox.env).save()
        return
    if not build.failure:
        raise Problem("still_working", f"The snapshot is still being made: build {build.id}.", 504)
    if build.template.current_id is None:
        templates.delete_template(user, build.template)
    raise Problem(**build.failure)


async def create(request: Request) -> Answer:
    name = untagged(parse(_NewSnapshot, request.body).name or f"snapshot-{new_id()}").lower()
    if not catalog.NAME.fullmatch(name):
        detail = "name: use up to 64 letters, digits, `.`, `_` and `-`. Tags are not supported."
        raise Invalid("invalid_request", detail)
    sandbox = await in_db(own_sandbox, request)
    build, work = await in_db(_publish, request.user, sandbox, name)
    with suppress(Problem):  # The build's own record says how it ended.
        await waiting.finished(work)
    await in_db(_conclude, request.user, sandbox, build.id)
    return as_json(_shown(name), 201)


async def list_all(request: Request) -> Answer:
    wanted = parse(_Filter, request.query)
    rows = Snapshot.objects.filter(template__owner=request.user, template__deleted_at=None)
    rows = rows.exclude(template__current=None).select_related("template")
    if wanted.sandbox_id:
        rows = rows.filter(source_id=wanted.sandbox_id)
    if wanted.name:
        rows = rows.filter(template__name=untagged(wanted.name).lower())
    found = await in_db(
        lambda: [(r.taken_at, r.template.name, _shown(r.template.name)) for r in rows]
    )
    return paging.page(found, wanted)


def _delete(user: User, name: str) -> None:
    own: Any = catalog.listed().filter(owner=user)
    template: Template | None = None
    if catalog.NAME.fullmatch(name):
        template = own.filter(Q(name=name) | Q(public_id=name)).first()
    if template is None:
        raise NotFound("template_not_found", "You have no snapshot or template of this name.")
    templates.delete_template(user, template)


async def delete(request: Request) -> Answer:
    await in_db(_delete, request.user, untagged(request.arguments["name"]))
    return Answer()
