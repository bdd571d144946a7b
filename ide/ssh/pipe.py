"""An SSH channel as something to await, with back-pressure both ways."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import asyncssh

from sandboxes.client.calls import Call

WINDOW = 1024 * 1024
_LOOK_FOR_CLOSE_S = 1


class Pipe(asyncssh.SSHTCPSession[bytes]):
    """The callbacks are those of every kind of channel."""

    channel: Any

    def __init__(self, socket_writable: asyncio.Event, note_use: Callable[[], None]) -> None:
        self.opened = asyncio.Event()
        self.closed = asyncio.Event()
        self._socket_writable = socket_writable
        self._note_use = note_use
        self._received: deque[bytes] = deque()
        self._ended = False
        self._readable = asyncio.Event()
        self._writable = asyncio.Event()
        self._writable.set()

    def connection_made(self, chan: Any) -> None:
        self.channel = chan
        self.opened.set()

    def connection_lost(self, exc: Exception | None) -> None:
        for event in (self.closed, self._readable, self._writable):
            event.set()

    def data_received(self, data: bytes, datatype: int | None) -> None:
        if not self._received:
            # Not at once. asyncssh reopens the whole window with the first piece that it hands
            # over, so its own buffer would grow without end unless it is emptied each time.
            asyncio.get_running_loop().call_soon(self._pause_if_behind)
        self._received.append(data)
        self._readable.set()

    def _pause_if_behind(self) -> None:
        if self._received:
            self.channel.pause_reading()

    def eof_received(self) -> bool:
        self._ended = True
        self._readable.set()
        return True

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    async def feed(self, call: Call) -> bool:
        """Pass on all that the client sends. Whether it came to its end, and was not cut off."""
        while self._received or not (self._ended or self.closed.is_set()):
            if self._received:
                self._note_use()
                await call.send(self._received[0])
                self._received.popleft()
            else:
                self._readable.clear()
                self.channel.resume_reading()
                await self._readable.wait()
        if self._ended:
            call.stream.end()
        return self._ended

    async def write(self, data: bytes, datatype: int | None = None) -> None:
        """Raises BrokenPipeError once the channel is closed."""
        await self._socket_writable.wait()
        self.channel.write(data, datatype)
        await self._writable.wait()

    async def wait_abandoned(self) -> None:
        """asyncssh reports a close only after the input before it, which may never be read."""
        while not self.channel.is_closing():
            with suppress(TimeoutError):
                await asyncio.wait_for(self.closed.wait(), _LOOK_FOR_CLOSE_S)
