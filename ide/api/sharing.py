"""REST: sharing a sandbox with other people."""

from datetime import datetime
from typing import Annotated, Literal, Self

from ninja import Router, Status
from pydantic import BaseModel, Field

from ide.accounts import tokens, users
from ide.api import sandbox_schemas as schemas
from ide.api.base import ApiRequest, Body, visible_sandbox
from ide.api.idempotency import idempotent
from ide.api.paging import Cursor, Limit, Page, newest_first
from sandboxes import access, models
from sandboxes.actions import sharing
from sandboxes.db import in_db
from sandboxes.models import Role

router = Router(tags=["Sharing"])

PEOPLE = "/sandboxes/{sandbox_id}/shares"
LINKS = "/sandboxes/{sandbox_id}/share-links"
GivenRole = Annotated[
    Literal["viewer", "editor", "fork"],
    Field(description="`fork` lets them make a copy of their own, and not open this one."),
]


class Grant(Body):
    role: GivenRole


class LinkToken(Body):
    token: str = Field(max_length=200, description="The last part of the link.")


class Share(BaseModel):
    username: str
    role: GivenRole
    link_id: str | None = Field(description="The link that they came in by, if any.")
    created_at: datetime

    @classmethod
    def of(cls, row: models.Share) -> Self:
        return cls.model_validate(vars(row) | {"username": row.user.username})


class ShareLink(BaseModel):
    id: str
    role: GivenRole
    url: str = Field(description="Whoever opens it while signed in gets the role.")
    created_at: datetime

    @classmethod
    def of(cls, row: models.ShareLink) -> Self:
        url = tokens.token_url("share_link", sharing.token_of(row))
        return cls.model_validate(vars(row) | {"url": url})


@router.get("/shared", response=Page[schemas.Sandbox], summary="List what is shared with you")
async def list_shared(
    request: ApiRequest, cursor: Cursor = None, limit: Limit = 100
) -> Page[schemas.Sandbox]:
    """Newest first."""

    def page() -> Page[schemas.Sandbox]:
        shares: dict[str, list[models.Share]] = {}
        for share in request.auth.shares.all():
            shares.setdefault(share.sandbox_id, []).append(share)

        def describe(row: models.Sandbox) -> schemas.Sandbox:
            row.roles = access.roles_from(shares[row.id])
            return schemas.Sandbox.of(row)

        rows = access.shared_with(request.auth).filter(pk__in=shares)
        return newest_first(rows, "created_at", cursor, limit, describe)

    return await in_db(page)


@router.post("/shared", response=schemas.Sandbox, summary="Use a share link")
async def use_share_link(request: ApiRequest, body: LinkToken) -> schemas.Sandbox:
    """You keep its role until the owner removes you or revokes the link."""
    return await in_db(lambda: schemas.Sandbox.of(sharing.use_link(request.auth, body.token)))


@router.get(PEOPLE, response=Page[Share], summary="List who has access")
async def list_shares(
    request: ApiRequest, sandbox_id: str, cursor: Cursor = None, limit: Limit = 100
) -> Page[Share]:
    """Newest first. Someone who used several links is listed for each."""
    rows = (await visible_sandbox(request, sandbox_id)).shares.select_related("user")
    return await in_db(newest_first, rows, "created_at", cursor, limit, Share.of)


@router.put(PEOPLE + "/{username}", response=Share, summary="Share with a person")
async def share_sandbox(request: ApiRequest, sandbox_id: str, username: str, body: Grant) -> Share:
    """Replaces any role that they had. An editor has a shell, and so the sandbox's secrets."""
    sandbox = await visible_sandbox(request, sandbox_id)
    person = await in_db(users.get_user, username)
    return Share.of(await in_db(sharing.share, request.auth, sandbox, person, Role(body.role)))


@router.delete(PEOPLE + "/{username}", response={204: None}, summary="Remove a person")
async def unshare_sandbox(request: ApiRequest, sandbox_id: str, username: str) -> Status[None]:
    """Closes their open connections. Give your own name to leave somebody else's sandbox."""
    sandbox = await visible_sandbox(request, sandbox_id, None)
    await in_db(sharing.unshare, request.auth, sandbox, await in_db(users.get_user, username))
    return Status(204, None)


@router.get(LINKS, response=Page[ShareLink], summary="List share links")
async def list_share_links(request: ApiRequest, sandbox_id: str) -> Page[ShareLink]:
    rows = (await visible_sandbox(request, sandbox_id)).share_links.order_by("created_at")
    return Page(items=await in_db(lambda: [*map(ShareLink.of, rows)]), next_cursor=None)


@router.post(LINKS, response={201: ShareLink}, summary="Make a share link")
@idempotent
async def create_share_link(request: ApiRequest, sandbox_id: str, body: Grant) -> Status[ShareLink]:
    sandbox = await visible_sandbox(request, sandbox_id)
    link = await in_db(sharing.create_link, request.auth, sandbox, Role(body.role))
    return Status(201, ShareLink.of(link))


@router.delete(LINKS + "/{link_id}", response={204: None}, summary="Revoke a share link")
async def revoke_share_link(request: ApiRequest, sandbox_id: str, link_id: str) -> Status[None]:
    """Removes everyone who came in by it, and closes their connections. Their forks stay theirs."""
    sandbox = await visible_sandbox(request, sandbox_id)
    await in_db(sharing.revoke_link, request.auth, sandbox, link_id)
    return Status(204, None)
