"""The wire: many connections between a host and a microVM, as channels on one carrier.

QEMU's carrier is a serial port, which has no connections of its own. Firecracker's is a vsock
connection, which every snapshot breaks. So each end keeps what it has sent until that is
acknowledged, and a channel outlasts its carrier. A resumed guest meets a host that has a new
session, and then drops the channels that it remembers.
"""

import os
import struct
from collections import deque
from collections.abc import Callable
from functools import partial

from guest.machine.pump import Pump

# The last three are counted, and are sent again if they may have been lost.
SYNC, ACK, REPORT, OPEN, DATA, CLOSE = range(1, 7)
USAGE = struct.Struct("!QQ")

_HEADER = struct.Struct("!BIH")  # Kind, channel, length.
_COUNT = struct.Struct("!Q")
# A snapshot may cut a packet short. The zeros that precede a host's SYNC complete it, but not this.
_TRAILER = b"\xff"
_MAX_PAYLOAD = 16 * 1024
_SESSION_BYTES = 16
_ACK_EVERY = 128 * 1024
_MAX_UNACKNOWLEDGED = 1024 * 1024
# Links keep to their credit, so only a stuck or hostile peer comes near this.
_MAX_UNREAD = 64 * 1024 * 1024


def _packet(kind: int, channel: int, payload: bytes) -> bytes:
    return b"".join((_HEADER.pack(kind, channel, len(payload)), payload, _TRAILER))


class Wire:
    """What the two ends have in common. The host's trusts nothing that it receives."""

    def __init__(self) -> None:
        self._carrier: Pump | None = None
        self._arrived = bytearray()
        self._channels: dict[int, Pump] = {}
        self._is_synced = False
        self._begin(b"")

    def _begin(self, session: bytes) -> None:
        for channel in self._channels.values():
            channel.close()
        self._channels.clear()
        self._session = session
        self._kept: deque[bytes] = deque()
        self._kept_bytes = self._acknowledged = self._received = self._unannounced_bytes = 0
        self._is_reading = True

    def attach(self, fd: int, on_end: Callable[[], None] = lambda: None) -> None:
        """Take a new carrier in place of the last."""
        if self._carrier:
            self._carrier.close()
        self._arrived.clear()
        self._is_synced = False
        self._carrier = Pump(fd, self._take, on_end)

    def _take(self, data: bytes) -> None:
        arrived = self._arrived
        arrived += data
        while len(arrived) >= _HEADER.size:
            if not arrived[0]:
                del arrived[: len(arrived) - len(arrived.lstrip(b"\0"))]
                continue
            kind, channel, length = _HEADER.unpack_from(arrived)
            if len(arrived) <= (end := _HEADER.size + length):
                return
            payload, is_whole = bytes(arrived[_HEADER.size : end]), arrived[end] == _TRAILER[0]
            del arrived[: end + 1]
            if is_whole:
                self._handle(kind, channel, payload)

    def _handle(self, kind: int, channel: int, payload: bytes) -> None:
        if kind == ACK and len(payload) == _COUNT.size:
            self._forget(*_COUNT.unpack(payload))
        if kind not in (OPEN, DATA, CLOSE):
            return
        self._received += 1
        self._unannounced_bytes += _HEADER.size + len(payload)
        if self._unannounced_bytes >= _ACK_EVERY:
            self._unannounced_bytes = 0
            self._write(_packet(ACK, 0, _COUNT.pack(self._received)))
        if kind == CLOSE and channel in self._channels:
            self._channels.pop(channel).finish()
        elif kind == DATA and (pump := self._channels.get(channel)):
            pump.write(payload)
            if len(pump.unsent) > _MAX_UNREAD:
                pump.close()
                self._ended(channel)

    def _add(self, channel: int, fd: int) -> None:
        pump = Pump(fd, partial(self._forward, channel), partial(self._ended, channel))
        pump.set_reading(self._is_reading)
        self._channels[channel] = pump

    def _forward(self, channel: int, data: bytes) -> None:
        for start in range(0, len(data), _MAX_PAYLOAD):
            self._send(DATA, channel, data[start : start + _MAX_PAYLOAD])

    def _ended(self, channel: int) -> None:
        self._channels.pop(channel, None)
        self._send(CLOSE, channel)

    def _send(self, kind: int, channel: int, payload: bytes = b"") -> None:
        self._kept.append(packet := _packet(kind, channel, payload))
        self._kept_bytes += len(packet)
        if self._is_synced:
            self._write(packet)
        self._pace()

    def _write(self, data: bytes) -> None:
        assert self._carrier is not None
        if len(self._carrier.unsent) > _MAX_UNREAD:
            self._carrier.close()
        else:
            self._carrier.write(data)

    def _forget(self, count: int) -> None:
        while self._acknowledged < count and self._kept:
            self._kept_bytes -= len(self._kept.popleft())
            self._acknowledged += 1
        self._pace()

    def _pace(self) -> None:
        if self._is_reading != (self._kept_bytes < _MAX_UNACKNOWLEDGED):
            self._is_reading = not self._is_reading
            for pump in self._channels.values():
                pump.set_reading(self._is_reading)

    def _sync_packet(self) -> bytes:
        return _packet(SYNC, 0, self._session + _COUNT.pack(self._received))

    def _carry_on(self, their_sync: bytes) -> None:
        self._forget(*_COUNT.unpack_from(their_sync, _SESSION_BYTES))
        self._is_synced = True
        self._write(b"".join(self._kept))


class HostEnd(Wire):
    def __init__(self, on_report: Callable[[bytes], object]) -> None:
        super().__init__()
        self._session = os.urandom(_SESSION_BYTES)
        self._on_report = on_report
        self._last_channel = 0

    def attach(self, fd: int, on_end: Callable[[], None] = lambda: None) -> None:
        super().attach(fd, on_end)
        self._write(bytes(_HEADER.size + _MAX_PAYLOAD + 1) + self._sync_packet())

    def open(self, fd: int, destination: int) -> None:
        """Carry a connection to the guest's AGENT or CONTROL."""
        self._last_channel = (self._last_channel + 1) % 2**32
        self._send(OPEN, self._last_channel, bytes([destination]))
        self._add(self._last_channel, fd)

    def _take(self, data: bytes) -> None:
        if not self._is_synced:
            # What comes before the guest's answer was meant for an earlier host.
            self._arrived += data
            sync = self._sync_packet()
            start = self._arrived.find(sync[: _HEADER.size + _SESSION_BYTES])
            if start < 0 or len(self._arrived) < start + len(sync):
                del self._arrived[: -len(sync)]
                return
            self._carry_on(bytes(self._arrived[start + _HEADER.size : start + len(sync)]))
            del self._arrived[: start + len(sync)]
            data = b""
        super()._take(data)

    def _handle(self, kind: int, channel: int, payload: bytes) -> None:
        if kind == REPORT and len(payload) == USAGE.size:
            self._on_report(payload)
        super()._handle(kind, channel, payload)


class GuestEnd(Wire):
    def __init__(self, connect: Callable[[int], int]) -> None:
        """`connect` gives a descriptor that leads to a destination, or raises OSError."""
        super().__init__()
        self._connect = connect

    def report(self, memory_bytes: int, disk_bytes: int) -> None:
        if self._is_synced:
            self._write(_packet(REPORT, 0, USAGE.pack(memory_bytes, disk_bytes)))

    def _handle(self, kind: int, channel: int, payload: bytes) -> None:
        if kind == SYNC:
            if payload[:_SESSION_BYTES] != self._session:
                self._begin(payload[:_SESSION_BYTES])
            self._write(self._sync_packet())
            self._carry_on(payload)
        elif kind == OPEN:
            try:
                self._add(channel, self._connect(payload[0]))
            except OSError:
                self._send(CLOSE, channel)
        super()._handle(kind, channel, payload)
