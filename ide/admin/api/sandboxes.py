"""REST: everybody's sandboxes, from the outside."""

from datetime import datetime
from typing import Self

from ninja import Query, Router, Schema, Status
from pydantic import BaseModel, Field

from ide.admin import actions, lists
from ide.admin.api.base import Text
from ide.api.base import ApiRequest
from ide.api.paging import Cursor, Limit, Page, newest_first
from ide.api.sandboxes import Wait
from sandboxes import waiting
from sandboxes.db import in_db
from sandboxes.models import Sandbox, State

router = Router()


class ManagedSandbox(BaseModel):
    """Its variables, labels, services and all that is on its disk are left out."""

    id: str
    name: str
    owner: str
    state: State
    problem_code: str | None = Field(description="Why it failed or stopped, if nobody asked.")
    is_supervised: bool = Field(description="Whether it holds work for a classroom.")
    host: str
    runtime: str
    cpus: float
    memory_mb: int
    disk_mb: int
    stored_bytes: int
    created_at: datetime
    last_active_at: datetime

    @classmethod
    def of(cls, row: Sandbox) -> Self:
        assert row.owner is not None
        named = {"owner": row.owner.username, "host": row.host_id}
        return cls.model_validate(vars(row) | named | {"problem_code": row.problem_code or None})


class ManagedSandboxFilters(Schema):
    search: Text = Field("", description="Words that occur in its id, its name or its owner's.")
    owner: Text = ""
    state: State | None = None
    host: Text = ""


DONE_OR_ACCEPTED = {200: ManagedSandbox, 202: ManagedSandbox}


async def _order(request: ApiRequest, sandbox_id: str, what: actions.Order, wait: bool) -> None:
    operation = await in_db(actions.order, request.auth, sandbox_id, what)
    if wait:
        await waiting.finished([operation])


async def _outcome(request: ApiRequest, sandbox_id: str, wait: bool) -> Status[ManagedSandbox]:
    sandbox = await in_db(lists.get_sandbox, request.auth, sandbox_id)
    return Status(200 if wait else 202, ManagedSandbox.of(sandbox))


@router.get("/sandboxes", response=Page[ManagedSandbox], summary="List everybody's sandboxes")
async def admin_list_sandboxes(
    request: ApiRequest,
    wanted: Query[ManagedSandboxFilters],
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[ManagedSandbox]:
    """Newest first."""
    rows = lists.sandboxes(request.auth, **vars(wanted))
    return await in_db(newest_first, rows, "created_at", cursor, limit, ManagedSandbox.of)


@router.post(
    "/sandboxes/{sandbox_id}/stop", response=DONE_OR_ACCEPTED, summary="Stop anybody's sandbox"
)
async def admin_stop_sandbox(
    request: ApiRequest, sandbox_id: str, wait: Wait = True
) -> Status[ManagedSandbox]:
    """Its processes end, a microVM's too. Its owner can start it again."""
    await _order(request, sandbox_id, "stop", wait)
    return await _outcome(request, sandbox_id, wait)


@router.post(
    "/sandboxes/{sandbox_id}/archive",
    response=DONE_OR_ACCEPTED,
    summary="Archive anybody's sandbox",
)
async def admin_archive_sandbox(
    request: ApiRequest, sandbox_id: str, wait: Wait = True
) -> Status[ManagedSandbox]:
    """Its disk moves to the store. A use meanwhile calls that off."""
    await _order(request, sandbox_id, "archive", wait)
    return await _outcome(request, sandbox_id, wait)


@router.delete(
    "/sandboxes/{sandbox_id}", response={204: None, 202: None}, summary="Delete anybody's sandbox"
)
async def admin_delete_sandbox(
    request: ApiRequest, sandbox_id: str, wait: Wait = True
) -> Status[None]:
    """With its disk and checkpoints. This cannot be undone."""
    await _order(request, sandbox_id, "delete", wait)
    return Status(204 if wait else 202, None)
