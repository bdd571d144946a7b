"""Long lists of names, with no call to the kernel for each."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress

from guest import paths
from guest.files.entries import DRAFT_PREFIX
from guest.project import walking
from guest.project.forking import Allows, Send

TIME_LIMIT_S = 10
_BATCH_CHARACTERS = 32 * 1024


def glob(
    send: Send,
    top: str,
    allows: Allows,
    include: list[str],
    exclude: list[str],
    ignored: bool,
    limit: int,
) -> None:
    top = walking.folder_of(top)
    start = len(top.rstrip("/")) + 1
    found = walking.files(top, allows, include, exclude, ignored)
    _send_all(send, top, (entry.path[start:] for entry in found), limit)


def names(send: Send, top: str, allows: Allows, only: list[str] | None, limit: int) -> None:
    """Each name comes after a letter: `d` for a folder, else `f`, in capitals for a link."""
    top = walking.folder_of(top)
    folder = f"{top.rstrip('/')}/"
    wanted = (name for name in map(paths.unspell, only or ()) if allows(os.path.join(top, name)))
    found = _scan(top) if only is None else _look_up(top, wanted)
    shown = (
        kind + name
        for kind, name in found
        if not name.startswith(DRAFT_PREFIX) and allows(folder + name)
    )
    _send_all(send, top, shown, limit)


def _scan(folder: str) -> Iterator[tuple[str, str]]:
    with os.scandir(folder) as scan:
        for entry in scan:
            if entry.is_symlink():
                yield _link_kind(entry.path), entry.name
            else:
                yield "d" if entry.is_dir() else "f", entry.name


def _look_up(folder: str, wanted: Iterable[str]) -> Iterator[tuple[str, str]]:
    for name in wanted:
        with suppress(FileNotFoundError):
            mode = os.lstat(path := os.path.join(folder, name)).st_mode
            plain = "d" if stat.S_ISDIR(mode) else "f"
            yield _link_kind(path) if stat.S_ISLNK(mode) else plain, name


def _link_kind(path: str) -> str:
    return "D" if os.path.isdir(path) else "F"


def _send_all(send: Send, top: str, items: Iterable[str], limit: int) -> None:
    found: list[str] = []
    truncated = True
    with suppress(walking.OutOfTime), walking.time_limit(TIME_LIMIT_S):
        for item in items:
            if len(found) == limit:
                break
            found.append(item)
        else:
            truncated = False
    first = size = 0
    for count, item in enumerate(found, 1):
        if (size := size + len(item)) > _BATCH_CHARACTERS or count == len(found):
            batch = paths.spell("\0".join(found[first:count])).split("\0")
            send({"type": "names", "items": batch})
            first, size = count, 0
    send({"type": "end", "folder": paths.spell(top), "truncated": truncated})
