"""A process's latest output. A position counts the bytes of stdout and stderr together."""

import asyncio
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager

from guest.protocol import CHUNK
from guest.utf8 import whole_characters

KEPT_BYTES = 1024 * 1024
STALL_S = 10
GRACE_S = 2.0
# About what Python needs for a piece, so that tiny writes to two pipes cannot fill the memory.
_PIECE_COST = 200


class Reader:
    def __init__(self, position: int) -> None:
        self.position = position
        self.is_stalled = False
        self.grace_s = GRACE_S
        self.news = asyncio.Event()


class Log:
    """The writer waits for the fastest reader, unless that takes nothing for STALL_S.

    It waits for each slower one too, for GRACE_S in all: a socket's buffer can make a reader
    that never reads seem the fastest at first.
    """

    def __init__(self) -> None:
        self.closed = False
        self.is_lossless = False
        """The fastest reader is then waited for while it stays, and for STALL_S once it goes."""
        self.end = self.cost = 0
        self._pieces: list[tuple[int, bytes, bytearray]] = []
        # Held back until whole, so that a reader can rejoin at any position it was given.
        self._partial: dict[bytes, bytes] = {}
        self._readers: set[Reader] = set()
        self._expected = Reader(0)
        self._moved = asyncio.Event()

    @property
    def start(self) -> int:
        return self._pieces[0][0] if self._pieces else self.end

    def expect_reader(self) -> None:
        """Drop nothing before the first reader comes."""
        self._readers.add(self._expected)

    async def send(self, item: bytes) -> None:
        """The first byte says which output it is."""
        tag = item[:1]
        data = self._partial.get(tag, b"") + item[1:]
        whole = whole_characters(data)
        self._partial[tag] = data[whole:]
        self._append(tag, data[:whole])
        await self.writable()

    async def writable(self) -> None:
        clock = asyncio.get_running_loop().time
        while behind := self._trim():
            only_some = any(r not in behind and not r.is_stalled for r in self._readers)
            began = clock()
            self._moved.clear()
            try:
                async with asyncio.timeout(behind[0].grace_s if only_some else STALL_S):
                    await self._moved.wait()
            except TimeoutError:
                for reader in behind:
                    may_stall = reader is self._expected or not self.is_lossless
                    reader.is_stalled |= may_stall and not only_some
            for reader in behind if only_some else ():
                reader.grace_s -= clock() - began

    def close(self) -> None:
        for tag, rest in self._partial.items():
            self._append(tag, rest)
        self.closed = True
        self._announce()

    @contextmanager
    def reader(self, position: int) -> Iterator[Reader]:
        self._readers.discard(self._expected)
        self._readers.add(reader := Reader(position))
        self._moved.set()
        try:
            yield reader
        finally:
            self._readers.remove(reader)
            if self.is_lossless and not self._readers:
                self._expected = Reader(reader.position)
                self.expect_reader()
            self._moved.set()

    def take(self, reader: Reader, most: int) -> bytes:
        """A tag and the next output, which must still be kept. Empty if no character fits."""
        index = bisect_right(self._pieces, reader.position, key=lambda piece: piece[0]) - 1
        start, tag, piece = self._pieces[index]
        data = bytes(piece[reader.position - start :])
        if len(data) > most:
            data = data[: whole_characters(data[:most])]
        reader.position += len(data)
        reader.is_stalled = False
        self._moved.set()
        return data and tag + data

    def _append(self, tag: bytes, data: bytes) -> None:
        if not data:
            return
        last = self._pieces[-1] if self._pieces else None
        if last and last[1] == tag and len(last[2]) + len(data) <= CHUNK:
            last[2].extend(data)
        else:
            self._pieces.append((self.end, tag, bytearray(data)))
            self.cost += _PIECE_COST
        self.end += len(data)
        self.cost += len(data)
        self._announce()

    def _announce(self) -> None:
        for reader in self._readers:
            reader.news.set()

    def _trim(self) -> list[Reader]:
        """Make room, or else name the readers to wait for."""
        active = [reader for reader in self._readers if not reader.is_stalled]
        while self.cost > KEPT_BYTES:
            start, _, piece = self._pieces[0]
            behind = [reader for reader in active if reader.position < start + len(piece)]
            if len(behind) < len(active):
                behind = [reader for reader in behind if reader.grace_s > 0]
            if behind:
                return behind
            del self._pieces[0]
            self.cost -= len(piece) + _PIECE_COST
        return []
