"""A WebSocket client for Chromium's DevTools port, on loopback."""

import asyncio
import json
import struct
from contextlib import closing

from guest import network
from guest.desktop import MAX_DEVTOOLS_MESSAGE
from guest.protocol import StreamError

_HOST = f"127.0.0.1:{network.DEVTOOLS_PORT}"
_FINAL, _TEXT, _CLOSE = 0x80, 1, 8


class WebSocket:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    def close(self) -> None:
        self._writer.close()

    async def send(self, message: bytes) -> None:
        await self.begin(len(message), message)

    async def begin(self, size: int, first_part: bytes) -> None:
        """Starts a message, whose rest goes to `write`."""
        if size < 126:
            length = bytes([0x80 | size])
        else:
            length = (
                struct.pack(">BH", 0xFE, size) if size < 2**16 else struct.pack(">BQ", 0xFF, size)
            )
        # A mask of zeros: masks guard proxies, and there is none here.
        await self.write(bytes([_FINAL | _TEXT]) + length + bytes(4) + first_part)

    async def write(self, part: bytes) -> None:
        self._writer.write(part)
        try:
            await self._writer.drain()
        except OSError:
            raise _closed() from None

    async def receive(self) -> bytes:
        return await self.read(await self.next_size())

    async def next_size(self) -> int:
        """Of the next message, which is then `read`. Chromium sends each as one frame."""
        while True:
            first, size = await self.read(2)
            if size >= 126:
                size = int.from_bytes(await self.read(2 if size == 126 else 8))
            if size > MAX_DEVTOOLS_MESSAGE:
                detail = f"Chromium sent a message of over {MAX_DEVTOOLS_MESSAGE >> 20} MiB."
                raise StreamError("too_large", detail)
            if first & 15 == _TEXT:
                return size
            if first & 15 == _CLOSE:
                raise _closed()
            await self.read(size)

    async def read(self, size: int) -> bytes:
        try:
            return await self._reader.readexactly(size)
        except (OSError, EOFError):
            raise _closed() from None


async def connect() -> WebSocket | None:
    """To the browser as a whole, if it is running."""
    try:
        async with asyncio.timeout(20):
            reader, writer, head = await _get("/json/version")
            with closing(writer):
                size = int(head.lower().partition(b"content-length:")[2].split()[0])
                address = json.loads(await reader.readexactly(size))["webSocketDebuggerUrl"]
            upgrade = (
                "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
                "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
            )
            reader, writer, _ = await _get(address.partition(_HOST)[2], upgrade)
            return WebSocket(reader, writer)
    except (OSError, EOFError, ValueError, LookupError, asyncio.LimitOverrunError):
        return None


async def _get(
    path: str, headers: str = ""
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter, bytes]:
    reader, writer = await asyncio.open_connection("127.0.0.1", network.DEVTOOLS_PORT)
    try:
        writer.write(f"GET {path} HTTP/1.1\r\nHost: {_HOST}\r\n{headers}\r\n".encode())
        return reader, writer, await reader.readuntil(b"\r\n\r\n")
    except BaseException:
        writer.close()
        raise


def _closed() -> StreamError:
    return StreamError("browser_closed", "The desktop's Chromium has closed.")
