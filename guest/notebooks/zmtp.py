"""As much of ZeroMQ's wire protocol, ZMTP 3.0, as the client of a kernel needs.

The agent's Python has no libzmq. Speaking it here also serves images whose only kernel is not
Python, and keeps working whatever the user installs or removes.
"""

import asyncio

from guest.protocol import CHUNK

# Of a longer frame, nothing is kept.
MAX_FRAME = 48 * 1024 * 1024

_MORE, _LONG, _COMMAND = 1, 2, 4
_GREETING = (b"\xff" + bytes(8) + b"\x7f\x03\x00NULL").ljust(64, b"\0")
_SUBSCRIBE_TO_ALL = b"\x01"
_BUFFER = 1024 * 1024


class Socket:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    @classmethod
    async def connect(cls, port: int, kind: bytes, identity: bytes) -> "Socket":
        """Raises OSError or EOFError, as `receive` does, if the other end is not there."""
        self = cls(*await asyncio.open_connection("127.0.0.1", port, limit=_BUFFER))
        # asyncio's own size is so large that malloc maps and unmaps memory for every read.
        vars(self._writer.transport)["max_size"] = CHUNK
        try:
            self._writer.write(_GREETING)
            await self._reader.readexactly(len(_GREETING))
            ready = b"\x05READY" + b"".join(
                bytes([len(name)]) + name + len(value).to_bytes(4) + value
                for name, value in ((b"Socket-Type", kind), (b"Identity", identity))
            )
            self._writer.write(_frame(_COMMAND, ready))
            await self._read_frame()
            if kind == b"SUB":
                self.send([_SUBSCRIBE_TO_ALL])
        except BaseException:
            self.close()
            raise
        return self

    def send(self, parts: list[bytes]) -> None:
        if not self._writer.is_closing():
            frames = [_frame(_MORE, part) for part in parts[:-1]]
            self._writer.write(b"".join([*frames, _frame(0, parts[-1])]))

    async def receive(self) -> list[bytes]:
        parts = []
        while True:
            flags, body = await self._read_frame()
            if not flags & _COMMAND:
                parts.append(body)
                if not flags & _MORE:
                    return parts

    def close(self) -> None:
        self._writer.close()

    async def _read_frame(self) -> tuple[int, bytes]:
        flags, size = await self._reader.readexactly(2)
        if flags & _LONG:
            size = int.from_bytes(bytes([size]) + await self._reader.readexactly(7))
        if size <= MAX_FRAME:
            return flags, await self._reader.readexactly(size)
        while size:
            size -= len(await self._reader.readexactly(min(size, _BUFFER)))
        return flags, b""


def _frame(flags: int, body: bytes) -> bytes:
    if len(body) < 256:
        return bytes([flags, len(body)]) + body
    return bytes([flags | _LONG]) + len(body).to_bytes(8) + body
