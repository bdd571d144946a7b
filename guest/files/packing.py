"""A folder as a pax tar stream."""

import errno
import os
import stat
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from guest import paths, users
from guest.errors import from_os_error
from guest.files import holes, placing
from guest.files.blocking import BlockingStream, in_thread
from guest.protocol import WINDOW, Message, Stream

# Not every tar reads the sparse form, so it is used only where it saves a lot.
MIN_HOLES_BYTES = 64 * 1024 * 1024
_MAX_SPARSE_RANGES = 10_000
# A larger size needs a pax field, which Python's tarfile misreads in a sparse member.
_MAX_SPARSE_DATA = 8**11 - 1024 * 1024
_GZIP_WBITS = 16 + zlib.MAX_WBITS
_TYPES = {
    stat.S_IFREG: tarfile.REGTYPE,
    stat.S_IFDIR: tarfile.DIRTYPE,
    stat.S_IFLNK: tarfile.SYMTYPE,
}


async def pack(stream: Stream, user: str, gzip: bool, path: str = paths.HOME) -> Message:
    """Send an empty message once all is found readable, then the archive, then another."""
    await in_thread(stream, users.look_up(user), _pack, gzip, paths.resolve(path))
    return {}


def _pack(stream: BlockingStream, gzip: bool, top: str) -> None:
    os.close(os.open(top, os.O_RDONLY | os.O_DIRECTORY))
    top = os.path.realpath(top)
    # Once the download has begun, its reader cannot be told what was wrong.
    for path, status in _walk(top):
        stream.require_open()
        with _blaming(path):
            if stat.S_ISREG(status.st_mode) and not os.access(path, os.R_OK, effective_ids=True):
                os.lstat(path)
                raise OSError(errno.EACCES, path)
    stream.send({})
    archive = Archive(stream, gzip, top.rstrip("/"))
    for path, status in _walk(top):
        with _blaming(path):
            archive.add(path, status)
    archive.finish()


def _walk(top: str) -> Iterator[tuple[str, os.stat_result]]:
    """Each folder's contents come straight after it, as tar needs to restore its mode and time."""
    levels = [_children(top)]
    while levels:
        if (path := next(levels[-1], None)) is None:
            levels.pop()
            continue
        if path in paths.NOT_ON_DISK:
            continue
        with _blaming(path):
            status = os.lstat(path)
            if stat.S_IFMT(status.st_mode) in _TYPES:
                yield path, status
            if stat.S_ISDIR(status.st_mode):
                levels.append(_children(path))


def _children(folder: str) -> Iterator[str]:
    with _blaming(folder), os.scandir(folder) as found:
        yield from (entry.path for entry in found)


@contextmanager
def _blaming(path: str) -> Iterator[None]:
    """What was deleted since it was listed is left out. Any other failure ends the export."""
    try:
        with suppress(FileNotFoundError, NotADirectoryError):
            yield
    except OSError as error:
        raise from_os_error(error, paths.spell(path)) from None


class Archive:
    def __init__(self, stream: BlockingStream, gzip: bool, top: str = paths.HOME) -> None:
        self._stream = stream
        self._top = top
        self._compressor = zlib.compressobj(3, wbits=_GZIP_WBITS) if gzip else None
        self._unsent = bytearray()
        self._size = 0
        self._first_names: dict[tuple[int, int, int], str] = {}

    def add(self, path: str, status: os.stat_result) -> None:
        if stat.S_ISREG(status.st_mode):
            with placing.closing(os.open(path, placing.FILE)) as fd:
                self._add_file(path, fd)
            return
        member = _member(path.removeprefix(f"{self._top}/"), status)
        if member.issym():
            member.linkname = os.readlink(path)
        self.write_header(member)

    def finish(self) -> None:
        self._write(bytes(2 * tarfile.BLOCKSIZE))
        self._pad(tarfile.RECORDSIZE)
        self._flush()
        if self._compressor:
            self._stream.send(self._compressor.flush())

    def _add_file(self, path: str, fd: int) -> None:
        status = os.fstat(fd)
        if not stat.S_ISREG(status.st_mode):
            return
        member = _member(path.removeprefix(f"{self._top}/"), status)
        if status.st_nlink > 1:
            # With the ctime, because a deleted file's inode is soon used again.
            identity = (status.st_dev, status.st_ino, status.st_ctime_ns)
            first_name = self._first_names.setdefault(identity, member.name)
            if first_name != member.name:
                member.type, member.linkname = tarfile.LNKTYPE, first_name
                self.write_header(member)
                return
        if ranges := _sparse_ranges(fd, status):
            self._write_sparse_header(member, ranges, status.st_size)
        else:
            ranges, member.size = [(0, status.st_size)], status.st_size
            self.write_header(member)
        for start, stop in ranges:
            for offset in range(start, stop, WINDOW):
                # The header has promised a size, so a file that shrinks is filled with zeros.
                wanted = min(WINDOW, stop - offset)
                self._write(os.pread(fd, wanted, offset).ljust(wanted, b"\0"))
        self._pad(tarfile.BLOCKSIZE)

    def write_header(self, member: tarfile.TarInfo) -> None:
        self._write(member.tobuf(tarfile.PAX_FORMAT, "utf-8", "surrogateescape"))

    def _write_sparse_header(
        self, member: tarfile.TarInfo, ranges: list[tuple[int, int]], size: int
    ) -> None:
        """GNU's format 1.0, in which a map of the ranges comes before their data."""
        lines = [len(ranges), *(n for start, stop in ranges for n in (start, stop - start))]
        sparse_map = b"".join(b"%d\n" % number for number in lines)
        sparse_map += bytes(-len(sparse_map) % tarfile.BLOCKSIZE)
        fields = {"major": "1", "minor": "0", "name": member.name, "realsize": str(size)}
        member.pax_headers = {f"GNU.sparse.{name}": value for name, value in fields.items()}
        member.name = f"GNUSparseFile.0/{self._size}"
        member.size = len(sparse_map) + sum(stop - start for start, stop in ranges)
        self.write_header(member)
        self._write(sparse_map)

    def _pad(self, multiple: int) -> None:
        self._write(bytes(-self._size % multiple))

    def _write(self, data: bytes) -> None:
        self._size += len(data)
        self._unsent += data
        if len(self._unsent) >= WINDOW:
            self._flush()

    def _flush(self) -> None:
        data = self._compressor.compress(self._unsent) if self._compressor else bytes(self._unsent)
        self._unsent.clear()
        self._stream.send(data)


def _member(name: str, status: os.stat_result) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.type = _TYPES.get(stat.S_IFMT(status.st_mode), tarfile.FIFOTYPE)
    member.mode = stat.S_IMODE(status.st_mode)
    member.uid, member.gid, member.mtime = status.st_uid, status.st_gid, status.st_mtime
    return member


def _sparse_ranges(fd: int, status: os.stat_result) -> list[tuple[int, int]] | None:
    size = status.st_size
    if size - status.st_blocks * 512 < MIN_HOLES_BYTES:
        return None
    ranges = list(islice(holes.data_ranges(fd, size), _MAX_SPARSE_RANGES))
    if len(ranges) == _MAX_SPARSE_RANGES or sum(b - a for a, b in ranges) > _MAX_SPARSE_DATA:
        return None
    return [*ranges, (size, size)]  # The empty range tells tar how long a final hole is.
