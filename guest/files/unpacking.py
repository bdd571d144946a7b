"""Merging a tar stream into a folder. No link is ever followed, so nothing escapes it."""

import errno
import os
import stat
from contextlib import AbstractContextManager, suppress
from tarfile import TarInfo

from guest import libc, paths, users
from guest.errors import from_os_error
from guest.files import placing
from guest.files.blocking import BlockingStream, in_thread
from guest.files.tar_reading import TarReader
from guest.protocol import Message, Stream

MAX_REPORTED = 100
MAX_PATH_BYTES = 4000

# Failures that concern one member. Any other, such as a full disk, ends the import.
_REASONS = {
    errno.ENOTDIR: "Its path leads through a file or a symbolic link.",
    errno.EISDIR: "A folder has that name.",
    errno.EACCES: "The user may not write there.",
    errno.EPERM: "The user may not write there.",
    errno.ENAMETOOLONG: "A name in it is too long.",
    errno.ENOENT: "What it links to is missing.",
    errno.EFBIG: "It is larger than the file system allows.",
    errno.EMLINK: "Its file has too many links.",
}


class _Skip(Exception):
    """The reason is its argument."""


async def unpack(stream: Stream, user: str, gzip: bool, path: str = paths.HOME) -> Message:
    return await in_thread(stream, users.look_up(user), _unpack, gzip, path)


def _unpack(stream: BlockingStream, gzip: bool, path: str) -> Message:
    try:
        with suppress(FileExistsError):
            os.makedirs(paths.absolute(path))
        top = os.path.realpath(paths.absolute(path))
        folder = os.open(top, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise from_os_error(error, path) from None
    with placing.closing(folder):
        report = _Unpacker(TarReader(stream, gzip), top).run()
        libc.syncfs(folder)
    return report


class _Unpacker:
    def __init__(self, archive: TarReader, top: str) -> None:
        self._top = top
        self._archive = archive
        self._files = self._bytes = self._skipped_count = 0
        self._skipped: list[Message] = []
        # Set last: filling a folder changes its time, and its mode may forbid that.
        self._folders: dict[str, tuple[int, float]] = {}

    def run(self) -> Message:
        try:
            for member in self._archive.members():
                self._try(member)
        finally:
            self._finish_folders()
        if self._archive.has_more():
            self._skip("", "More data follows the end of the archive.")
        counts = {"files": self._files, "bytes": self._bytes, "skipped_count": self._skipped_count}
        return counts | {"skipped": self._skipped}

    def _try(self, member: TarInfo) -> None:
        try:
            self._place(member)
        except _Skip as skip:
            self._skip(member.name, str(skip))
        except OSError as error:
            if error.errno not in _REASONS:
                raise from_os_error(error, paths.spell(member.name)) from None
            self._skip(member.name, _REASONS[error.errno])

    def _skip(self, path: str, reason: str) -> None:
        self._skipped_count += 1
        if len(self._skipped) < MAX_REPORTED:
            self._skipped.append({"path": paths.spell(path)[:500], "reason": reason})

    def _place(self, member: TarInfo) -> None:
        if not (member.isreg() or member.isdir() or member.issym() or member.islnk()):
            raise _Skip("It is a device, a pipe or another special file.")
        if "\0" in member.name + member.linkname:
            raise _Skip("A name in it has a NUL character.")
        names = _names(member.name, "Its path")
        if not names:
            if member.isdir():  # The folder keeps its own mode.
                return
            raise _Skip("It has no name.")
        with _parent_of(self._top, names, make=True) as parent:
            if member.isdir():
                _make_writable_folder(parent, names[-1])
                self._folders["/".join(names)] = (member.mode, member.mtime)
                return
            with placing.replacing(parent, names[-1]) as draft:
                if member.islnk():
                    _link(self._top, _names(member.linkname, "What it links to"), parent, draft)
                elif member.issym():
                    os.symlink(member.linkname, draft, dir_fd=parent)
                    _set_time(parent, draft, member.mtime)
                else:
                    self._write(member, parent, draft)
                    _set_time(parent, draft, member.mtime)
        self._files += 1
        self._bytes += member.size if member.isreg() else 0

    def _write(self, member: TarInfo, parent: int, name: str) -> None:
        with placing.closing(os.open(name, placing.NEW_FILE, 0o600, dir_fd=parent)) as fd:
            for offset, data in self._archive.content(member):
                placing.write_sparsely(fd, data, offset)
            os.ftruncate(fd, member.size)
            os.fchmod(fd, member.mode & 0o7777)

    def _finish_folders(self) -> None:
        for path in sorted(self._folders, reverse=True):  # Children first.
            mode, mtime = self._folders[path]
            names = path.split("/")
            # Another user's folder stays as it is.
            with suppress(OSError), _parent_of(self._top, names) as parent:
                _set_time(parent, names[-1], mtime)
                with placing.closing(os.open(names[-1], placing.FOLDER, dir_fd=parent)) as fd:
                    os.fchmod(fd, mode & 0o7777)


def _names(path: str, subject: str) -> list[str]:
    names = [name for name in path.split("/") if name not in ("", ".")]
    if path.startswith("/"):
        raise _Skip(f"{subject} is absolute.")
    if ".." in names:
        raise _Skip(f"{subject} has `..` in it.")
    if len(os.fsencode(path)) > MAX_PATH_BYTES:
        raise _Skip(f"{subject} is too long.")
    return names


def _parent_of(top: str, names: list[str], *, make: bool = False) -> AbstractContextManager[int]:
    def make_folder(parent: int, index: int) -> None:
        os.mkdir(names[index], dir_fd=parent)

    return placing.folder(top, names[:-1], make_folder if make else None)


def _make_writable_folder(parent: int, name: str) -> None:
    """As with tar, a file or link of that name gives way."""
    with suppress(FileNotFoundError):
        if not stat.S_ISDIR(os.lstat(name, dir_fd=parent).st_mode):
            os.unlink(name, dir_fd=parent)
    with suppress(FileExistsError):
        os.mkdir(name, 0o700, dir_fd=parent)
    with placing.closing(os.open(name, placing.FOLDER, dir_fd=parent)) as fd:
        if (mode := os.fstat(fd).st_mode) & stat.S_IRWXU != stat.S_IRWXU:
            os.fchmod(fd, mode | stat.S_IRWXU)


def _link(top: str, source: list[str], parent: int, name: str) -> None:
    if not source:
        raise _Skip(_REASONS[errno.ENOENT])
    with _parent_of(top, source) as folder:
        os.link(source[-1], name, src_dir_fd=folder, dst_dir_fd=parent, follow_symlinks=False)


def _set_time(parent: int, name: str, mtime: float) -> None:
    with suppress(OverflowError, ValueError):  # A time that is no date.
        os.utime(name, (mtime, mtime), dir_fd=parent, follow_symlinks=False)
