"""More about files than a listing gives: owners, where links lead, and extended attributes."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from guest import paths, pipes, users
from guest.files import entries
from guest.files.identity import as_user
from guest.protocol import Message, Stream, StreamError

MAX_ENTRIES = 50_000
_BATCH = 20  # So that the longest paths fit in a message.


class _Describer:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._users, self._groups = _names("/etc/passwd"), _names("/etc/group")

    def describe(self, path: str) -> Message:
        own = found = os.lstat(path)
        target = None
        if stat.S_ISLNK(own.st_mode):
            target = paths.spell(os.path.realpath(path))
            with suppress(OSError):
                found = os.stat(path)
        return {
            "path": paths.spell(os.path.normpath(path)),
            "own_mode": own.st_mode,
            "mode": found.st_mode,
            "size": found.st_size,
            "modified_at": min(max(found.st_mtime, 0), entries.LATEST_TIME),
            "owner": self._users.get(str(own.st_uid), str(own.st_uid)),
            "group": self._groups.get(str(own.st_gid), str(own.st_gid)),
            "target": target,
            "attributes": _attributes(path, self._prefix),
        }

    def walk(self, top: str, depth: int) -> Iterator[Message]:
        """In order of name, with each folder's entries after it. Links are not entered."""
        waiting = _children(top, 1)
        while waiting:
            path, level = waiting.pop()
            # It may have been deleted since it was listed, or be a folder that is not open.
            with suppress(FileNotFoundError, PermissionError):
                yield (found := self.describe(path))
                if level < depth and stat.S_ISDIR(found["own_mode"]):
                    waiting += _children(path, level + 1)


def _names(table: str) -> dict[str, str]:
    records = (line.split(":") for line in reversed(pipes.read_small_file(table).splitlines()))
    return {fields[2]: paths.spell(fields[0][:256]) for fields in records if len(fields) > 2}


def _children(folder: str, level: int) -> list[tuple[str, int]]:
    names = (name for name in os.listdir(folder) if not name.startswith(entries.DRAFT_PREFIX))
    return [(os.path.join(folder, name), level) for name in sorted(names, reverse=True)]


def _attributes(path: str, prefix: str) -> dict[str, str]:
    with suppress(OSError):
        return {
            paths.spell(name.removeprefix(prefix)): os.getxattr(path, name).decode(errors="replace")
            for name in os.listxattr(path)
            if name.startswith(prefix)
        }
    return {}


async def describe(stream: Stream, path: str, prefix: str, user: str) -> Message:
    return await as_user(users.look_up(user), _Describer(prefix).describe, paths.resolve(path))


async def walk(stream: Stream, path: str, depth: int, prefix: str, user: str) -> None:
    """Sends batches, of which the last is empty."""
    account, found = users.look_up(user), _Describer(prefix).walk(paths.resolve(path), depth)
    for _ in range(MAX_ENTRIES // _BATCH + 1):
        batch: list[Message] = await as_user(account, lambda: list(islice(found, _BATCH)))
        await stream.send({"items": batch})
        if not batch:
            return
    detail = f"A listing has at most {MAX_ENTRIES} entries. Choose less depth or another folder."
    raise StreamError("too_large", detail)


def _replace_attributes(path: str, prefix: str, wanted: dict[str, str]) -> None:
    old = _attributes(path, prefix)
    for name in old.keys() - wanted.keys():
        os.removexattr(path, prefix + paths.unspell(name))
    for name, value in wanted.items() - old.items():
        os.setxattr(path, prefix + name, value.encode())


async def set_attributes(
    stream: Stream, path: str, prefix: str, attributes: dict[str, str], user: str
) -> Message:
    await as_user(users.look_up(user), _replace_attributes, paths.resolve(path), prefix, attributes)
    return {}
