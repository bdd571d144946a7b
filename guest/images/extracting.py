"""Unpacking tar streams over `/`, in a process whose root is the folder being filled.

The kernel then keeps every `..` and symbolic link inside that folder, and links in an image
lead where they will once it runs.
"""

import os
import shutil
import stat
from contextlib import suppress
from tarfile import TarInfo
from typing import BinaryIO

from guest.files import placing
from guest.files.tar_reading import TarReader
from guest.protocol import StreamError

_NOBODY = 65_534
_MAX_PATH = 4096
_WHITEOUT, _OPAQUE = ".wh.", ".wh..wh..opq"


class _Source:
    def __init__(self, file: BinaryIO) -> None:
        self.read = file.read

    def require_open(self) -> None:
        pass


class Extractor:
    """`max_bytes` bounds the sizes of all files together, so holes count too."""

    def __init__(self, root: int, max_bytes: int) -> None:
        os.fchdir(root)
        os.chroot(".")
        os.umask(0o022)
        self._max_bytes = self._room = max_bytes
        self._placed: set[str] = set()

    def extract(self, file: BinaryIO, *, is_oci_layer: bool) -> None:
        """An OCI layer's whiteouts delete. Those of our own layers are kept, for the overlay."""
        archive = TarReader(_Source(file), gzipped=False, needs_end=not is_oci_layer)
        self._placed.clear()
        folder_times = {}
        for member in archive.members():
            try:
                if max(len(member.name), len(member.linkname)) > _MAX_PATH:
                    raise ValueError("its name is too long")
                folder, name = os.path.split(_absolute(member.name))
                folder = os.path.realpath(folder)
                path = os.path.join(folder, name)
                if not name:
                    continue
                if is_oci_layer and name == _OPAQUE:
                    self._remove_older(folder, itself=False)
                elif is_oci_layer and name.startswith(_WHITEOUT):
                    if (hidden := name.removeprefix(_WHITEOUT)) not in ("", ".", ".."):
                        self._remove_older(os.path.join(folder, hidden), itself=True)
                elif not (member.isblk() or (member.ischr() and is_oci_layer)):
                    os.makedirs(folder, exist_ok=True)
                    self._place(archive, member, path)
                    if is_oci_layer:
                        self._note(path)
                    if member.isdir():
                        folder_times[path] = member.mtime
            except (OSError, ValueError, RecursionError) as error:
                cause = getattr(error, "strerror", None) or error
                raise StreamError(
                    "unpack_failed", f"{member.name[:200]!a} cannot be unpacked: {cause}."
                ) from error
        for path, mtime in folder_times.items():
            _set_time(path, mtime)

    def _place(self, archive: TarReader, member: TarInfo, path: str) -> None:
        if member.islnk() and _absolute(member.linkname) == _absolute(member.name):
            return
        if not (member.isdir() and _is_folder(path)):
            remove(path)
        if member.islnk():
            os.link(_absolute(member.linkname), path, follow_symlinks=False)
            return
        if member.isdir():
            os.makedirs(path, exist_ok=True)
        elif member.issym():
            os.symlink(member.linkname, path)
        elif member.isfifo():
            os.mkfifo(path)
        elif member.ischr():
            os.mknod(path, stat.S_IFCHR, 0)
        else:
            self._write(archive, member, path)
        # A sandbox has only these ids.
        uid, gid = (n if 0 <= n <= _NOBODY else _NOBODY for n in (member.uid, member.gid))
        os.chown(path, uid, gid, follow_symlinks=False)
        if not member.issym():
            os.chmod(path, member.mode & 0o7777)
        _set_time(path, member.mtime)

    def _write(self, archive: TarReader, member: TarInfo, path: str) -> None:
        self._room -= max(member.size, 0)
        if self._room < 0:
            raise StreamError(
                "template_too_large",
                f"Its files come to more than {self._max_bytes // 2**20} MB. Leave some out, or "
                "ask an admin to raise FORKYARD_MAX_TEMPLATE_MB.",
            )
        with placing.closing(os.open(path, placing.NEW_FILE, 0o600)) as fd:
            for offset, data in archive.content(member):
                placing.write_sparsely(fd, data, offset)
            os.ftruncate(fd, member.size)

    def _note(self, path: str) -> None:
        while path not in self._placed:
            self._placed.add(path)
            path = os.path.dirname(path)

    def _remove_older(self, path: str, *, itself: bool) -> None:
        """A whiteout hides only what earlier layers made, wherever it comes in its own."""
        if itself and path not in self._placed:
            remove(path)
        elif _is_folder(path):
            for name in os.listdir(path):
                self._remove_older(os.path.join(path, name), itself=True)


def remove(path: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        (shutil.rmtree if _is_folder(path) else os.unlink)(path)


def _absolute(name: str) -> str:
    return os.path.normpath("/" + name.lstrip("/"))


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _set_time(path: str, mtime: float) -> None:
    with suppress(OverflowError, ValueError, FileNotFoundError, NotADirectoryError):
        os.utime(path, (mtime, mtime), follow_symlinks=False)
