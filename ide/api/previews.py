"""REST: listening ports and their previews."""

from datetime import datetime
from typing import Annotated, Self

from ninja import Path, Router, Status
from pydantic import BaseModel, Field

from ide.api.base import ApiRequest, Body, running_sandbox, visible_sandbox
from ide.api.idempotency import idempotent
from ide.api.network_schemas import Port
from ide.api.paging import Page
from sandboxes import models, previews
from sandboxes.client import ports
from sandboxes.db import in_db
from sandboxes.models import Role

router = Router(tags=["Previews"])

ALL = "/sandboxes/{sandbox_id}/previews"


class NewPreview(Body):
    port: Port
    public: bool = Field(False, description="Whether anybody who has the address may use it.")
    keep_host: bool = Field(
        False, description="Send the app the preview's own Host and Origin, not `localhost:PORT`."
    )


class Preview(BaseModel):
    port: int
    url: str
    public: bool
    keep_host: bool
    token: str = Field(description="For the header `Forkyard-Preview-Token`.")
    created_at: datetime

    @classmethod
    def of(cls, row: models.Preview) -> Self:
        return cls(
            port=row.port,
            url=f"{previews.origin(row.sandbox_id, row.port)}/",
            public=row.is_public,
            keep_host=row.keeps_host,
            token=previews.token(row),
            created_at=row.created_at,
        )


class ListeningPort(ports.OpenPort):
    url: str | None = Field(description="Its preview. Null if the server has no preview domain.")


@router.get(
    "/sandboxes/{sandbox_id}/ports", response=Page[ListeningPort], summary="List open ports"
)
async def list_ports(request: ApiRequest, sandbox_id: str) -> Page[ListeningPort]:
    """The TCP ports that its programs listen on, on one page."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    items = [
        ListeningPort(
            **dict(found),
            url=f"{previews.origin(sandbox.id, found.port)}/" if previews.are_available() else None,
        )
        for found in await ports.list_open(sandbox)
    ]
    return Page(items=items, next_cursor=None)


@router.post(ALL, response={201: Preview}, summary="Share a port")
@idempotent
async def create_preview(request: ApiRequest, sandbox_id: str, body: NewPreview) -> Status[Preview]:
    """The port need not be open yet. A second call for it sets its options, and keeps its token."""
    sandbox = await visible_sandbox(request, sandbox_id)
    row = await in_db(
        previews.put,
        request.auth,
        sandbox,
        body.port,
        is_public=body.public,
        keeps_host=body.keep_host,
    )
    return Status(201, Preview.of(row))


@router.get(ALL, response=Page[Preview], summary="List shared ports")
async def list_previews(request: ApiRequest, sandbox_id: str) -> Page[Preview]:
    """In order of port, on one page. This does not wake the sandbox."""
    rows = (await visible_sandbox(request, sandbox_id)).previews.order_by("port")
    return Page(items=await in_db(lambda: list(map(Preview.of, rows))), next_cursor=None)


@router.delete(ALL + "/{port}", response={204: None}, summary="Revoke a preview")
async def revoke_preview(
    request: ApiRequest, sandbox_id: str, port: Annotated[int, Path(ge=1, le=65_535)]
) -> Status[None]:
    """Its token stops working, it is no longer public, and others' connections to it are cut."""
    await in_db(previews.revoke, request.auth, await visible_sandbox(request, sandbox_id), port)
    return Status(204, None)
