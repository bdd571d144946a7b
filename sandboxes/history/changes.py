"""Finding what changed, by walking both file systems level by level."""

import asyncio
import posixpath
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Literal, NamedTuple

from guest.paths import NOT_ON_DISK
from sandboxes.client import trees
from sandboxes.client.trees import FileType, Listing, Node
from sandboxes.models import Sandbox

Kind = Literal["added", "modified", "deleted"]

MAX_CHANGES = 100_000
MAX_DEPTH = 256
# Of all the paths that one comparison keeps: changes, folders to list and files to read.
MAX_PATHS = 500_000
MAX_CHARACTERS = 32_000_000
TIME_LIMIT_S = 60


class Change(NamedTuple):
    path: str
    change: Kind
    type: FileType


@dataclass(frozen=True)
class Changes:
    items: list[Change]
    """In order of path."""
    truncated: bool


async def find(before: Sandbox, after: Sandbox, folder: str) -> Changes:
    """The changes at and under `folder`. At a limit, those that were found by then."""
    comparison = _Comparison(before, after, folder)
    try:
        async with asyncio.timeout(TIME_LIMIT_S):
            await comparison.run()
    except (TimeoutError, _LimitReached):
        comparison.truncated = True
    return Changes(sorted(comparison.found), comparison.truncated)


def evident_change(old: Node | None, new: Node | None) -> Kind | None:
    """The change that shows without reading any content."""
    if old is None:
        return None if new is None else "added"
    if new is None:
        return "deleted"
    same = (old.mode, old.uid, old.gid, old.target) == (new.mode, new.uid, new.gid, new.target)
    return None if same and (new.type != "file" or old.size == new.size) else "modified"


def may_differ(old: Node, new: Node) -> bool:
    """For two files with no evident change. An mtime can be forged, but a ctime cannot."""
    return new.type == "file" and old != new


async def with_other_content(
    before: Sandbox, after: Sandbox, paths: Sequence[str]
) -> AsyncGenerator[str]:
    olds, news = trees.digests(before, paths), trees.digests(after, paths)
    async with aclosing(olds), aclosing(news):
        for path in paths:
            if await anext(olds) != await anext(news):
                yield path


class _LimitReached(Exception):
    pass


class _Folder(NamedTuple):
    path: str
    was_there: bool
    is_there: bool


class _Comparison:
    def __init__(self, before: Sandbox, after: Sandbox, folder: str) -> None:
        self.found: list[Change] = []
        self.truncated = False
        self._before, self._after = before, after
        self._scope = posixpath.join(folder, "")
        self._template_ns = int(after.template_version.created_at.timestamp() * 1e9)
        self._next_level = [_Folder("/", True, True)]
        self._to_read: list[str] = []
        self._paths = self._characters = 0

    async def run(self) -> None:
        for _ in range(MAX_DEPTH):
            level, self._next_level = self._next_level, []
            await self._compare_level(level)
        self.truncated |= bool(self._next_level)
        async with aclosing(with_other_content(self._before, self._after, self._to_read)) as paths:
            async for path in paths:
                self._report(Change(path, "modified", "file"))

    async def _compare_level(self, level: list[_Folder]) -> None:
        olds = _listings(self._before, [f.path if f.was_there else None for f in level])
        news = _listings(self._after, [f.path if f.is_there else None for f in level])
        async with aclosing(olds), aclosing(news):
            for folder in level:
                self._compare_folder(folder.path, await anext(olds), await anext(news))

    def _compare_folder(self, folder: str, old: Listing, new: Listing) -> None:
        self.truncated |= not (old.complete and new.complete)
        prefix = posixpath.join(folder, "")
        for name in old.nodes | new.nodes:
            # A name that a partial listing lacks may be there all the same.
            if (old.complete or name in old.nodes) and (new.complete or name in new.nodes):
                self._compare(prefix + name, old.nodes.get(name), new.nodes.get(name))

    def _compare(self, path: str, old: Node | None, new: Node | None) -> None:
        in_scope = f"{path}/".startswith(self._scope)
        if path in NOT_ON_DISK or not (in_scope or self._scope.startswith(f"{path}/")):
            return
        if in_scope and (change := evident_change(old, new)) and (node := new or old):
            self._report(Change(self._kept(path), change, node.type))
        elif in_scope and old and new and may_differ(old, new):
            self._to_read.append(self._kept(path))
        # A change anywhere under a folder of the template copies that folder to the disk, which
        # stamps it. The inode tells it from another folder that was moved to its place.
        if old and old == new and old.ctime_ns < self._template_ns:
            return
        was_there, is_there = (bool(node and node.type == "directory") for node in (old, new))
        if was_there or is_there:
            self._next_level.append(_Folder(self._kept(path), was_there, is_there))

    def _report(self, change: Change) -> None:
        if len(self.found) >= MAX_CHANGES:
            raise _LimitReached
        self.found.append(change)

    def _kept(self, path: str) -> str:
        self._paths += 1
        self._characters += len(path)
        if self._paths > MAX_PATHS or self._characters > MAX_CHARACTERS:
            raise _LimitReached
        return path


async def _listings(sandbox: Sandbox, folders: list[str | None]) -> AsyncGenerator[Listing]:
    """With an empty listing for each None, for which the agent is not asked."""
    async with aclosing(trees.listings(sandbox, list(filter(None, folders)))) as listings:
        for folder in folders:
            yield await anext(listings) if folder else Listing()
