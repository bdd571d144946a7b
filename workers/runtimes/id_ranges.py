"""Gives each running sandbox 65,536 host ids that no other has, even on another server."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

from forkyard.config import RUN_ROOT

SIZE = 65_536
# Above what useradd and LXD hand out as subordinate ids, and below 2**31.
FIRST_ID = 0x5000_0000
COUNT = 8000

_CLAIMS = RUN_ROOT / "ids"


def claim(record: Path) -> int:
    """The first id of a free range. `record` keeps the claim's name for `release`."""
    _CLAIMS.mkdir(mode=0o700, exist_ok=True)
    for index in _from_a_random_place():
        # Recorded first, so that a crash cannot leave a claim that nobody knows of.
        record.write_text(str(index))
        with contextlib.suppress(FileExistsError):
            (_CLAIMS / str(index)).symlink_to(record)
            return FIRST_ID + index * SIZE
    raise OSError(f"All {COUNT} id ranges of this host are in use")


def release(record: Path) -> None:
    with contextlib.suppress(FileNotFoundError, ValueError):
        link = _CLAIMS / str(int(record.read_text()))
        if os.readlink(link) == str(record):
            link.unlink()


def _from_a_random_place() -> Iterator[int]:
    start = secrets.randbelow(COUNT)
    return ((start + step) % COUNT for step in range(COUNT))
