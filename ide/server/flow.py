"""The two halves of back-pressure between a Twisted transport and an ASGI application."""

import asyncio
from collections import deque
from typing import Any

Event = dict[str, Any]

INBOX_LIMIT = 256 * 1024
# What an event costs beyond its payload, so that many empty ones fill an inbox too.
EVENT_COST = 256


def write_through(transport: Any, data: bytes) -> None:
    """Twisted always queues a write for the next turn of the loop. Try the socket first."""
    if transport.connected and not (transport.dataBuffer or transport._tempDataLen):
        sent = transport.writeSomeData(data)
        if isinstance(sent, int):  # Else the connection is lost, which Twisted will find too.
            data = data[sent:]
    transport.write(data)


class Inbox:
    """The application's queue of events. The socket is not read while it is full."""

    def __init__(self, transport: Any) -> None:
        self._transport = transport
        self._events: deque[tuple[Event, int]] = deque()
        self._size = 0
        self._paused = False
        self._arrived = asyncio.Event()

    def put_nowait(self, event: Event) -> None:
        size = EVENT_COST + len(event.get("body") or event.get("bytes") or event.get("text") or "")
        self._events.append((event, size))
        self._size += size
        self._arrived.set()
        if self._size > INBOX_LIMIT:
            self._paused = True
            self._transport.pauseProducing()

    async def get(self) -> Event:
        while not self._events:
            self._arrived.clear()
            await self._arrived.wait()
        event, size = self._events.popleft()
        self._size -= size
        if self._size <= INBOX_LIMIT // 2:
            self._resume()
        return event

    def clear(self) -> None:
        self._events.clear()
        self._size = 0
        self._resume()

    def _resume(self) -> None:
        if self._paused:
            self._paused = False
            self._transport.resumeProducing()


class Valve:
    """A Twisted producer that is open while the transport's write buffer has room."""

    def __init__(self) -> None:
        self.open = asyncio.Event()
        self.open.set()

    def pauseProducing(self) -> None:  # noqa: N802
        self.open.clear()

    def resumeProducing(self) -> None:  # noqa: N802
        self.open.set()

    def stopProducing(self) -> None:  # noqa: N802
        self.open.set()
