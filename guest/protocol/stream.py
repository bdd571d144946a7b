"""One conversation on a link: bytes and messages both ways, paced by credit."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Self

from guest.protocol import frames
from guest.protocol.frames import Message, ProtocolError, StreamError

# Credit goes back in batches, so that a short exchange needs no credit frame at all.
CREDIT_BATCH = frames.WINDOW // 4


class Stream:
    """A frame may be sent while `credit` is positive; the receiver returns credit as it reads.

    So a slow reader holds up its own stream and never the link.
    """

    def __init__(
        self,
        write: Callable[[int, bytes], None],
        forget: Callable[[], object],
        link_backlog: Callable[[], int],
    ) -> None:
        self.credit = frames.WINDOW
        self.closed = False
        self.sent_bytes = self.received_bytes = 0
        self.link_backlog = link_backlog
        """How much the link has yet to write, of all its streams."""
        self._write = write
        self._forget = forget
        self._peer_credit = frames.WINDOW
        self._owed = 0
        self._inbox: deque[tuple[int, bytes]] = deque()
        self._peer_ended = False
        self._error: StreamError | None = None
        self._readable = asyncio.Event()
        self._writable = asyncio.Event()
        self._twin: Stream | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    async def writable(self, credit: int = 1) -> None:
        """Wait for credit. Raises StreamError once the stream is closed."""
        while self.credit < credit and not self.closed:
            self._writable.clear()
            await self._writable.wait()
        if self.closed:
            raise self._error or StreamError("closed", "The other side closed the stream.")

    async def send(self, item: bytes | Message) -> None:
        """Send one frame, which arrives as one item."""
        await self.writable()
        if isinstance(item, bytes):
            self._emit(frames.DATA, item)
        else:
            self._emit(frames.MESSAGE, frames.encode_message(item))

    async def send_chunked(self, data: bytes) -> None:
        for start in range(0, len(data), frames.CHUNK):
            await self.send(data[start : start + frames.CHUNK])

    def end(self) -> None:
        """Say that this side has sent everything. It can still receive."""
        self._emit(frames.END, b"")

    async def receive(self, *, hold_credit: bool = False) -> bytes | Message | None:
        """Return the next item, or None after the last.

        What was sent before an error is delivered before the error is raised. With
        `hold_credit`, the caller must `release` received bytes once it is done with them.
        """
        if not (self._inbox or await self._has_more()):
            if self._error:
                raise self._error
            return None
        kind, payload = self._inbox.popleft()
        if kind == frames.DATA:
            self.release(frames.FRAME_COST + (0 if hold_credit else len(payload)))
            return payload
        self.release(frames.FRAME_COST + len(payload))
        try:
            return frames.decode_message(payload)
        except ProtocolError as error:
            # It may have been relayed, so the link that brought it is not to blame.
            raise StreamError("protocol_error", f"The other side sent {error}.") from None

    async def peek(self) -> bytes:
        """The next item's payload, which stays unread. Empty after the last."""
        return self._inbox[0][1] if await self._has_more() else b""

    async def _has_more(self) -> bool:
        while not (self._inbox or self._peer_ended or self.closed):
            self._readable.clear()
            await self._readable.wait()
        return bool(self._inbox)

    async def wait_closed(self) -> None:
        while not self.closed:
            self._writable.clear()
            await self._writable.wait()

    @property
    def complete(self) -> bool:
        """Whether the other side said that it sent everything, rather than giving up."""
        return self._peer_ended

    def release(self, amount: int) -> None:
        self._owed += amount
        if self._owed >= CREDIT_BATCH:
            self._emit(frames.CREDIT, frames.AMOUNT.pack(self._owed))
            self._owed = 0

    def close(self, error: StreamError | None = None) -> None:
        """End both directions. Closing again does nothing."""
        self._emit(frames.CLOSE, error.encode() if error else b"")
        self.finish(error)

    def splice(self, other: "Stream") -> None:
        """Relay every frame between this stream, still unread, and a newly opened one.

        Credit is relayed too, so the two far ends pace each other and nothing queues here.
        """
        while self._inbox:
            other._emit(*self._inbox.popleft())
        if self._peer_ended:
            other.end()
        if self.closed:
            other.close(self._error)
        else:
            self._twin, other._twin = other, self

    def frame_received(self, kind: int, payload: bytes) -> None:
        """Called by the link."""
        if kind == frames.CLOSE:
            self.finish(StreamError.decode(payload) if payload else None)
            return
        self._account(kind, payload)
        if self._twin:
            self._twin._emit(kind, payload)
        elif kind == frames.CREDIT:
            self._writable.set()
        else:
            if kind != frames.END:
                self._inbox.append((kind, payload))
            self._readable.set()

    def finish(self, error: StreamError | None) -> None:
        """Close without telling the other side, which knows already or is gone."""
        if self.closed:
            return
        self.closed = True
        self._error = error
        self._forget()
        self._readable.set()
        self._writable.set()
        twin, self._twin = self._twin, None
        if twin:
            twin.close(error)

    def _account(self, kind: int, payload: bytes) -> None:
        if kind == frames.CREDIT:
            amount = int.from_bytes(payload) if len(payload) == frames.AMOUNT.size else 0
            if not 0 < amount <= frames.WINDOW - self.credit:
                raise ProtocolError("credit that was never spent")
            self.credit += amount
        elif self._peer_ended:
            raise ProtocolError("a frame after the end of its stream")
        elif kind == frames.END:
            self._peer_ended = True
        elif self._peer_credit <= 0:
            raise ProtocolError("a frame without credit")
        else:
            self._peer_credit -= frames.FRAME_COST + len(payload)
            self.received_bytes += len(payload)

    def _emit(self, kind: int, payload: bytes) -> None:
        if self.closed:
            return
        if kind == frames.CREDIT:
            self._peer_credit += int.from_bytes(payload)
        elif kind in (frames.DATA, frames.MESSAGE):
            self.credit -= frames.FRAME_COST + len(payload)
            self.sent_bytes += len(payload)
        self._write(kind, payload)
