"""REST: making and minding embeds."""

from typing import Annotated

from ninja import Query, Router, Status

from ide.api.base import ApiRequest, visible_sandbox
from ide.api.idempotency import idempotent
from ide.api.paging import Cursor, Limit, Page, newest_first
from ide.embeds import authoring, disks, forks
from ide.embeds.api import schemas
from sandboxes.db import in_db
from sandboxes.errors import Conflict, Invalid

router = Router()

ONE = "/embeds/{embed_id}"
AS_BEFORE = schemas.Republication.model_validate({})


async def _read(request: ApiRequest, embed_id: str) -> schemas.Embed:
    return await in_db(lambda: schemas.Embed.of(authoring.get(request.auth, embed_id)))


@router.post("/embeds", response={201: schemas.Embed}, summary="Embed a sandbox")
@idempotent
async def create_embed(request: ApiRequest, body: schemas.NewEmbed) -> Status[schemas.Embed]:
    """Publishes the sandbox's disk, less credentials and histories. Anybody can then read it."""
    sandbox = await visible_sandbox(request, body.sandbox)
    await in_db(authoring.require_room, request.auth)
    fields = body.columns(exclude={"sandbox", "exclude", "keep"})
    disk = await disks.publish(request.auth, sandbox, body.exclude, body.keep)
    try:
        await disks.require_shown(disk, body.file)
        fields["name"] = body.name or sandbox.name
        embed = await in_db(authoring.create, request.auth, disk, **fields)
    finally:
        await in_db(disks.release, disk)
    return Status(201, await _read(request, embed.id))


@router.get("/embeds", response=Page[schemas.Embed], summary="List your embeds")
async def list_embeds(
    request: ApiRequest,
    sandbox: Annotated[str | None, Query(pattern=r"^\w{1,64}$", description="Its id.")] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[schemas.Embed]:
    """Newest first, without drafts."""
    rows = authoring.embeds_of(request.auth).filter(is_draft=False)
    rows = rows.filter(disk__source=sandbox) if sandbox else rows
    return await in_db(newest_first, rows, "created_at", cursor, limit, schemas.Embed.of)


@router.get(ONE, response=schemas.Embed, summary="Read an embed")
async def get_embed(request: ApiRequest, embed_id: str) -> schemas.Embed:
    return await _read(request, embed_id)


@router.patch(ONE, response=schemas.Embed, summary="Change an embed")
async def update_embed(
    request: ApiRequest, embed_id: str, body: schemas.EmbedChanges
) -> schemas.Embed:
    """Fields that you leave out stay as they are."""
    embed = await in_db(authoring.get, request.auth, embed_id)
    await disks.require_shown(embed.disk, body.file)
    await in_db(authoring.update, request.auth, embed_id, **body.columns(exclude_unset=True))
    return await _read(request, embed_id)


@router.delete(ONE, response={204: None}, summary="Delete an embed")
async def delete_embed(request: ApiRequest, embed_id: str) -> Status[None]:
    """Readers' forks end. The copies that signed-in readers kept are theirs, and stay."""
    await in_db(authoring.delete, request.auth, embed_id)
    return Status(204, None)


@router.post(f"{ONE}/publish", response=schemas.Embed, summary="Republish an embed")
@idempotent
async def republish_embed(
    request: ApiRequest, embed_id: str, body: schemas.Republication = AS_BEFORE
) -> schemas.Embed:
    """New readers get the sandbox as it is now, at the same address. A failure changes nothing."""
    embed = await in_db(authoring.get, request.auth, embed_id)
    file, before = embed.options.get("file"), embed.disk
    if body.draft is not None:
        if body.model_dump(exclude={"draft", "with_options"}, exclude_none=True):
            raise Invalid("invalid_request", "draft: it is published already, so give it alone.")
        draft = await in_db(authoring.get, request.auth, body.draft)
        if not body.with_options:
            await disks.require_shown(draft.disk, file)
        await in_db(authoring.take_disk, request.auth, embed_id, draft.id, bool(body.with_options))
        return await _read(request, embed_id)
    if body.with_options:
        raise Invalid("invalid_request", "with_options: it needs a `draft` to take them from.")
    if (source_id := body.sandbox or before.source_id) is None:
        raise Conflict("no_sandbox", "Its sandbox was deleted. Name another with `sandbox`.")
    disk = await disks.publish(
        request.auth,
        await visible_sandbox(request, source_id),
        before.exclude if body.exclude is None else body.exclude,
        before.keep if body.keep is None else body.keep,
    )
    try:
        await disks.require_shown(disk, file)
        await in_db(authoring.update, request.auth, embed_id, disk=disk)
    finally:
        await in_db(disks.release, disk)
    return await _read(request, embed_id)


@router.get(f"{ONE}/disk", response=schemas.EmbedDisk, summary="See what an embed makes public")
async def get_embed_disk(
    request: ApiRequest,
    embed_id: str,
    since: Annotated[str | None, Query(description="Another embed, to compare with.")] = None,
) -> schemas.EmbedDisk:
    def read() -> schemas.EmbedDisk:
        earlier = authoring.get(request.auth, since).disk if since else None
        return schemas.EmbedDisk.of(authoring.get(request.auth, embed_id).disk, earlier)

    return await in_db(read)


@router.get(f"{ONE}/usage", response=schemas.EmbedUsage, summary="See an embed's usage")
async def get_embed_usage(request: ApiRequest, embed_id: str) -> schemas.EmbedUsage:
    def read() -> schemas.EmbedUsage:
        embed = authoring.get(request.auth, embed_id)
        days = [schemas.EmbedDay.model_validate(day) for day in embed.days.order_by("-date")]
        return schemas.EmbedUsage(running=forks.running().filter(embed=embed).count(), days=days)

    return await in_db(read)
