"""REST: what an embed's readers call."""

from datetime import datetime

from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel, Field

from forkyard.config import config
from ide.api import rates, sandbox_schemas
from ide.api.base import ApiRequest, Body
from ide.api.idempotency import idempotent
from ide.api.sandboxes import Wait, settle
from ide.embeds import addresses, copying, forks, tokens
from sandboxes import access, previews
from sandboxes.db import in_db
from sandboxes.errors import Problem
from sandboxes.scopes import anonymous_fork_of

router = Router()

# Refusals included, for each fork that an address may have.
_ASKS_PER_MINUTE = 10


class ReaderFork(BaseModel):
    sandbox_id: str
    token: str = Field(description="For `Authorization: Bearer`, or as a socket's subprotocol.")
    folder: str = Field(description="The project's.")
    preview_origin: str | None = Field(description="With `{port}` to fill in. Keep it secret.")
    copy_ticket: str = Field(description="Lets a signed-in user keep a copy of this fork.")
    expires_at: datetime
    idle_s: int = Field(description="It also ends after this long without use.")


class NewCopy(Body):
    copy_ticket: str | None = Field(None, max_length=100, description="Keeps that fork's changes.")


A_FRESH_ONE = NewCopy.model_validate({})


@router.post(
    "/embeds/{embed_id}/forks", auth=None, response={201: ReaderFork}, summary="Fork an embed"
)
async def fork_embed(request: HttpRequest, embed_id: str) -> Status[ReaderFork]:
    """Needs no account. The fork has no network, and its token reaches nothing else."""
    # Or else a site that may not frame it could still spend its budget.
    if request.headers.get("Origin") not in (None, config().url, *_own_origins(request)):
        raise Problem("wrong_origin", "Pages reach an embed through its frame.", 403)
    address = addresses.key_of(request)
    rates.spend(address, _ASKS_PER_MINUTE * config().max_embed_forks_per_address)
    fork = await forks.start(embed_id, address)
    sandbox = fork.sandbox
    assert sandbox
    assert sandbox.expires_at
    origin = previews.origin(fork.id, 0) if previews.are_available() else None
    made = ReaderFork(
        sandbox_id=sandbox.id,
        token=tokens.token(sandbox.id),
        folder=sandbox.project_folder,
        preview_origin=origin and origin.replace("//0-", "//{port}-"),
        copy_ticket=tokens.copy_ticket(sandbox.id),
        expires_at=sandbox.expires_at,
        idle_s=config().embed_idle_s,
    )
    return Status(201, made)


def _own_origins(request: HttpRequest) -> list[str]:
    return [f"{scheme}://{request.get_host()}" for scheme in ("http", "https")]


@router.delete(
    "/embeds/{embed_id}/forks/{sandbox_id}", response={204: None}, summary="End a reader's fork"
)
async def end_embed_fork(request: ApiRequest, embed_id: str, sandbox_id: str) -> Status[None]:
    """With the fork's own token."""
    if anonymous_fork_of(request.auth) != sandbox_id:
        raise access.no_such_sandbox()
    await in_db(lambda: forks.end(access.find_sandbox(request.auth, sandbox_id)))
    return Status(204, None)


@router.post(
    "/embeds/{embed_id}/copies",
    response={201: sandbox_schemas.Sandbox, 202: sandbox_schemas.Sandbox},
    summary="Keep a copy of an embed",
)
@idempotent
async def copy_embed(
    request: ApiRequest, embed_id: str, body: NewCopy = A_FRESH_ONE, wait: Wait = True
) -> Status[sandbox_schemas.Sandbox]:
    """An ordinary sandbox of your own, though with none of your secrets."""
    embed = forks.enabled(await in_db(forks.public, embed_id))
    sandbox, start = await copying.copy(request.auth, embed, body.copy_ticket)
    return await settle(request, sandbox.id, start, wait, done=201)
