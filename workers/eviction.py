"""Deleting anonymous forks before signed-in users could feel a shortage."""

import logging
from collections.abc import Callable
from contextlib import suppress

from forkyard.config import MIB, config
from sandboxes import actions
from sandboxes.errors import Problem
from sandboxes.models import Purpose, Sandbox
from sandboxes.prepared import Prepared
from workers import runtimes
from workers.disks import space
from workers.linux import memory
from workers.runtimes.base import Usage

logger = logging.getLogger(__name__)

# New forks stop this far before old ones go, so that the two do not chase each other.
_HEADROOM = 64 * MIB

_forks = Prepared(lambda name: Sandbox.objects.filter(host=name, purpose=Purpose.EMBED), "host")


def make_room() -> bool:
    """Returns whether there is room for more of them."""
    used: dict[Sandbox, Usage] = {}
    for fork in _forks(config().host_name):
        with suppress(OSError):  # It is starting or stopping.
            usage = runtimes.RUNTIMES[fork.runtime].usage(fork.id)
            used[fork] = Usage(usage.cpu_s, *usage.on_host) if usage.on_host else usage
    # Users are refused at half of each of these margins.
    margin = max(memory.host_bytes("MemTotal") // 10, 512 * MIB)
    spare_memory = min(
        memory.host_bytes("MemAvailable") - margin,
        config().max_embed_memory_mb * MIB - sum(each.memory_bytes for each in used.values()),
    )
    spare_disk = space.free_bytes() - 4 * space.reserve_bytes()
    _free(-spare_memory, used, lambda each: each.memory_bytes)
    _free(-spare_disk, used, lambda each: each.disk_bytes)
    return min(spare_memory, spare_disk) > _HEADROOM


def _free(needed: int, used: dict[Sandbox, Usage], size: Callable[[Usage], int]) -> None:
    """The largest go first, after those that are going anyway."""
    for fork in sorted(used, key=lambda fork: (fork.deleted_at is None, -size(used[fork]))):
        if needed <= 0:
            return
        needed -= size(used[fork])
        with suppress(Problem):  # It is deleted already.
            actions.delete(None, fork)
            logger.warning("Deleted the anonymous fork %s to keep room for users.", fork.id)
