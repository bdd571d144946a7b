"""Reading files and folders."""

import heapq
import os
from contextlib import ExitStack, suppress

from guest import confinement, libc, paths, users
from guest.files import entries
from guest.files.identity import as_user
from guest.protocol import WINDOW, Message, Stream, StreamError

# Up to this size a file is read whole, so its length is right even in /proc and /sys.
SMALL_FILE = 1024 * 1024
ENTRIES_PER_MESSAGE = 200


async def read(
    stream: Stream,
    path: str,
    user: str,
    byte_range: list[int | None] | None,
    if_range: str | None,
    unless_etags: list[str],
    max_bytes: int | None,
) -> None:
    """Send a header, then the bytes from its `start` up to its `stop`."""
    account = users.look_up(user)
    fd, status, content = await as_user(account, _open, paths.resolve(path))
    try:
        size = status.st_size if content is None else len(content)
        etag = entries.etag(status)
        header: Message = {"etag": etag, "size": size, "start": 0, "stop": 0}
        if etag in unless_etags or "*" in unless_etags:
            await stream.send(header | {"outcome": "unchanged"})
            return
        if byte_range and if_range in (None, etag):
            start, stop = _locate(*byte_range, size=size)
            outcome = "part" if start < stop else "out_of_range"
        else:
            start, stop, outcome = 0, size, "whole"
        if max_bytes is not None and stop - start > max_bytes:
            raise StreamError(
                "file_too_large", f"The file has {size} bytes, and the limit is {max_bytes}."
            )
        await stream.send(header | {"outcome": outcome, "start": start, "stop": stop})
        if content is not None:
            await stream.send_chunked(content[start:stop])
            return
        while start < stop:
            data = await as_user(account, os.pread, fd, min(2 * WINDOW, stop - start), start)
            if not data:
                raise StreamError("file_changed", "The file shrank while it was being read.")
            await stream.send_chunked(data)
            start += len(data)
    finally:
        os.close(fd)
        libc.release_free_memory()


def _open(path: str) -> tuple[int, os.stat_result, bytes | None]:
    # Checked first, because merely opening a device or a FIFO has effects.
    entries.require_regular_file(os.stat(path), path)
    with ExitStack() as undo:
        fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
        undo.callback(os.close, fd)
        status = entries.settled(lambda: os.fstat(fd))
        entries.require_regular_file(status, path)
        content = _read_small(fd) if status.st_size <= SMALL_FILE else None
        undo.pop_all()
    return fd, status, content


def _read_small(fd: int) -> bytes:
    content = bytearray()
    while len(content) < 16 * SMALL_FILE and (data := os.read(fd, 64 * 1024)):
        content += data
    return bytes(content)


def _locate(first: int | None, last: int | None, *, size: int) -> tuple[int, int]:
    """An HTTP range as a slice. With no `first`, `last` counts back from the end."""
    if first is None:
        return max(size - (last or 0), 0), size
    return min(first, size), size if last is None else min(last + 1, size)


async def describe(stream: Stream, path: str, user: str) -> Message:
    return await as_user(users.look_up(user), entries.described, paths.resolve(path))


async def locate(stream: Stream, path: str) -> Message:
    """Where a path leads, whether or not anything is there."""
    return {"path": paths.spell(os.path.realpath(paths.resolve(path)))}  # noqa: ASYNC240


async def list_directory(stream: Stream, path: str, user: str, after: str, limit: int) -> None:
    """Send entries in order of name, in batches. `next_after` is set if there is another page."""
    page = paths.resolve(path), after, limit, confinement.current()
    items, next_after = await as_user(users.look_up(user), _page, *page)
    for start in range(0, len(items) or 1, ENTRIES_PER_MESSAGE):
        stop = start + ENTRIES_PER_MESSAGE
        batch = {"items": items[start:stop], "more_batches": stop < len(items)}
        await stream.send(batch | {"next_after": next_after})


def _page(
    path: str, after: str, limit: int, within: confinement.Confinement
) -> tuple[list[Message], str | None]:
    directory = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        with os.scandir(directory) as found:
            shown = (entry.name for entry in found if within.allows(f"{path}/{entry.name}"))
            spelled = ((paths.spell(name), name) for name in shown)
            names = heapq.nsmallest(limit + 1, (pair for pair in spelled if pair[0] > after))
        items = []
        for _, name in names[:limit]:
            with suppress(FileNotFoundError):  # Deleted since it was listed.
                items.append(entries.listed(name, directory))
    finally:
        os.close(directory)
    return items, names[limit - 1][0] if len(names) > limit else None
