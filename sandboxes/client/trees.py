"""The root file system as it is stored: read as root, with no symbolic link followed.

Paths are absolute and normal.
"""

import stat
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, StrictBool, TypeAdapter

from sandboxes.client.calls import NOTHING, Call, Reply, bad_reply, open_call
from sandboxes.client.files import FileStatus, Size
from sandboxes.models import Sandbox

MAX_FOLDER_ENTRIES = 100_000
MAX_FOLDER_CHARACTERS = 8_000_000
# JSON takes up to 12 bytes for a character, and a request must fit in one frame.
_REQUEST_CHARACTERS = 60_000

FileType = Literal["file", "directory", "symlink", "other"]
_TYPES: dict[int, FileType] = {
    stat.S_IFREG: "file",
    stat.S_IFDIR: "directory",
    stat.S_IFLNK: "symlink",
}

Id = Annotated[int, Field(ge=0, lt=2**32)]
Mode = Annotated[int, Field(ge=0, lt=2**16)]
Wide = Annotated[int, Field(gt=-(2**96), lt=2**96)]
Name = Annotated[str, Field(max_length=255, pattern=r"^[^/\x00]+$")]


class Node(NamedTuple):
    mode: Mode
    uid: Id
    gid: Id
    size: Size
    target: Annotated[str, Field(max_length=4096)] | None
    inode: Wide
    mtime_ns: Wide
    ctime_ns: Wide

    @property
    def type(self) -> FileType:
        return _TYPES.get(stat.S_IFMT(self.mode), "other")


@dataclass
class Listing:
    nodes: dict[str, Node] = field(default_factory=dict)
    complete: bool = True


class _Rows(Reply):
    # A flag ends each folder, and says whether all of it was listed.
    rows: list[tuple[Name, Node] | StrictBool] = Field(min_length=1)


class _Digests(Reply):
    rows: list[Annotated[str, Field(max_length=128)] | None] = Field(min_length=1)


class _Found(Reply):
    node: Node | None
    parents: list[tuple[Mode, Id, Id]] = Field(max_length=2048)


_ROWS = TypeAdapter(_Rows)
_DIGESTS = TypeAdapter(_Digests)
_FOUND = TypeAdapter(_Found)
_STATUS = TypeAdapter(FileStatus)


async def listings(sandbox: Sandbox, folders: Sequence[str]) -> AsyncGenerator[Listing]:
    """One for each folder, in order. A folder that is not there is empty."""
    for batch in _batches(folders):
        left, listing, count, characters = len(batch), Listing(), 0, 0
        limits = {"max_entries": MAX_FOLDER_ENTRIES, "max_characters": MAX_FOLDER_CHARACTERS}
        with await open_call(sandbox, "tree.list", folders=batch, **limits) as call:
            while left > 0:
                for row in (await call.reply(_ROWS)).rows:
                    if isinstance(row, bool):
                        listing.complete = row
                        yield listing
                        left, listing, count, characters = left - 1, Listing(), 0, 0
                        continue
                    name, node = row
                    listing.nodes[name] = node
                    count += 1
                    characters += len(name) + len(node.target or "")
                    if count > MAX_FOLDER_ENTRIES or characters > MAX_FOLDER_CHARACTERS:
                        raise bad_reply("the listing was longer than was asked for")


async def digests(sandbox: Sandbox, paths: Sequence[str]) -> AsyncGenerator[str | None]:
    """One for each file's content, in order. None for what is no longer a regular file."""
    for batch in _batches(paths):
        left = len(batch)
        with await open_call(sandbox, "tree.digest", files=batch) as call:
            while left > 0:
                for digest in (await call.reply(_DIGESTS)).rows:
                    left -= 1
                    yield digest


def _batches(paths: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    characters = 0
    for path in paths:
        batch.append(path)
        if (characters := characters + len(path)) > _REQUEST_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


class Opened:
    """What is at a path, if anything, and the mode and owner of each folder below the root."""

    def __init__(self, call: Call, found: _Found) -> None:
        self.node = found.node
        self.parents = found.parents
        self._call = call

    async def content(self) -> AsyncIterator[bytes]:
        """Exactly `node.size` bytes of a regular file, and nothing for any other type."""
        left = self.node.size if self.node and self.node.type == "file" else 0
        while left:
            data = await self._call.receive(NOTHING)
            if not isinstance(data, bytes) or not 0 < len(data) <= left:
                raise bad_reply("the file was not the size that was announced")
            left -= len(data)
            yield data


@asynccontextmanager
async def opened(sandbox: Sandbox, path: str) -> AsyncIterator[Opened]:
    with await open_call(sandbox, "tree.read", path=path) as call:
        yield Opened(call, await call.reply(_FOUND))


async def put(sandbox: Sandbox, path: str, source: Opened) -> FileStatus:
    """Copy a file or link into place in one step. Missing folders are made like the source's."""
    assert source.node is not None
    fields = {name: getattr(source.node, name) for name in ("mode", "uid", "gid", "target")}
    with await open_call(sandbox, "tree.put", path=path, parents=source.parents, **fields) as call:
        async for data in source.content():
            await call.send(data)
        call.stream.end()
        return await call.reply(_STATUS)
