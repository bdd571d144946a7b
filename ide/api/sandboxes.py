"""REST: a sandbox's life."""

from collections.abc import Callable
from typing import Annotated, Any

from django.contrib.auth.models import User
from ninja import Query, Router, Schema, Status
from pydantic import Field

from ide.api import sandbox_schemas as schemas
from ide.api.base import ApiRequest, visible_sandbox
from ide.api.idempotency import idempotent
from ide.api.paging import Cursor, Limit, Page, newest_first
from sandboxes import access, actions, copies, filters, limits, waiting
from sandboxes.db import in_db
from sandboxes.models import AuditEntry, Operation, Role, Sandbox, State
from sandboxes.templates.sources import Git

router = Router(tags=["Sandboxes"])

Wait = Annotated[bool, Query(description="False answers 202 at once, while the work goes on.")]
DONE_OR_ACCEPTED = {200: schemas.Sandbox, 202: schemas.Sandbox}
NO_OPTIONS = schemas.NewSandbox.model_validate({})
ONE_FORK = schemas.NewForks.model_validate({})


class SandboxFilters(Schema):
    label: list[str] = Field(
        [], max_length=64, description="`key=value`, or `key` for any value. Repeat it for more."
    )
    state: list[State] = Field([], max_length=16, description="Repeat it for any of several.")
    name: str | None = None
    template: str | None = None
    parent_id: str | None = None


def _describe(user: User, sandbox_id: str) -> schemas.Sandbox:
    return schemas.Sandbox.of(access.find_sandbox(user, sandbox_id))


async def _read(request: ApiRequest, sandbox_id: str) -> schemas.Sandbox:
    return await in_db(_describe, request.auth, sandbox_id)


async def settle(
    request: ApiRequest, sandbox_id: str, operations: list[Operation], wait: bool, done: int = 200
) -> Status[schemas.Sandbox]:
    if wait and operations:
        await waiting.finished(operations)
    return Status(done if wait else 202, await _read(request, sandbox_id))


async def _act(
    request: ApiRequest,
    sandbox_id: str,
    action: Callable[[User, Sandbox], Operation],
    wait: bool,
    role: Role = Role.OWNER,
) -> Status[schemas.Sandbox]:
    sandbox = await visible_sandbox(request, sandbox_id, role)
    return await settle(request, sandbox_id, [await in_db(action, request.auth, sandbox)], wait)


@router.post(
    "/sandboxes", response={201: schemas.Sandbox, 202: schemas.Sandbox}, summary="Create a sandbox"
)
@idempotent
async def create_sandbox(
    request: ApiRequest, body: schemas.NewSandbox = NO_OPTIONS, wait: Wait = True
) -> Status[schemas.Sandbox]:
    """Every field is optional. The sandbox is running when the call returns.

    With `git`, or on a starter's first use, it is `starting` until it is set up. Meanwhile
    `progress` has the step, and `setup.build_id` leads to the log.
    """

    def create() -> tuple[schemas.Sandbox, list[Operation]]:
        sandbox, start = actions.create(
            request.auth,
            template=body.template,
            git=Git(url=body.git.url, ref=body.git.ref) if body.git else None,
            runtime=body.runtime,
            name=body.name,
            env=body.env,
            labels=body.labels,
            size=limits.Wanted(body.cpus, body.memory_mb, body.disk_mb),
            idle=body.idle.model_dump(exclude_unset=True) if body.idle else None,
            lifetime_s=body.lifetime_s,
            network=body.network.as_fields() if body.network else None,
            secret_names=body.secrets,
            services=[service.model_dump() for service in body.services or ()],
        )
        return _describe(request.auth, sandbox.id), start

    # One from the warm pool takes a single trip to the database's threads.
    made, start = await in_db(create)
    if wait and start:
        return await settle(request, made.id, start, wait, done=201)
    return Status(201 if wait else 202, made)


@router.get("/sandboxes", response=Page[schemas.Sandbox], summary="List your sandboxes")
async def list_sandboxes(
    request: ApiRequest, wanted: Query[SandboxFilters], cursor: Cursor = None, limit: Limit = 100
) -> Page[schemas.Sandbox]:
    """Newest first. A sandbox must pass every filter that you give."""

    def show(row: Sandbox) -> schemas.Sandbox:
        return schemas.Sandbox.of(access.within_scope(request.auth, row))

    rows = await in_db(
        filters.matching,
        request.auth,
        labels=[filters.label_rule(text) for text in wanted.label],
        states=wanted.state,
        name=wanted.name,
        template=wanted.template,
        parent_id=wanted.parent_id,
    )
    return await in_db(newest_first, rows, "created_at", cursor, limit, show)


@router.get("/sandboxes/{sandbox_id}", response=schemas.Sandbox, summary="Read a sandbox")
async def get_sandbox(request: ApiRequest, sandbox_id: str) -> schemas.Sandbox:
    """This does not wake it."""
    return await _read(request, sandbox_id)


@router.patch("/sandboxes/{sandbox_id}", response=schemas.Sandbox, summary="Change a sandbox")
async def update_sandbox(
    request: ApiRequest, sandbox_id: str, body: schemas.SandboxChanges
) -> schemas.Sandbox:
    """Fields that you leave out stay as they are."""
    sandbox = await visible_sandbox(request, sandbox_id)
    await in_db(actions.update, request.auth, sandbox, **body.as_fields())
    return await _read(request, sandbox_id)


@router.delete(
    "/sandboxes/{sandbox_id}", response={204: None, 202: None}, summary="Delete a sandbox"
)
async def delete_sandbox(request: ApiRequest, sandbox_id: str, wait: Wait = True) -> Status[None]:
    """Ends its processes and removes its disk and checkpoints. Its forks are not affected."""
    sandbox = await visible_sandbox(request, sandbox_id)
    operation = await in_db(actions.delete, request.auth, sandbox)
    if wait:
        await waiting.finished([operation])
    return Status(204 if wait else 202, None)


@router.post(
    "/sandboxes/{sandbox_id}/fork",
    response={201: Page[schemas.Sandbox], 202: Page[schemas.Sandbox]},
    summary="Fork a sandbox",
)
@idempotent
async def fork_sandbox(
    request: ApiRequest,
    sandbox_id: str,
    body: schemas.NewForks = ONE_FORK,
    wait: Wait = True,
) -> Status[Page[schemas.Sandbox]]:
    """Each fork starts with a copy of the whole disk, taken at one instant.

    A microVM's processes carry on in each fork too, and `kept_processes` says whether they did.
    The source stays as it is, awake or asleep. Somebody else's sandbox is published first, which
    leaves out its owner's keys, history and processes, and takes some seconds even with
    `wait=false`.
    """
    source = await visible_sandbox(request, sandbox_id, Role.FORK)
    if source.role == Role.OWNER:
        options: dict[str, Any] = {
            "count": body.count,
            "name": body.name,
            "checkpoint_id": body.checkpoint,
            "runtime": body.runtime,
            "memory": body.memory,
        }
        starts = await in_db(actions.fork, request.auth, source, **options)
        ids = [start.sandbox_id for start in starts]
    else:
        if body.checkpoint is not None:
            access.require(source, Role.OWNER)
        ids, starts = await copies.fork(request.auth, source, body.count, body.name, body.runtime)
    if wait:
        await waiting.finished(starts)
    rows = access.sandboxes_of(request.auth).filter(pk__in=ids)
    items = await in_db(lambda: [schemas.Sandbox.of(row) for row in rows.order_by("created_at")])
    return Status(201 if wait else 202, Page(items=items, next_cursor=None))


@router.post("/sandboxes/{sandbox_id}/start", response=DONE_OR_ACCEPTED, summary="Start a sandbox")
async def start_sandbox(
    request: ApiRequest, sandbox_id: str, wait: Wait = True
) -> Status[schemas.Sandbox]:
    """Wakes it from any depth of sleep, and counts as activity. Any use does the same."""
    return await _act(request, sandbox_id, actions.start, wait, Role.VIEWER)


@router.post("/sandboxes/{sandbox_id}/pause", response=DONE_OR_ACCEPTED, summary="Pause a sandbox")
async def pause_sandbox(
    request: ApiRequest, sandbox_id: str, wait: Wait = True
) -> Status[schemas.Sandbox]:
    """Freezes its processes. They keep their memory and carry on when it is next used."""
    return await _act(request, sandbox_id, actions.pause, wait)


@router.post("/sandboxes/{sandbox_id}/stop", response=DONE_OR_ACCEPTED, summary="Stop a sandbox")
async def stop_sandbox(
    request: ApiRequest, sandbox_id: str, wait: Wait = True
) -> Status[schemas.Sandbox]:
    """Keeps its disk. Its processes end, but a microVM saves them and resumes them later."""
    return await _act(request, sandbox_id, actions.stop, wait)


@router.post(
    "/sandboxes/{sandbox_id}/restart", response=DONE_OR_ACCEPTED, summary="Restart a sandbox"
)
async def restart_sandbox(
    request: ApiRequest, sandbox_id: str, wait: Wait = True
) -> Status[schemas.Sandbox]:
    """Stops it, by force if it does not answer, and boots it afresh on the same disk."""
    return await _act(request, sandbox_id, actions.restart, wait, Role.EDITOR)


@router.post(
    "/sandboxes/{sandbox_id}/archive", response=DONE_OR_ACCEPTED, summary="Archive a sandbox"
)
async def archive_sandbox(
    request: ApiRequest, sandbox_id: str, wait: Wait = True
) -> Status[schemas.Sandbox]:
    """Stops it, and moves its disk and checkpoints to the store. A use meanwhile calls it off."""
    return await _act(request, sandbox_id, actions.archive, wait)


@router.get(
    "/sandboxes/{sandbox_id}/audit",
    response=Page[schemas.AuditEntry],
    summary="List a sandbox's history",
)
async def list_audit_entries(
    request: ApiRequest, sandbox_id: str, cursor: Cursor = None, limit: Limit = 100
) -> Page[schemas.AuditEntry]:
    """One entry for each change, newest first."""
    sandbox = await visible_sandbox(request, sandbox_id, Role.EDITOR)
    rows = AuditEntry.objects.filter(sandbox_id=sandbox.id)
    return await in_db(newest_first, rows, "at", cursor, limit, schemas.AuditEntry.of)
