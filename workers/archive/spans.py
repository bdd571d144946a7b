"""Which parts of some images must be read, given their holes and the blocks that they share."""

import errno
import os
from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import NamedTuple

from workers.archive.manifests import CHUNK_SIZE
from workers.linux.extents import Extent, extents
from workers.linux.files import closing


class Span(NamedTuple):
    """Where a chunk can be read."""

    image: Path
    offset: int
    length: int

    def read(self) -> bytes:
        with self.image.open("rb") as file:
            file.seek(self.offset)
            content = file.read(self.length)
        if len(content) != self.length:
            raise OSError(errno.EIO, f"{self.image.name} shrank while it was being read")
        return content


class Survey:
    def __init__(self) -> None:
        self._seen: dict[Hashable, Span] = {}

    def add(self, image: Path) -> list[Span]:
        """A span for each chunk that is not a hole: an earlier image's, if it has those blocks."""
        spans = []
        with closing(os.open(image, os.O_RDONLY)) as fd:
            # Until a write is flushed, its blocks may still be reported as shared.
            os.fsync(fd)
            status, places = os.fstat(fd), _extents_by_chunk(image)
            for offset in _chunks_with_data(fd):
                span = Span(image, offset, min(CHUNK_SIZE, status.st_size - offset))
                blocks = tuple(places.get(offset, ()))
                is_placed = blocks and all(extent.place for extent in blocks)
                identity = (status.st_dev, span.length, blocks) if is_placed else span
                spans.append(self._seen.setdefault(identity, span))
        return spans

    def distinct(self) -> list[Span]:
        return list(self._seen.values())


def _chunks_with_data(fd: int) -> Iterator[int]:
    offset = 0
    while True:
        try:
            offset = os.lseek(fd, offset, os.SEEK_DATA) // CHUNK_SIZE * CHUNK_SIZE
        except OSError as error:
            if error.errno == errno.ENXIO:
                return
            raise
        yield offset
        offset += CHUNK_SIZE


def _extents_by_chunk(image: Path) -> dict[int, list[Extent]]:
    found = defaultdict(list)
    try:
        for offset, length, place in extents(image):
            end = offset + length
            for chunk in range(offset // CHUNK_SIZE * CHUNK_SIZE, end, CHUNK_SIZE):
                start, stop = max(offset, chunk), min(end, chunk + CHUNK_SIZE)
                found[chunk].append(Extent(start, stop - start, place and place + start - offset))
    except OSError as error:
        if error.errno != errno.EOPNOTSUPP:
            raise
    return found
