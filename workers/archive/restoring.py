"""Rebuilding an image from the store, and from the blocks of images that are already here."""

import fcntl
import os
import struct
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import groupby
from pathlib import Path

from workers.archive.crew import Crew, Report
from workers.archive.manifests import Manifest
from workers.archive.seals import seal
from workers.archive.shelf import Shelf, look_up
from workers.blobs.models import Blob
from workers.linux import libc
from workers.linux.files import closing
from workers.linux.loop import BLOCK_SIZE

_FICLONERANGE = 0x4020940D
_PUNCH_HOLE_AND_KEEP_SIZE = 0x3
_ZERO_BLOCK = bytes(BLOCK_SIZE)


def fetch(manifest_id: str, target: Path, relatives: Sequence[Path], report: Report) -> None:
    """Create `target`, sharing with `relatives` each chunk that one has at the same offset.

    Relatives may be in use, or gone. If this raises, `target` is incomplete.
    """
    shelf = Shelf()

    def download(chunk: tuple[int, Blob]) -> tuple[int, bytes]:
        offset, blob = chunk
        return offset, shelf.download(blob, f"the chunk at offset {offset}", image.seal)

    def lacking() -> Iterator[tuple[int, Blob]]:
        blobs = look_up(manifest.chunks.values())
        borrowed = crew.local(image.borrow, manifest.chunks)
        for number, (offset, blob) in enumerate(zip(manifest.chunks, blobs, strict=True)):
            crew.done = number / len(manifest.chunks)
            if not lenders or not next(borrowed):
                yield offset, blob

    with ExitStack() as opened, Crew(report) as crew:
        (manifest,) = crew.remote(shelf.manifest, look_up([manifest_id]))
        lenders = []
        for relative in relatives:
            with suppress(FileNotFoundError):
                lenders.append(opened.enter_context(closing(os.open(relative, os.O_RDONLY))))
        fd = opened.enter_context(
            closing(os.open(target, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600))
        )
        image = _Image(fd, manifest, lenders)
        for offset, content in crew.remote(download, lacking()):
            image.write(offset, content)
        list(crew.local(os.fsync, [fd]))


class _Image:
    def __init__(self, fd: int, manifest: Manifest, lenders: list[int]) -> None:
        self._fd, self._manifest, self._lenders = fd, manifest, lenders
        self.seal = seal(manifest.sealed_for)
        os.ftruncate(fd, manifest.size)

    def borrow(self, offset: int) -> bool:
        """Take a chunk from a relative, or else leave a hole."""
        length = self._manifest.length_at(offset)
        for lender in self._lenders:
            try:
                request = struct.pack("qQQQ", lender, offset, length, offset)
                fcntl.ioctl(self._fd, _FICLONERANGE, request)
            except OSError:
                # It is shorter, say, or on another file system. The store has the chunk anyway.
                continue
            # The relative may be changing, so only what has landed here can be trusted.
            content = os.pread(self._fd, length, offset)
            os.posix_fadvise(self._fd, offset, length, os.POSIX_FADV_DONTNEED)
            if self.seal.digest(content) == self._manifest.chunks[offset]:
                self._lenders = [lender, *(other for other in self._lenders if other != lender)]
                return True
        libc.call("fallocate", self._fd, _PUNCH_HOLE_AND_KEEP_SIZE, offset, length)
        return False

    def write(self, offset: int, content: bytes) -> None:
        """Fill a hole with a chunk. Its blocks of zeros stay holes."""
        blocks = range(0, len(content), BLOCK_SIZE)
        for is_zeros, run in groupby(blocks, lambda start: content.startswith(_ZERO_BLOCK, start)):
            if not is_zeros:
                starts = list(run)
                rest = memoryview(content)[starts[0] : starts[-1] + BLOCK_SIZE]
                position = offset + starts[0]
                while rest:
                    written = os.pwrite(self._fd, rest, position)
                    rest, position = rest[written:], position + written
        # This starts the write-back, so that little is left for the last fsync.
        os.posix_fadvise(self._fd, offset, len(content), os.POSIX_FADV_DONTNEED)
