"""A file system as a tar stream: all of it, or what differs from the images beneath it."""

import os
import stat
import tarfile
from collections.abc import Iterator

from guest import paths, users
from guest.files.blocking import BlockingStream, in_thread
from guest.files.packing import Archive
from guest.images import BENEATH
from guest.processes import ON_GVISOR
from guest.protocol import Message, Stream

_PACKED = (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK, stat.S_IFIFO)
# An overlay may put the layer's number in the high bits.
_INODE_BITS = 2**32 - 1


async def pack(stream: Stream, folder: str | None) -> Message:
    """All of `folder`, or else the root's changes. A deletion is a character device, 0:0."""
    await in_thread(stream, users.look_up("root"), _pack, folder)
    return {}


def _pack(stream: BlockingStream, folder: str | None) -> None:
    top = folder or ""
    archive = Archive(stream, gzip=False, top=top)
    levels = [_differences(top, None if folder else BENEATH)]
    while levels:
        stream.require_open()
        if (found := next(levels[-1], None)) is None:
            levels.pop()
            continue
        path, status, counterpart = found
        if status is None:
            whiteout = tarfile.TarInfo(path.removeprefix(f"{top}/"))
            whiteout.type = tarfile.CHRTYPE
            archive.write_header(whiteout)
            continue
        archive.add(path, status)
        if stat.S_ISDIR(status.st_mode):
            levels.append(_differences(path, counterpart))
    archive.finish()


def _differences(
    folder: str, counterpart: str | None
) -> Iterator[tuple[str, os.stat_result | None, str | None]]:
    """Each entry that differs: its path, its status unless it is gone, and its folder beneath.

    Any change copies every folder above it to the disk, which gives them a new ctime. So a
    folder that looks the same is the same throughout, and is not entered.
    """
    old = {entry.name: entry for entry in os.scandir(counterpart)} if counterpart else {}
    for entry in sorted(os.scandir(f"{folder}/"), key=lambda entry: entry.name):
        status = entry.stat(follow_symlinks=False)
        if stat.S_IFMT(status.st_mode) not in _PACKED:
            continue
        before = old.pop(entry.name, None)
        if entry.path in paths.NOT_ON_DISK or (before and _identity(before) == _identity(entry)):
            continue
        was_folder = before and before.is_dir(follow_symlinks=False)
        yield entry.path, status, before.path if before and was_folder else None
    for name in old:
        yield f"{folder}/{name}", None, None


def _identity(entry: os.DirEntry[str]) -> tuple[int, ...]:
    status = entry.stat(follow_symlinks=False)
    facts = (status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    # gVisor numbers the inodes of each mount afresh.
    return 0 if ON_GVISOR else entry.inode() & _INODE_BITS, *facts
