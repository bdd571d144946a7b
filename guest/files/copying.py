"""The two ends of copying a file or link between sandboxes, as root and with no link followed."""

import errno
import os
import stat
from contextlib import ExitStack

from guest import paths, users
from guest.files import entries, placing
from guest.files.blocking import BlockingStream, in_thread
from guest.files.surveying import node
from guest.protocol import CHUNK, WINDOW, Message, Stream, StreamError


async def read(stream: Stream, path: str) -> None:
    """Send what is at the path and its parents' modes and owners, then a regular file's bytes."""
    await in_thread(stream, users.look_up("root"), _read, paths.resolve(path))


def _read(stream: BlockingStream, path: str) -> None:
    folders, name = _split(path)
    with ExitStack() as opened:
        try:
            parent = opened.enter_context(placing.folder("/", folders))
            status = os.lstat(name, dir_fd=parent)
        except (FileNotFoundError, NotADirectoryError):
            stream.send({"node": None, "parents": []})
            return
        parents = [os.lstat("/" + "/".join(folders[: n + 1])) for n in range(len(folders))]
        header = {"parents": [[each.st_mode, each.st_uid, each.st_gid] for each in parents]}
        if not stat.S_ISREG(status.st_mode):
            stream.send(header | {"node": node(status, name, parent, status.st_ino)})
            return
        fd = opened.enter_context(placing.closing(os.open(name, placing.FILE, dir_fd=parent)))
        status = os.fstat(fd)  # Another file may have been renamed into place.
        entries.require_regular_file(status, path)
        stream.send(header | {"node": node(status, name, parent, status.st_ino)})
        left = status.st_size
        while left:
            if not (data := os.read(fd, min(left, 2 * WINDOW))):
                raise StreamError("file_changed", "The file shrank while it was being read.")
            stream.send(data)
            left -= len(data)


async def put(
    stream: Stream,
    path: str,
    mode: int,
    uid: int,
    gid: int,
    target: str | None,
    parents: list[list[int]],
) -> Message:
    """Save the stream's bytes, if it is ended rather than closed, or else a link to `target`."""
    folders, name = _split(paths.resolve(path))

    def make_folder(parent: int, index: int) -> None:
        os.mkdir(folders[index], 0o700, dir_fd=parent)
        with placing.closing(os.open(folders[index], placing.FOLDER, dir_fd=parent)) as fd:
            _finish(fd, *parents[index])
        os.fsync(parent)

    def place(content: BlockingStream) -> Message:
        with placing.folder("/", folders, make_folder) as parent:
            _refuse_folder(parent, name)
            with placing.replacing(parent, name) as draft:
                if target is None:
                    with placing.closing(os.open(draft, placing.NEW_FILE, 0, dir_fd=parent)) as fd:
                        _receive(content, fd)
                        _finish(fd, mode, uid, gid)
                else:
                    os.symlink(paths.unspell(target), draft, dir_fd=parent)
                    os.chown(draft, uid, gid, dir_fd=parent, follow_symlinks=False)
            os.fsync(parent)
        return entries.described(paths.resolve(path))

    try:
        return await in_thread(stream, users.look_up("root"), place)
    except NotADirectoryError:
        raise StreamError(
            "not_a_directory",
            f"A file or link has taken the place of a folder in {path[:200]}. Move it away first.",
        ) from None


def _split(path: str) -> tuple[list[str], str]:
    *folders, name = path.split("/")[1:]
    return folders, name or "."


def _refuse_folder(parent: int, name: str) -> None:
    """The rename would too, but only after the whole transfer."""
    try:
        status = os.lstat(name, dir_fd=parent)
    except FileNotFoundError:
        return
    if stat.S_ISDIR(status.st_mode):
        raise OSError(errno.EISDIR, name)


def _receive(content: BlockingStream, fd: int) -> None:
    size = 0
    while data := content.read(CHUNK):
        placing.write_sparsely(fd, data, size)
        size += len(data)
    os.ftruncate(fd, size)


def _finish(fd: int, mode: int, uid: int, gid: int) -> None:
    os.fchown(fd, uid, gid)  # First, because it clears the set-id bits.
    os.fchmod(fd, stat.S_IMODE(mode))
    os.fsync(fd)
