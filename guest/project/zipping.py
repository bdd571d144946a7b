"""Files and folders as a zip stream."""

import errno
import os
import stat
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress

from guest import paths
from guest.files import placing
from guest.files.entries import DRAFT_PREFIX
from guest.project import walking
from guest.project.forking import Allows, Send
from guest.protocol import CHUNK, WINDOW

# The format has no dates outside 1980 to 2107.
_EARLIEST, _LATEST = 315_619_200, 4_354_646_400
_MSDOS_FOLDER = 0x10


class _Output:
    """Having no `seek` makes zipfile write each size after its data."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._unsent = bytearray()

    def write(self, data: bytes) -> int:
        self._unsent += data
        if len(self._unsent) >= CHUNK:
            self.close()
        return len(data)

    def flush(self) -> None:
        """zipfile asks for this far more often than is worth a frame."""

    def close(self) -> None:
        self._send(bytes(self._unsent))
        self._unsent.clear()


def pack(send: Send, top: str, allows: Allows, names: list[str]) -> None:
    """Send `ready` once all is found readable, then the archive."""
    top = walking.folder_of(top)
    chosen = [os.path.join(top, paths.unspell(name)) for name in dict.fromkeys(names)]
    for path in chosen:
        if not (allows(path) and os.path.lexists(path)):
            raise FileNotFoundError(errno.ENOENT, "", path)
    roots = chosen or _children(top)
    # Once the download has begun, its reader cannot be told what was wrong.
    for path, status in _walk(roots, allows):
        if stat.S_ISREG(status.st_mode) and not os.access(path, os.R_OK) and os.path.lexists(path):
            raise PermissionError(errno.EACCES, "", path)
    send({"type": "ready"})
    output = _Output(send)
    # Not `with`: after a failure, a table of contents would pass the archive off as whole.
    archive = zipfile.ZipFile(output, "w")
    for path, status in _walk(roots, allows):
        with suppress(FileNotFoundError):
            _add(archive, path, os.path.relpath(path, top), status)
    archive.close()
    output.close()
    send({"type": "end"})


def _children(folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]


def _walk(roots: list[str], allows: Allows) -> Iterator[tuple[str, os.stat_result]]:
    pending = roots[::-1]
    while pending:
        path = pending.pop()
        if path in paths.NOT_ON_DISK or DRAFT_PREFIX in path or not allows(path):
            continue
        with suppress(FileNotFoundError, NotADirectoryError):
            status = os.lstat(path)
            if stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK):
                yield path, status
            if stat.S_ISDIR(status.st_mode):
                pending += reversed(_children(path))


def _add(archive: zipfile.ZipFile, path: str, name: str, status: os.stat_result) -> None:
    is_folder = stat.S_ISDIR(status.st_mode)
    modified = time.gmtime(min(max(status.st_mtime, _EARLIEST), _LATEST))
    member = zipfile.ZipInfo(paths.spell(name) + "/" * is_folder, modified[:6])
    member.external_attr = status.st_mode << 16 | _MSDOS_FOLDER * is_folder
    if not stat.S_ISREG(status.st_mode):
        archive.writestr(member, b"" if is_folder else os.fsencode(os.readlink(path)))
        return
    member.compress_type = zipfile.ZIP_DEFLATED
    member.file_size = left = status.st_size
    with placing.closing(os.open(path, placing.FILE)) as fd, archive.open(member, "w") as content:
        while left and (data := os.read(fd, min(left, WINDOW))):
            content.write(data)
            left -= len(data)
