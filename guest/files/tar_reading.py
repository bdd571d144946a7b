"""Reading a tar stream strictly, and in bounded memory.

By itself, tarfile takes a damaged header or a cut between members for the archive's end, and
reads an extended header of any size.
"""

import gzip
import sys
import tarfile
import zlib
from collections.abc import Iterator
from typing import IO, Protocol, cast

from guest.protocol import CHUNK, StreamError

MAX_HEADER_BYTES = 4 * 1024 * 1024


class Source(Protocol):
    def read(self, size: int, /) -> bytes: ...

    def require_open(self) -> None: ...


class TarReader:
    """`read`, `seek` and `tell` are for tarfile, which only ever moves forward."""

    def __init__(self, stream: Source, gzipped: bool, needs_end: bool = True) -> None:
        """Some image builders leave out the zeros at the end, and a digest stands in for them."""
        self._needs_end = needs_end
        self._stream = stream
        self._source = (
            gzip.GzipFile(fileobj=cast(IO[bytes], stream), mode="rb") if gzipped else stream
        )
        self._position = 0
        self._header_room = sys.maxsize
        self._last_read = b""

    def members(self) -> Iterator[tarfile.TarInfo]:
        try:
            self._header_room = MAX_HEADER_BYTES
            archive = tarfile.TarFile(fileobj=cast(IO[bytes], self), encoding="utf-8")
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]
                # tarfile lets a `path` field, which holds a stand-in, override this one.
                member.name = member.pax_headers.get("GNU.sparse.name", member.name)
                yield member
                self._header_room = MAX_HEADER_BYTES
        except (tarfile.TarError, ValueError, IndexError, RecursionError):
            raise self._bad_header() from None
        if self._last_read != bytes(tarfile.BLOCKSIZE):
            raise self._bad_header()

    def content(self, member: tarfile.TarInfo) -> Iterator[tuple[int, bytes]]:
        """The current member's data, in pieces with their offsets in the file."""
        ranges = cast(list[tuple[int, int]] | None, member.sparse) or [(0, member.size)]
        for start, length in ranges:
            if not 0 <= start <= start + length <= member.size < 2**63:
                raise self._bad_header()
            for offset in range(start, start + length, CHUNK):
                yield offset, self._exactly(min(CHUNK, start + length - offset))

    def has_more(self) -> bool:
        """Whether anything but padding follows the end. Reading that far checks gzip's checksum."""
        found = False
        while data := self._up_to(CHUNK):
            found |= data != bytes(len(data))
        return found

    def read(self, size: int) -> bytes:
        self._header_room -= size
        if size < 0 or self._header_room < 0:
            raise self._bad_header()
        self._last_read = self._exactly(size, or_end=not self._needs_end)
        return self._last_read

    def seek(self, position: int) -> None:
        if position < self._position:
            raise self._bad_header()
        while self._position < position:
            self._exactly(min(CHUNK, position - self._position))

    def tell(self) -> int:
        return self._position

    def _exactly(self, size: int, or_end: bool = False) -> bytes:
        if len(data := self._up_to(size)) < size:
            if or_end and not data and size == tarfile.BLOCKSIZE:
                return bytes(size)
            raise self._bad_header() if self._position < tarfile.BLOCKSIZE else _cut_short()
        return data

    def _up_to(self, size: int) -> bytes:
        self._stream.require_open()
        try:
            data = self._source.read(size)
        except EOFError:
            raise _cut_short() from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise _damaged(f"its gzip data is damaged ({error})") from None
        self._position += len(data)
        return data

    def _bad_header(self) -> StreamError:
        if self._position <= tarfile.BLOCKSIZE:
            return StreamError("not_a_tar", "The body does not hold a tar archive.")
        return _damaged(f"the header before byte {self._position} is damaged or too large")


def _cut_short() -> StreamError:
    return _damaged("it is cut short")


def _damaged(reason: str) -> StreamError:
    return StreamError("damaged_tar", f"The archive cannot be read: {reason}. Make it again.")
