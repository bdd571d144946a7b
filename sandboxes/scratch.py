"""Sandboxes that the server itself uses and throws away. They have no network and no owner."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from sandboxes import actions, limits, operations, placement, runtimes, waiting
from sandboxes.actions.creating import READER_MEMORY_MB
from sandboxes.db import in_db
from sandboxes.errors import Problem, Unavailable
from sandboxes.models import Operation, Purpose, Sandbox, State, TemplateVersion

_READER = "reader"
_READER_LASTS_S = 180


@asynccontextmanager
async def throwaway(
    version: TemplateVersion, runtime: str, size: limits.Size, lifetime_s: float
) -> AsyncIterator[Sandbox]:
    """It goes after the block, or after its lifetime if this process dies."""
    start = await in_db(_create, version, runtime, size, lifetime_s, "throwaway")
    try:
        yield await _started(start.sandbox_id, [start])
    finally:
        with suppress(Problem):
            await asyncio.shield(in_db(actions.delete, None, start.sandbox))


async def reader_of(version: TemplateVersion, runtime: str) -> Sandbox:
    """For calls that only read. Callers share it, and each has it for three minutes."""
    return await _started(*await in_db(_open_reader, version, runtime))


@transaction.atomic
def _open_reader(version: TemplateVersion, runtime: str) -> tuple[str, list[Operation]]:
    # Those who ask together get one reader.
    TemplateVersion.objects.select_for_update(no_key=True).get(pk=version.pk)
    readers = Sandbox.objects.filter(
        purpose=Purpose.SCRATCH,
        name=_READER,
        template_version=version,
        runtime=runtime,
        state__in=[State.STARTING, State.RUNNING],
        deleted_at=None,
    )
    if reader := readers.select_for_update().first():
        reader.change(expires_at=timezone.now() + timedelta(seconds=_READER_LASTS_S))
        return reader.id, list(operations.pending(reader.id))
    size = replace(limits.default(), memory_mb=READER_MEMORY_MB)
    start = _create(version, runtime, size, _READER_LASTS_S, _READER)
    return start.sandbox_id, [start]


@transaction.atomic
def _create(
    version: TemplateVersion, runtime: str, size: limits.Size, lifetime_s: float, name: str
) -> Operation:
    sandbox = Sandbox.objects.create(
        purpose=Purpose.SCRATCH,
        name=name,
        host_id=placement.choose(runtimes.require(runtime)),
        template_version=version,
        template_env=version.env,
        runtime=runtime,
        network={"egress": "none"},
        expires_at=timezone.now() + timedelta(seconds=lifetime_s),
        **vars(size),
    )
    return operations.submit(sandbox, Operation.Kind.START, None)


async def _started(sandbox_id: str, starts: list[Operation]) -> Sandbox:
    if starts:
        await waiting.finished(starts)
    if found := await in_db(Sandbox.objects.select_related("host").filter(pk=sandbox_id).first):
        return found
    raise Unavailable("reader_busy", "The host was too busy to read this in time. Try again.")
