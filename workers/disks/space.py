"""How much room the pool has.

The pool is overcommitted, and when it fills, writes that a sandbox was told had succeeded are
lost without a word. So it must never fill. A reserve of real blocks is held back on each layer,
to be released for the writes that are under way when the guard pauses the writers.
"""

import enum
import os
import shutil
from pathlib import Path

from forkyard.config import MIB, config
from workers.disks import pool
from workers.linux import files


class Room(enum.IntEnum):
    NONE = 0  # Writers are paused and the reserve is released.
    LITTLE = 1  # Nothing new starts.
    ENOUGH = 2


def reserve_bytes() -> int:
    return config().pool_reserve_mb * MIB


def free_bytes() -> int:
    """The room on the tightest layer. The reserve never counts, held or not."""
    return min(
        shutil.disk_usage(layer).free - (reserve_bytes() - _held_bytes(layer))
        for layer in pool.current().layers
    )


def room(free: int) -> Room:
    if free < reserve_bytes():
        return Room.NONE
    return Room.LITTLE if free < 2 * reserve_bytes() else Room.ENOUGH


def hold_reserve() -> None:
    for layer in pool.current().layers:
        if _held_bytes(layer) != reserve_bytes():
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
            with files.closing(os.open(_reserve(layer), flags, 0o600)) as fd:
                os.posix_fallocate(fd, 0, reserve_bytes())


def release_reserve() -> None:
    for layer in pool.current().layers:
        _reserve(layer).unlink(missing_ok=True)


def _reserve(layer: Path) -> Path:
    return layer / "reserve"


def _held_bytes(layer: Path) -> int:
    try:
        return _reserve(layer).stat().st_size
    except FileNotFoundError:
        return 0
