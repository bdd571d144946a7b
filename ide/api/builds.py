"""REST: building templates, and the logs of builds."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, cast

from django.contrib.auth.models import User
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIRequest
from django.db import transaction
from django.db.models.functions import Substr
from django.http import StreamingHttpResponse
from ninja import Query, Router, Status

from ide.api import template_schemas as schemas
from ide.api.base import ApiRequest, running_sandbox
from ide.api.homes import ARCHIVE
from ide.api.idempotency import idempotent
from ide.api.paging import Cursor, Limit, Page, newest_first
from ide.api.sandboxes import Wait
from ide.api.services import TEXT
from ide.api.templates import own_template
from sandboxes.access import get_sandbox
from sandboxes.actions import templates as actions
from sandboxes.client.calls import ask
from sandboxes.db import in_db
from sandboxes.errors import Invalid, Problem
from sandboxes.models import Build
from sandboxes.templates import builds, catalog, exclusions, sources, uploads

router = Router(tags=["Templates"])

ONE = "/builds/{build_id}"
ENDED_OR_ACCEPTED = {201: schemas.Build, 202: schemas.Build}
NO_EXCLUSIONS = schemas.Exclusions.model_validate({})
POLL_S = 0.2


@transaction.atomic
def _submit(user: User, body: schemas.NewBuild) -> Build:
    template = actions.template_to_build(user, body.template, body.description)
    if saved := body.sandbox:
        return actions.publish(
            user,
            get_sandbox(user, saved.id),
            template,
            exclude=saved.exclude,
            keep=saved.keep,
            with_services=saved.services,
        )
    if recipe := body.commands:
        source = sources.Commands(base=recipe.base, commands=recipe.run, user=recipe.user)
        services = [service.model_dump() for service in recipe.services]
        return actions.build_with_commands(user, template, source, recipe.env, services)
    assert body.image is not None
    image = sources.Image(image=body.image.name, **body.image.model_dump(exclude={"name"}))
    return actions.build_from_image(user, template, image)


async def _read(request: ApiRequest, build_id: str) -> schemas.Build:
    return await in_db(lambda: schemas.Build.of(catalog.get_build(request.auth, build_id)))


async def _settle(request: ApiRequest, build: Build, wait: bool) -> Status[schemas.Build]:
    # A build has a time limit of its own.
    while wait and await in_db(builds.unfinished().filter(pk=build.pk).exists):  # noqa: ASYNC110
        await asyncio.sleep(POLL_S)
    return Status(201 if wait else 202, await _read(request, build.id))


@router.post("/builds", response=ENDED_OR_ACCEPTED, summary="Build a template")
@idempotent
async def create_build(
    request: ApiRequest, body: schemas.NewBuild, wait: Wait = True
) -> Status[schemas.Build]:
    """Makes the template's next version. A build that fails is still a 201: see its `state`."""
    return await _settle(request, await in_db(_submit, request.auth, body), wait)


@router.put(
    "/builds/archive",
    response=ENDED_OR_ACCEPTED,
    summary="Build a template from an image archive",
    openapi_extra={"requestBody": {"content": ARCHIVE}},
)
async def upload_image(
    request: ApiRequest,
    template: Annotated[str, Query(description="The name of a template of yours, or a new one.")],
    wait: Wait = True,
) -> Status[schemas.Build]:
    """The body is what `docker save` or `podman save` wrote, in Docker's or the OCI layout."""
    if not catalog.NAME.fullmatch(template):
        raise Invalid("invalid_request", f"template: {schemas.NAME_RULE}.")
    try:
        upload = cast(ASGIRequest, request).scope["upload"]
        build = await uploads.build_from(request.auth, template, upload)
    except RequestAborted:
        raise Problem("upload_aborted", "The upload ended too soon.", 400) from None
    return await _settle(request, build, wait)


@router.post(
    "/sandboxes/{sandbox_id}/publish-preview",
    response=exclusions.LeftOut,
    summary="See what saving a sandbox as a template leaves out",
)
async def preview_publish(
    request: ApiRequest, sandbox_id: str, body: schemas.Exclusions = NO_EXCLUSIONS
) -> exclusions.LeftOut:
    """Changes nothing. The sandbox's `env` and secrets are always left out too."""
    sandbox = await running_sandbox(request, sandbox_id)
    rules = exclusions.for_publishing(body.exclude, body.keep)
    return await ask(sandbox, "image.leave_out", exclusions.LEFT_OUT, rules=rules, remove=False)


@router.get(
    "/templates/{template_id}/builds",
    response=Page[schemas.Build],
    summary="List a template's builds",
)
async def list_builds(
    request: ApiRequest, template_id: str, cursor: Cursor = None, limit: Limit = 100
) -> Page[schemas.Build]:
    """Newest first."""
    template = await own_template(request, template_id)
    rows = template.builds.defer("log").select_related("version")
    return await in_db(newest_first, rows, "created_at", cursor, limit, schemas.Build.of)


@router.get(ONE, response=schemas.Build, summary="Read a build")
async def get_build(request: ApiRequest, build_id: str) -> schemas.Build:
    return await _read(request, build_id)


@router.post(ONE + "/cancel", response=schemas.Build, summary="Cancel a build")
async def cancel_build(request: ApiRequest, build_id: str) -> schemas.Build:
    """Answers once it has ended. The template keeps the version that it had."""
    build = await in_db(catalog.get_build, request.auth, build_id)
    await in_db(actions.cancel_build, request.auth, build)
    await _settle(
        request, build, wait=bool(build.template_id) or build.state == Build.State.RUNNING
    )
    return await _read(request, build_id)


@router.get(
    ONE + "/log",
    summary="Read a build's log",
    openapi_extra={"responses": {200: {"description": "The log.", "content": TEXT}}},
)
async def read_build_log(
    request: ApiRequest,
    build_id: str,
    follow: Annotated[bool, Query(description="Keep sending until the build ends.")] = False,
    offset: Annotated[int, Query(ge=0, lt=2**30, description="Characters to skip.")] = 0,
) -> StreamingHttpResponse:
    row = Build.objects.filter(pk=(await in_db(catalog.get_build, request.auth, build_id)).pk)

    async def pieces(sent: int) -> AsyncIterator[bytes]:
        while found := await in_db(row.values_list(Substr("log", sent + 1), "finished_at").first):
            text, finished_at = found
            sent += len(text)
            yield text.encode()
            if finished_at or not follow:
                return
            await asyncio.sleep(POLL_S)

    return StreamingHttpResponse(pieces(offset), content_type="text/plain; charset=utf-8")
