"""Seeds: snapshots of a template just booted on a blank disk. A new microVM is a fork of one.

Nothing of any user's has reached a seed, so all users share it. It is only a cache.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from forkyard.config import checked_id
from workers.disks import pool
from workers.disks.disk import Disk
from workers.images import cache
from workers.linux import files

_MOST_KEPT = 8


class Seed:
    def __init__(self, template_version: str, *all_else: object) -> None:
        name = f"{checked_id(template_version)}-{cache.key(*map(repr, all_else))}"
        self._folder = _seeds_dir() / name

    @contextmanager
    def turn(self) -> Iterator[None]:
        """When many start at once, one boots and the rest wait for its seed."""
        files.make_dir(_seeds_dir(), 0o700)
        self._folder.mkdir(exist_ok=True)
        with files.locked(self._folder / "lock"):
            os.utime(self._folder)
            yield

    def plant(self, disk: Disk) -> bool:
        """Give a new sandbox the seed's disk and memory, if there is a seed."""
        if not self.memory.exists():
            return False
        with files.replacing(disk.path) as copy:
            files.reflink(self.disk, copy)
        with suppress(FileNotFoundError):  # It has just been dropped.
            os.link(self.memory, disk.memory)
        return True

    @property
    def disk(self) -> Path:
        return self._folder / "disk"

    @property
    def memory(self) -> Path:
        """It is written last."""
        return self._folder / "memory"


def drop_oldest() -> None:
    with suppress(FileNotFoundError):
        by_age = sorted(_seeds_dir().iterdir(), key=lambda folder: folder.stat().st_mtime)
        for folder in by_age[:-_MOST_KEPT]:
            _drop(folder)


def drop_all_of(template_version: str) -> None:
    for folder in _seeds_dir().glob(f"{checked_id(template_version)}-*"):
        _drop(folder)


def _drop(folder: Path) -> None:
    with (
        suppress(FileNotFoundError),
        files.closing(os.open(folder / "lock", os.O_RDWR | os.O_CREAT, 0o600)) as lock,
    ):
        if files.try_lock(lock):
            (folder / "memory").unlink(missing_ok=True)
            shutil.rmtree(folder)


def _seeds_dir() -> Path:
    return pool.current().path / "seeds"
