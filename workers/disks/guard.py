"""Pauses the sandboxes that write, before they can fill the pool."""

import contextlib
import logging

from workers import runtimes
from workers.disks import space
from workers.disks.space import Room
from workers.linux import memory

logger = logging.getLogger(__name__)


class Guard:
    def __init__(self) -> None:
        self._written: dict[str, int] = {}

    def check(self) -> Room:
        """Call this several times a second. It needs neither the database nor Redis."""
        free = space.free_bytes()
        # Pausing a writer does not stop what it has already written from being flushed.
        if space.room(free - memory.host_bytes("Dirty", "Writeback")) == Room.ENOUGH:
            self._written.clear()
            space.hold_reserve()
            return Room.ENOUGH

        present = runtimes.present()
        writes = {sandbox_id: runtime.writes(sandbox_id) for sandbox_id, runtime in present.items()}
        room = space.room(free - sum(w.unwritten_bytes for w in writes.values()))
        if room == Room.NONE:
            for sandbox_id, now in writes.items():
                before = self._written.get(sandbox_id, now.written_bytes)
                if now.unwritten_bytes or now.written_bytes != before:
                    _pause(sandbox_id, present[sandbox_id])
            space.release_reserve()
        elif room == Room.ENOUGH:
            space.hold_reserve()
        self._written = {sandbox_id: w.written_bytes for sandbox_id, w in writes.items()}
        return room


def _pause(sandbox_id: str, runtime: runtimes.Runtime) -> None:
    # A worker may be stopping it at this moment.
    with contextlib.suppress(OSError):
        # One that is still starting may be writing already.
        if runtime.status(sandbox_id) in (runtimes.Status.RUNNING, runtimes.Status.BROKEN):
            runtime.pause(sandbox_id)
            logger.warning("Paused sandbox %s: the pool is nearly full.", sandbox_id)
