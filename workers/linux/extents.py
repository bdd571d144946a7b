"""Where a file's blocks lie. Files that share blocks report the same places."""

import fcntl
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from workers.linux.files import closing

_FS_IOC_FIEMAP = 0xC020660B
_HEADER = struct.Struct("QQIII4x")
_EXTENT = struct.Struct("QQQ16xI12x")
_BATCH = 1024
_LAST, _PLACE_UNKNOWN, _COMPRESSED = 0x1, 0x2, 0x8


class Extent(NamedTuple):
    offset: int
    length: int
    place: int | None


def extents(path: Path) -> Iterator[Extent]:
    """In order of offset. `place` is None where the file system cannot say."""
    with closing(os.open(path, os.O_RDONLY)) as fd:
        start = 0
        while True:
            request = bytearray(_HEADER.pack(start, 2**63 - 1 - start, 0, 0, _BATCH))
            request += bytes(_BATCH * _EXTENT.size)
            fcntl.ioctl(fd, _FS_IOC_FIEMAP, request)
            if not (count := _HEADER.unpack_from(request)[3]):
                return
            found = request[_HEADER.size :][: count * _EXTENT.size]
            for offset, place, length, flags in _EXTENT.iter_unpack(found):
                yield Extent(
                    offset, length, None if flags & (_PLACE_UNKNOWN | _COMPRESSED) else place
                )
                if flags & _LAST:
                    return
                start = offset + length
