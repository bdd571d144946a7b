"""One WebSocket client and one shell set-up for every terminal that is measured."""

import socket
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.protocol import Event
from websockets.uri import parse_uri

from bench.harness import BenchError, expect

# Wide enough that no typed line wraps.
COLUMNS, ROWS = 200, 50
SHELL = [
    *("env", "-i", "PATH=/usr/bin:/bin", "TERM=xterm-256color", "HISTFILE=", "INPUTRC=/dev/null"),
    *("bash", "--noprofile", "--norc"),
]
_SILENCE_S = 60


class WebSocket:
    """The websockets library on a blocking socket, with no compression.

    Its usual clients put a thread or an event loop in the way. That adds the same delay to both
    sides, which pulls every ratio towards 1.
    """

    def __init__(self, connection: socket.socket, protocol: ClientProtocol) -> None:
        self._connection = connection
        self._protocol = protocol
        self._events: deque[Event] = deque()

    @classmethod
    @contextmanager
    def connect(cls, url: str, authorization: str) -> Iterator["WebSocket"]:
        uri = parse_uri(url)
        with socket.create_connection((uri.host, uri.port), _SILENCE_S) as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            protocol = ClientProtocol(uri, max_size=None)
            request = protocol.connect()
            request.headers["Authorization"] = authorization
            protocol.send_request(request)
            self = cls(connection, protocol)
            self._flush()
            self._next_event()
            yield self

    def send(self, message: str | bytes) -> None:
        if isinstance(message, str):
            self._protocol.send_text(message.encode())
        else:
            self._protocol.send_binary(message)
        self._flush()

    def acknowledge_at_once(self) -> None:
        self._connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    def receive(self) -> str | bytes:
        parts: list[Frame] = []
        while not (parts and parts[-1].fin):
            frame = self._next_event()
            assert isinstance(frame, Frame)
            if frame.opcode is Opcode.CLOSE:
                raise BenchError(f"The terminal closed: {self._protocol.close_rcvd}.")
            if frame.opcode not in (Opcode.PING, Opcode.PONG):
                parts.append(frame)
        data = b"".join(part.data for part in parts)
        return data.decode() if parts[0].opcode is Opcode.TEXT else data

    def _next_event(self) -> Event:
        while not self._events:
            try:
                data = self._connection.recv(256 * 1024)
            except TimeoutError:
                raise BenchError(f"The terminal was silent for {_SILENCE_S} s.") from None
            if not data:
                raise BenchError("The terminal's connection dropped.")
            self._protocol.receive_data(data)
            if self._protocol.handshake_exc:
                raise BenchError(f"Cannot attach to the terminal: {self._protocol.handshake_exc}.")
            self._events += self._protocol.events_received()
            self._flush()
        return self._events.popleft()

    def _flush(self) -> None:
        for data in self._protocol.data_to_send():
            self._connection.sendall(data)


class Terminal(ABC):
    def __init__(self, websocket: WebSocket) -> None:
        self.websocket = websocket
        self._prompts = 0

    @abstractmethod
    def write(self, keys: bytes) -> None: ...

    @abstractmethod
    def read(self) -> bytes:
        """The next piece of output, without the protocol's wrapping."""

    def read_until(self, marker: bytes) -> bytearray:
        output = bytearray()
        while True:
            unsearched = max(len(output) - len(marker), 0)
            output += self.read()
            if output.find(marker, unsearched) >= 0:
                return output

    def time_key(self, key: bytes) -> float:
        """Milliseconds until its echo."""
        started = time.perf_counter()
        self.write(key)
        shown = self.read()
        elapsed = time.perf_counter() - started
        expect("The echo", shown, key)
        return elapsed * 1000

    def clear_line(self) -> None:
        """Return at an empty prompt, with no output left to read."""
        # Ctrl-U may redraw the old prompt, so this sets a new one, which its own echo lacks.
        self._prompts += 1
        self.write(b"\x15PS1=%d'> '\r" % self._prompts)
        self.read_until(b"%d> " % self._prompts)
