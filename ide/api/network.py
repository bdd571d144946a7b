"""REST: where a sandbox has connected, and its private network."""

from datetime import datetime
from typing import Literal, Self

from ninja import Router, Status
from pydantic import BaseModel, Field

from ide.api import sandbox_schemas as schemas
from ide.api.base import ApiRequest, Body, visible_sandbox
from ide.api.network_schemas import AllowRule
from ide.api.paging import Cursor, Limit, Page, newest_first
from ide.api.sandboxes import settle
from sandboxes import actions, models
from sandboxes.db import in_db
from sandboxes.network import contacts, peers

router = Router(tags=["Network"])

NETWORK = "/sandboxes/{sandbox_id}/network"


class Contact(BaseModel):
    host: str = Field(description="The name or address that the program asked for.")
    port: int | None = Field(description="Null if it got no further than looking the name up.")
    outcome: Literal["allowed", "refused", "failed"]
    reason: str | None = Field(examples=["not_in_allowlist", "private_address"])
    detail: str | None = Field(description="The reason, for people.")
    rule: str | None = Field(description="The allow-list entry that would let it through.")
    count: int
    sent_bytes: int
    received_bytes: int
    last_at: datetime

    @classmethod
    def of(cls, row: models.Contact) -> Self:
        derived = {
            "port": row.port or None,
            "reason": row.reason or None,
            "detail": contacts.explanation(row),
            "rule": contacts.rule_to_allow(row),
        }
        return cls.model_validate(vars(row) | derived)


class Allow(Body):
    rule: AllowRule


class Peer(BaseModel):
    id: str
    name: str
    state: str
    host_name: str = Field(description="Its id, if an older one has the same name.")


@router.get(f"{NETWORK}/contacts", response=Page[Contact], summary="List what it contacted")
async def list_contacts(
    request: ApiRequest, sandbox_id: str, cursor: Cursor = None, limit: Limit = 100
) -> Page[Contact]:
    """The latest 500, newest first, and up to a second behind. This does not wake it."""
    sandbox = await visible_sandbox(request, sandbox_id)
    return await in_db(newest_first, sandbox.contacts.all(), "last_at", cursor, limit, Contact.of)


@router.delete(f"{NETWORK}/contacts", response={204: None}, summary="Clear what it contacted")
async def clear_contacts(request: ApiRequest, sandbox_id: str) -> Status[None]:
    """The list starts again from now."""
    await in_db(actions.clear_contacts, request.auth, await visible_sandbox(request, sandbox_id))
    return Status(204, None)


@router.post(f"{NETWORK}/allow", response=schemas.Sandbox, summary="Allow a host")
async def allow_host(request: ApiRequest, sandbox_id: str, body: Allow) -> Status[schemas.Sandbox]:
    """Adds to the allow-list, with effect at once. `none` becomes a list of just this."""
    await in_db(actions.allow, request.auth, await visible_sandbox(request, sandbox_id), body.rule)
    return await settle(request, sandbox_id, [], wait=True)


@router.get(f"{NETWORK}/peers", response=Page[Peer], summary="List its private network")
async def list_peers(request: ApiRequest, sandbox_id: str) -> Page[Peer]:
    """Your sandboxes that share its `network.private`, itself included, on one page."""
    items: dict[str, Peer] = {}
    for peer in await in_db(peers.members, await visible_sandbox(request, sandbox_id)):
        host_name = peer.id if peers.host_name(peer) in items else peers.host_name(peer)
        items[host_name] = Peer(id=peer.id, name=peer.name, state=peer.state, host_name=host_name)
    return Page(items=list(items.values()), next_cursor=None)
