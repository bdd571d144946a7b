"""A link carries streams over one connection, and trusts nothing that arrives on it."""

import asyncio
import threading
from collections.abc import Callable
from functools import partial
from typing import cast

from guest.protocol import frames
from guest.protocol.frames import Message, ProtocolError, StreamError
from guest.protocol.stream import Stream

Acceptor = Callable[[Stream, Message], None]

# A silent peer is pinged this many times within the link's patience.
PROBES = 5
# The limits of the link between a web process and a gateway, which carries every sandbox's streams.
TRUNK_STREAMS = 65_536
TRUNK_BACKLOG = 512 * 1024 * 1024
# What a guest may open: its connections to the outside, and its lookups.
RETURN_STREAMS = 2560
GUEST_STREAMS = 512
# A slow guest may have a whole window on its way for each stream.
GUEST_BACKLOG = (GUEST_STREAMS + 64) * (frames.WINDOW + frames.CHUNK)


class _ReadBuffer(threading.local):
    """Shared by a thread's links, each of which decodes it before the next one reads."""

    def __init__(self) -> None:
        self.view = memoryview(bytearray(frames.WINDOW))


_read_buffer = _ReadBuffer()


class Link(asyncio.BufferedProtocol):
    """One end of a connection. Either end may open streams, without waiting for the hello.

    `accept` is called for each stream that the peer opens; without it they are refused.
    With `patience`, a peer that stays silent for that many seconds while streams are open
    is dropped. So is one that leaves more than `max_backlog` bytes unread. The dialling end may
    have `max_streams` open and the other `max_return_streams`, so neither crowds the other out.
    """

    _transport: asyncio.Transport

    def __init__(
        self,
        *,
        dialer: bool,
        peer: str,
        accept: Acceptor | None = None,
        patience: float | None = None,
        max_streams: int = GUEST_STREAMS,
        max_return_streams: int = RETURN_STREAMS,
        max_backlog: int = GUEST_BACKLOG,
    ) -> None:
        self.error: StreamError | None = None
        """Why the link is down, or None while it is up."""
        self.down = asyncio.Event()
        self.peer_accepts = False
        """Whether the other end has said that it takes streams."""
        self._peer = peer
        self._accept = accept
        self._patience = patience
        # Both by the parity of a stream's id.
        self._max_streams = (max_return_streams, max_streams)
        self._counts = [0, 0]
        self._max_backlog = max_backlog
        self._next_id = 1 if dialer else 2
        self._streams: dict[int, Stream] = {}
        self._decoder = frames.FrameDecoder()
        self._greeted = False
        self._silent_probes = 0
        self._probe_timer: asyncio.TimerHandle | None = None

    def open(self, request: Message) -> Stream:
        if self.error:
            raise StreamError(self.error.code, self.error.detail)
        if refusal := self._too_many_streams(self._next_id):
            raise refusal
        payload = frames.encode_message(request)
        while self._next_id in self._streams:
            self._next_id = (self._next_id + 2) % 2**32
        stream_id, self._next_id = self._next_id, (self._next_id + 2) % 2**32
        stream = self._add_stream(stream_id)
        self._write(stream_id, frames.OPEN, payload)
        return stream

    def close(self) -> None:
        self._drop("link_lost", f"The connection to {self._peer} was lost.")

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.set_write_buffer_limits(high=self._max_backlog)
        hello = {"version": frames.VERSION, "accepts": self._accept is not None}
        self._write(0, frames.HELLO, frames.encode_message(hello))

    def connection_lost(self, exc: Exception | None) -> None:
        self.close()

    def pause_writing(self) -> None:
        # Credit keeps an honest peer far below the limit, so there is nothing to wait for.
        self._drop("unresponsive", f"The connection to {self._peer} is not being read.")

    def get_buffer(self, sizehint: int) -> memoryview:
        return _read_buffer.view

    def buffer_updated(self, nbytes: int) -> None:
        self._silent_probes = 0
        try:
            for frame in self._decoder.feed(_read_buffer.view[:nbytes]):
                if self.error:
                    return
                self._frame_received(*frame)
        except ProtocolError as error:
            self._drop("protocol_error", f"Dropped {self._peer}, which sent {error}.")

    def _frame_received(self, kind: int, stream_id: int, payload: bytes) -> None:
        if self._greeted == (kind == frames.HELLO):
            raise ProtocolError("something other than one hello first")
        if kind >= frames.DATA:
            # Frames for an unknown stream crossed our close of it.
            if stream := self._streams.get(stream_id):
                stream.frame_received(kind, payload)
        elif kind == frames.OPEN:
            self._opened(stream_id, payload)
        elif kind == frames.PING:
            # Whatever is still on its way will show that we are alive just as well.
            if not self._transport.get_write_buffer_size():
                self._write(0, frames.PONG, b"")
        elif kind == frames.HELLO:
            hello = frames.decode_message(payload)
            if hello.get("version") != frames.VERSION:
                raise ProtocolError(f"a protocol version other than {frames.VERSION}")
            self._greeted = True
            self.peer_accepts = hello.get("accepts") is True

    def _opened(self, stream_id: int, payload: bytes) -> None:
        if stream_id in self._streams or stream_id % 2 == self._next_id % 2:
            raise ProtocolError("a stream id that is not its to use")
        if not self._accept:
            refusal = StreamError("unsupported", "This side accepts no streams.")
        elif too_many := self._too_many_streams(stream_id):
            refusal = too_many
        else:
            request = frames.decode_message(payload)
            self._accept(self._add_stream(stream_id), request)
            return
        self._write(stream_id, frames.CLOSE, refusal.encode())

    def _add_stream(self, stream_id: int) -> Stream:
        write, forget = partial(self._write, stream_id), partial(self._forget, stream_id)
        stream = self._streams[stream_id] = Stream(write, forget, self._backlog)
        self._counts[stream_id % 2] += 1
        self._schedule_probe()
        return stream

    def _backlog(self) -> int:
        return 0 if self.error else self._transport.get_write_buffer_size()

    def _forget(self, stream_id: int) -> None:
        del self._streams[stream_id]
        self._counts[stream_id % 2] -= 1

    def _too_many_streams(self, stream_id: int) -> StreamError | None:
        if (count := self._counts[stream_id % 2]) < self._max_streams[stream_id % 2]:
            return None
        detail = f"{count} operations are already in progress. Try again when some end."
        return StreamError("too_many_streams", detail)

    def _write(self, stream_id: int, kind: int, payload: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(frames.encode_frame(kind, stream_id, payload))

    def _schedule_probe(self) -> None:
        if self._patience and not self._probe_timer:
            loop = asyncio.get_running_loop()
            self._probe_timer = loop.call_later(self._patience / PROBES, self._probe)

    def _probe(self) -> None:
        self._probe_timer = None
        if not self._streams:
            self._silent_probes = 0
        elif self._silent_probes >= PROBES:
            self._drop("unresponsive", f"No answer from {self._peer} in {self._patience:g} s.")
        else:
            self._silent_probes += 1
            self._write(0, frames.PING, b"")
            self._schedule_probe()

    def _drop(self, code: str, detail: str) -> None:
        if self.error:
            return
        self.error = StreamError(code, detail)
        self._transport.abort()
        if self._probe_timer:
            self._probe_timer.cancel()
        for stream in list(self._streams.values()):
            stream.finish(StreamError(code, detail))
        self.down.set()
