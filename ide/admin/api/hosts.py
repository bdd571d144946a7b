"""REST: the machines that run sandboxes."""

from datetime import datetime
from typing import Literal, Self

from ninja import Router, Status
from pydantic import BaseModel, Field

from forkyard.config import RUNTIMES
from ide.accounts.users import require_admin
from ide.admin import lists
from ide.api.base import ApiRequest
from ide.api.paging import Page
from sandboxes import models, placement
from sandboxes.actions import hosts
from sandboxes.db import in_db
from sandboxes.errors import NotFound

router = Router()


class Host(BaseModel):
    name: str
    state: Literal["up", "draining", "drained", "silent", "lost"]
    is_draining: bool = Field(description="A silent or lost host may be, too.")
    is_given_up: bool = Field(description="Drained while down: its sandboxes move as backups.")
    heartbeat_at: datetime | None
    sandboxes: int
    awake: int
    max_running: int
    memory_mb: int
    free_memory_mb: int
    free_disk_mb: int
    pool_has_room: bool
    runtimes: list[str]

    @classmethod
    def of(cls, row: models.Host) -> Self:
        derived = {
            "state": placement.state_of(row),
            "sandboxes": vars(row)["total"],
            "runtimes": list(filter(row.offers, RUNTIMES)),
        }
        return cls.model_validate(vars(row) | derived)


def _admit(request: ApiRequest, name: str) -> None:
    require_admin(request.auth)
    if not name.isprintable():
        raise NotFound("host_not_found", f"There is no host {name!r}.")


async def _drain(request: ApiRequest, name: str, is_draining: bool) -> Host:
    _admit(request, name)
    await in_db(hosts.drain, request.auth, name, is_draining)
    return Host.of(await in_db(lists.hosts(request.auth).get, name=name))


@router.get("/hosts", response=Page[Host], summary="List the hosts")
async def admin_list_hosts(request: ApiRequest) -> Page[Host]:
    """All of them, by name. Memory and disk are as of each one's last heartbeat."""
    rows = lists.hosts(request.auth)
    return Page(items=await in_db(lambda: [Host.of(row) for row in rows]), next_cursor=None)


@router.post("/hosts/{host_name}/drain", response=Host, summary="Drain a host")
async def admin_drain_host(request: ApiRequest, host_name: str) -> Host:
    """It takes no new work, and its sandboxes move to other hosts after this call returns."""
    return await _drain(request, host_name, True)


@router.post("/hosts/{host_name}/reopen", response=Host, summary="Reopen a host")
async def admin_reopen_host(request: ApiRequest, host_name: str) -> Host:
    """It takes work again. What has moved stays where it is."""
    return await _drain(request, host_name, False)


@router.delete("/hosts/{host_name}", response={204: None}, summary="Remove a host")
async def admin_remove_host(request: ApiRequest, host_name: str) -> Status[None]:
    """It must be down, and have no sandboxes."""
    _admit(request, host_name)
    await in_db(hosts.remove, request.auth, host_name)
    return Status(204, None)
