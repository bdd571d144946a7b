"""Listing and hashing as root, for the host to compare one file system with another."""

import errno
import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress

from guest import paths, users
from guest.files import holes, placing
from guest.files.blocking import BlockingStream, in_thread
from guest.protocol import CHUNK, Stream

_GONE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
_HASHED_BLOCK = 256 * 1024
_ROW_CHARACTERS = 100
_MAX_DELAY_S = 0.5


def node(status: os.stat_result, name: str, parent: int, inode: int) -> list[object]:
    """The fields of `Node`, in sandboxes/client/trees.py."""
    is_link = stat.S_ISLNK(status.st_mode)
    target = paths.spell(os.readlink(name, dir_fd=parent)) if is_link else None
    facts = (status.st_mode, status.st_uid, status.st_gid, status.st_size, target)
    return [*facts, inode, status.st_mtime_ns, status.st_ctime_ns]


class _Rows:
    """Gathers rows into messages."""

    def __init__(self, stream: BlockingStream) -> None:
        self._stream = stream
        self._rows: list[object] = []
        self._characters = 0
        self._sent_at = time.monotonic()

    def add(self, row: object, characters: int = 0) -> None:
        self._rows.append(row)
        self._characters += _ROW_CHARACTERS + characters
        if self._characters > CHUNK or time.monotonic() > self._sent_at + _MAX_DELAY_S:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            self._stream.send({"rows": self._rows})
        self._rows, self._characters, self._sent_at = [], 0, time.monotonic()


async def list_folders(
    stream: Stream, folders: list[str], max_entries: int, max_characters: int
) -> None:
    """For each folder, a row for each entry within the limits, then whether that was all."""
    await in_thread(
        stream, users.look_up("root"), _list_folders, folders, max_entries, max_characters
    )


def _list_folders(
    stream: BlockingStream, folders: list[str], max_entries: int, max_characters: int
) -> None:
    rows = _Rows(stream)
    for folder in folders:
        complete, total = True, 0
        try:
            for count, (name, fields) in enumerate(_entries(paths.resolve(folder)), 1):
                characters = len(name) + len(str(fields[4]))
                total += characters
                if count > max_entries or total > max_characters:
                    complete = False
                    break
                rows.add([name, fields], characters)
        except OSError as error:
            complete = error.errno in _GONE
        rows.add(complete)
    rows.flush()


def _entries(folder: str) -> Iterator[tuple[str, list[object]]]:
    with placing.closing(os.open(folder, placing.FOLDER)) as fd, os.scandir(fd) as found:
        for entry in found:
            with suppress(FileNotFoundError):  # Deleted since it was listed.
                # The listing's inode: the one that stat gives an overlay's folder does not last.
                fields = node(entry.stat(follow_symlinks=False), entry.name, fd, entry.inode())
                yield paths.spell(entry.name), fields


async def digest_files(stream: Stream, files: list[str]) -> None:
    await in_thread(stream, users.look_up("root"), _digest_files, files)


def _digest_files(stream: BlockingStream, files: list[str]) -> None:
    rows = _Rows(stream)
    for path in files:
        try:
            with placing.closing(os.open(paths.resolve(path), placing.FILE)) as fd:
                digest = _digest(stream, fd)
        except OSError:
            digest = None
        rows.add(digest)
    rows.flush()


def _digest(stream: BlockingStream, fd: int) -> str | None:
    """Of the blocks that are not all zeros, so that holes cost nothing and change nothing."""
    from hashlib import blake2b

    status = os.fstat(fd)
    if not stat.S_ISREG(status.st_mode):
        return None
    digest, offset = blake2b(status.st_size.to_bytes(8), digest_size=32), 0
    for start, stop in holes.data_ranges(fd, status.st_size):
        offset = max(offset, start - start % _HASHED_BLOCK)
        while offset < stop:
            stream.require_open()
            block = os.pread(fd, _HASHED_BLOCK, offset)
            if block != bytes(len(block)):
                digest.update(offset.to_bytes(8))
                digest.update(block)
            offset += _HASHED_BLOCK
    return digest.hexdigest()
