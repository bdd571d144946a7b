"""Copying a file or a folder within the sandbox. The copy appears whole or not at all."""

import errno
import os
import shutil
import stat
from contextlib import suppress

from guest import libc, paths, users
from guest.errors import from_os_error
from guest.files import entries, holes, placing, tree
from guest.files.blocking import BlockingStream, in_thread
from guest.protocol import WINDOW, Message, Stream, StreamError


async def copy(stream: Stream, path: str, destination: str, user: str) -> Message:
    source, target = tree.named(path), tree.named(destination)
    try:
        return await in_thread(stream, users.look_up(user), _copy, source, target)
    except FileNotFoundError:
        raise
    except OSError as error:
        blamed = f"{path} or {destination}" if isinstance(error, PermissionError) else destination
        raise from_os_error(error, blamed) from None


def _copy(stream: BlockingStream, source: str, target: str) -> Message:
    os.lstat(source)
    if os.path.lexists(target):
        raise OSError(errno.EEXIST, target)
    if tree.leads_into(source, target):
        raise StreamError("invalid_path", "A folder cannot be copied into itself.")
    tree.make_parents(target)
    draft = os.path.join(os.path.dirname(target), entries.DRAFT_PREFIX + os.urandom(8).hex())
    try:
        _copy_tree(stream, source, draft)
        libc.rename_unless_taken(draft, target)
    except BaseException:
        with suppress(OSError):
            tree.remove(draft, recursive=True)
        raise
    return entries.described(target)


def _copy_tree(stream: BlockingStream, source: str, target: str) -> None:
    """Pipes, sockets and devices inside a folder are left out."""
    pending, folders = [(source, target)], []
    while pending:
        stream.require_open()
        old, new = pending.pop()
        status = os.lstat(old)
        if stat.S_ISLNK(status.st_mode):
            os.symlink(os.readlink(old), new)
        elif stat.S_ISDIR(status.st_mode) and old not in paths.NOT_ON_DISK:
            os.mkdir(new, 0o700)
            folders.append((old, new))
            pending += [(f"{old}/{name}", f"{new}/{name}") for name in os.listdir(old)]
        elif stat.S_ISREG(status.st_mode) or old == source:
            entries.require_regular_file(status, old)
            _copy_file(stream, old, new, status)
    for old, new in reversed(folders):
        shutil.copymode(old, new)


def _copy_file(stream: BlockingStream, old: str, new: str, status: os.stat_result) -> None:
    with (
        placing.closing(os.open(old, placing.FILE)) as source,
        placing.closing(os.open(new, placing.NEW_FILE, 0o600)) as target,
    ):
        for start, stop in holes.data_ranges(source, status.st_size):
            for offset in range(start, stop, WINDOW):
                stream.require_open()
                data = os.pread(source, min(WINDOW, stop - offset), offset)
                placing.write_sparsely(target, data, offset)
        os.ftruncate(target, status.st_size)
        os.fchmod(target, status.st_mode & 0o777)
