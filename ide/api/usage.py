"""REST: what sandboxes use, and what they may."""

from datetime import datetime
from typing import Self

from ninja import Router
from pydantic import BaseModel, Field

from forkyard.config import config
from ide.api.base import ApiRequest, running_sandbox, visible_sandbox
from ide.api.paging import Cursor, Limit, Page, newest_first
from ide.api.sandbox_schemas import Idle
from ide.server.bodies import MAX_BODY_BYTES
from sandboxes import limits, models, sleep
from sandboxes.client import memory
from sandboxes.db import in_db
from sandboxes.models import Role

router = Router(tags=["Usage"])


class UsageSample(BaseModel):
    at: datetime
    cpus: float = Field(description="How many cores were busy in the second before.")
    memory_bytes: int = Field(description="Without the file cache, which gives way when need be.")
    disk_bytes: int = Field(description="Of its `disk_mb`. Checkpoints do not count here.")

    @classmethod
    def of(cls, row: models.UsageSample) -> Self:
        return cls.model_validate(vars(row))


class Limits(BaseModel):
    defaults: limits.Size
    min: limits.Size
    max: limits.Size
    idle: Idle = Field(description="The times for a sandbox that sets none of its own.")
    max_sandboxes: int
    max_total_memory_mb: int | None = Field(description="For your awake sandboxes together.")
    max_total_disk_mb: int | None = Field(description="For the `stored_bytes` of all of yours.")
    requests_per_minute: int = Field(description="For all of your keys and pages together.")
    max_body_bytes: int = Field(description="Of any request but an upload.")
    used: limits.Used


@router.get(
    "/sandboxes/{sandbox_id}/usage", response=Page[UsageSample], summary="Read a sandbox's usage"
)
async def list_usage(
    request: ApiRequest, sandbox_id: str, cursor: Cursor = None, limit: Limit = 100
) -> Page[UsageSample]:
    """Newest first: one every two seconds for ten minutes, then one a minute for a day.

    This neither wakes the sandbox nor keeps it awake.
    """
    sandbox = await visible_sandbox(request, sandbox_id, Role.VIEWER)
    rows = models.UsageSample.objects.filter(sandbox=sandbox)
    return await in_db(newest_first, rows, "at", cursor, limit, UsageSample.of)


@router.get(
    "/sandboxes/{sandbox_id}/memory", response=memory.Memory, summary="See what uses memory"
)
async def get_memory(request: ApiRequest, sandbox_id: str) -> memory.Memory:
    """The five largest processes, and how many the kernel has killed at the sandbox's limit."""
    return await memory.report(await running_sandbox(request, sandbox_id, Role.EDITOR))


@router.get("/limits", response=Limits, summary="Read your limits")
async def get_limits(request: ApiRequest) -> Limits:
    """The default, smallest and largest sandbox, your quotas, and how much of them you use."""
    used, quotas = await in_db(limits.standing_of, request.auth)
    return Limits(
        defaults=limits.default(quotas),
        min=limits.SMALLEST,
        max=limits.largest(quotas),
        idle=Idle(**sleep.server_policy()),
        max_sandboxes=quotas.sandboxes,
        max_total_memory_mb=quotas.memory_mb,
        max_total_disk_mb=quotas.disk_mb,
        requests_per_minute=config().requests_per_minute,
        max_body_bytes=MAX_BODY_BYTES,
        used=used,
    )
