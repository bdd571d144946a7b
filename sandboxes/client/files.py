"""Files and folders. Relative paths start at /home/user."""

from collections.abc import AsyncIterable, AsyncIterator, Sequence
from contextlib import closing
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from sandboxes.client.calls import DEFAULT_USER, NOTHING, Call, Reply, ask, bad_reply, open_call
from sandboxes.models import Sandbox

Size = Annotated[int, Field(ge=0, lt=2**63)]
ETag = Annotated[str, Field(pattern=r'^"[0-9a-f-]{1,100}"$')]
ByteRange = tuple[int | None, int | None]
"""First and last byte, as in HTTP. With no first, the last so many bytes."""


class DirectoryEntry(Reply):
    name: str = Field(max_length=255, pattern=r"^[^/\x00]*$")
    type: Literal["file", "directory", "symlink", "other"]
    target_type: Literal["file", "directory", "other"] | None = Field(
        description="What a symbolic link leads to. Null for a broken link, and for other types."
    )
    size: Size = Field(description="In bytes. A link has its target's size, time and mode.")
    modified_at: datetime
    mode: int = Field(ge=0, le=0o7777, description="Permission bits: 420 is 0644.")


class FileStatus(DirectoryEntry):
    path: str = Field(description="Absolute.")
    etag: ETag | None = Field(description="Null unless it is, or leads to, a regular file.")


class DownloadHeader(Reply):
    outcome: Literal["whole", "part", "unchanged", "out_of_range"]
    etag: ETag
    size: Size
    start: Size
    stop: Size


class _Batch(Reply):
    items: list[DirectoryEntry] = Field(max_length=1000)
    more_batches: bool
    next_after: str | None = Field(max_length=255)


_STATUS = TypeAdapter(FileStatus)
_HEADER = TypeAdapter(DownloadHeader)
_BATCH = TypeAdapter(_Batch)


class Download:
    """Yields exactly `length` bytes, or raises. Close it, whether or not it was read."""

    def __init__(self, call: Call, header: DownloadHeader) -> None:
        self.header = header
        self.length = max(header.stop - header.start, 0)
        self._call = call

    async def __aiter__(self) -> AsyncIterator[bytes]:
        left = self.length
        while left:
            data = await self._call.receive(NOTHING)
            if not isinstance(data, bytes) or not 0 < len(data) <= left:
                raise bad_reply("the file was not the size that was announced")
            left -= len(data)
            yield data

    def close(self) -> None:
        self._call.stream.close()


async def read(
    sandbox: Sandbox,
    path: str,
    *,
    user: str = DEFAULT_USER,
    byte_range: ByteRange | None = None,
    if_range: str | None = None,
    unless_etags: Sequence[str] = (),
    max_bytes: int | None = None,
) -> Download:
    call = await open_call(
        sandbox,
        "file.read",
        path=path,
        user=user,
        byte_range=byte_range,
        if_range=if_range,
        unless_etags=unless_etags,
        max_bytes=max_bytes,
    )
    try:
        download = Download(call, await call.reply(_HEADER))
        if max_bytes is not None and download.length > max_bytes:
            raise bad_reply("the file was larger than was asked for")
    except BaseException:
        call.stream.close()
        raise
    return download


async def write(
    sandbox: Sandbox,
    path: str,
    content: AsyncIterable[bytes],
    *,
    user: str = DEFAULT_USER,
    if_match: Sequence[str] | None = None,
    must_be_new: bool = False,
) -> FileStatus:
    """Return once the file is on disk. If `content` raises, the old file stays as it was."""
    with await open_call(
        sandbox, "file.write", path=path, user=user, if_match=if_match, must_be_new=must_be_new
    ) as call:
        async for data in content:
            await call.send(data)
        call.stream.end()
        return await call.reply(_STATUS)


async def read_whole(
    sandbox: Sandbox, path: str, max_bytes: int, *, user: str = DEFAULT_USER
) -> tuple[bytes, str]:
    """The content and its ETag."""
    with closing(await read(sandbox, path, user=user, max_bytes=max_bytes)) as download:
        return b"".join([data async for data in download]), download.header.etag


async def write_whole(sandbox: Sandbox, path: str, content: bytes, **options: Any) -> FileStatus:
    """`options` are those of `write`."""

    async def chunks() -> AsyncIterator[bytes]:
        if content:
            yield content

    return await write(sandbox, path, chunks(), **options)


async def status(sandbox: Sandbox, path: str, *, user: str = DEFAULT_USER) -> FileStatus:
    return await ask(sandbox, "file.stat", _STATUS, path=path, user=user)


async def list_directory(
    sandbox: Sandbox, path: str, *, user: str = DEFAULT_USER, after: str = "", limit: int = 1000
) -> tuple[list[DirectoryEntry], str | None]:
    """Entries in order of name, and the `after` of the next page if there is one."""
    items: list[DirectoryEntry] = []
    with await open_call(
        sandbox, "dir.list", path=path, user=user, after=after, limit=limit
    ) as call:
        while True:
            batch = await call.reply(_BATCH)
            items += batch.items
            if len(items) > limit or (batch.more_batches and not batch.items):
                raise bad_reply("the listing was longer than was asked for")
            if not batch.more_batches:
                return items, batch.next_after


async def make_directory(sandbox: Sandbox, path: str, *, user: str = DEFAULT_USER) -> FileStatus:
    return await ask(sandbox, "dir.make", _STATUS, path=path, user=user)


async def move(
    sandbox: Sandbox,
    path: str,
    destination: str,
    *,
    overwrite: bool = False,
    user: str = DEFAULT_USER,
) -> FileStatus:
    fields = {"destination": destination, "overwrite": overwrite}
    return await ask(sandbox, "file.move", _STATUS, path=path, user=user, **fields)


async def copy(
    sandbox: Sandbox, path: str, destination: str, *, user: str = DEFAULT_USER
) -> FileStatus:
    return await ask(sandbox, "file.copy", _STATUS, path=path, destination=destination, user=user)


async def delete(
    sandbox: Sandbox, path: str, *, recursive: bool = False, user: str = DEFAULT_USER
) -> None:
    await ask(sandbox, "file.delete", NOTHING, path=path, recursive=recursive, user=user)
