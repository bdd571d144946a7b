"""Reading a VNC client's messages (RFB 3.8), to drop those that it may not send."""

import struct

from ide.sockets.base import bad_message

MAX_CLIPBOARD = 2 * 1024 * 1024

_VERSION, _NO_SECURITY, _SHARED = b"RFB 003.008\n", b"\x01", b"\x01"
_PIXEL_FORMAT, _ENCODINGS, _UPDATE_REQUEST, _KEY, _POINTER, _CLIPBOARD = 0, 2, 3, 4, 5, 6
_CONTINUOUS_UPDATES, _FENCE, _DESKTOP_SIZE = 150, 248, 251
# By type: the size of the fixed part, the format of the count within it, and the size of an item.
_LAYOUTS = {
    _PIXEL_FORMAT: (20, "", 0),
    _ENCODINGS: (4, ">2xH", 4),
    _UPDATE_REQUEST: (10, "", 0),
    _KEY: (8, "", 0),
    _POINTER: (6, "", 0),
    _CLIPBOARD: (8, ">4xi", 1),
    _CONTINUOUS_UPDATES: (10, "", 0),
    _FENCE: (9, ">8xB", 1),
    _DESKTOP_SIZE: (8, ">6xB", 16),
}
# QEMU's keys, xvp and extra mouse buttons. The server would read messages differently with them.
_UNREAD_EXTENSIONS = {-258, -309, -316}
_EXTENDED_CLIPBOARD = -1063131698
_CAPABILITIES, _NOTIFY = 1 << 24, 1 << 27
# With these capabilities the server sends the clipboard only when asked, and asking is dropped.
_DEAF = struct.pack(">B3xiI", _CLIPBOARD, -4, _CAPABILITIES | _NOTIFY)
_SHIFT_TAP = b"".join(struct.pack(">BBxxI", _KEY, down, 0xFFE1) for down in (1, 0))


class Filter:
    """A viewer that is `view_only` never drives, and is not sent the clipboard either."""

    def __init__(self, *, view_only: bool) -> None:
        self.drove = False
        """Whether the last `feed` let a key or the pointer through."""
        self._view_only = view_only
        self._may_drive = self._has_typed = False
        self._unread = bytearray()
        self._handshake = [_VERSION, _NO_SECURITY, _SHARED]
        self._keys_down: set[bytes] = set()
        self._buttons_down_at: bytes | None = None

    def allow(self, may_drive: bool) -> bytes:
        """Returns the messages that let go of what the viewer holds, if it no longer may."""
        self._may_drive = may_drive and not self._view_only
        if self._may_drive:
            return b""
        released = [bytes([_KEY, 0, 0, 0]) + keysym for keysym in self._keys_down]
        if self._buttons_down_at:
            released.append(bytes([_POINTER, 0]) + self._buttons_down_at)
        self._keys_down, self._buttons_down_at, self._has_typed = set(), None, False
        return b"".join(released)

    def feed(self, data: bytes) -> bytes:
        """The whole messages that may pass. Raises a Problem for what cannot be read."""
        self._unread += data
        self.drove = False
        passed = []
        while (size := self._next_size()) and size <= len(self._unread):
            message = bytes(self._unread[:size])
            del self._unread[:size]
            passed.append(self._greeting(message) if self._handshake else self._vetted(message))
        return b"".join(passed)

    def _next_size(self) -> int | None:
        if self._handshake:
            return len(self._handshake[0])
        if not self._unread:
            return None
        if (kind := self._unread[0]) not in _LAYOUTS:
            raise bad_message(f"RFB message type {kind} is not supported.")
        fixed, count_format, item = _LAYOUTS[kind]
        if not item or len(self._unread) < fixed:
            return fixed
        count: int = abs(struct.unpack_from(count_format, self._unread)[0])
        if count > MAX_CLIPBOARD:
            raise bad_message(f"The clipboard holds at most {MAX_CLIPBOARD} bytes.")
        return fixed + count * item

    def _greeting(self, message: bytes) -> bytes:
        expected = self._handshake.pop(0)
        if not self._handshake:
            # Whatever it asked for, or it could throw the other viewers out.
            return _SHARED + (self._encodings(b"") + _DEAF if self._view_only else b"")
        if message != expected:
            raise bad_message("This socket speaks RFB 3.8, with the security type None.")
        return message

    def _vetted(self, message: bytes) -> bytes:
        kind = message[0]
        if kind == _ENCODINGS:
            return self._encodings(message[4:])
        if kind == _DESKTOP_SIZE:
            return b""  # The socket's own `resize` does this, where an agent can be considered.
        if kind == _CLIPBOARD and not self._view_only and _is_capabilities(message):
            return message  # Sent only once, and needed after a take-over.
        if kind not in (_KEY, _POINTER, _CLIPBOARD):
            return message
        if not self._may_drive:
            return b""
        if kind == _KEY and not message[1]:
            self._keys_down.discard(message[4:])
        elif kind == _KEY and len(self._keys_down) < 256:
            self._keys_down.add(message[4:])
        elif kind == _POINTER:
            self._buttons_down_at = message[2:] if message[1] else None
        self.drove |= kind != _CLIPBOARD
        if kind == _KEY and not self._has_typed:
            self._has_typed = True
            # TigerVNC loses a key such as é if it is its first since another keyboard was used.
            if int.from_bytes(message[4:]) > 0x7F and message[4:7] != b"\0\0\xff":
                return _SHIFT_TAP + message
        return message

    def _encodings(self, listed: bytes) -> bytes:
        asked = [number for (number,) in struct.iter_unpack(">i", listed[:1024])]
        kept = [number for number in asked if number not in _UNREAD_EXTENSIONS]
        kept += [_EXTENDED_CLIPBOARD] * self._view_only
        return struct.pack(f">BxH{len(kept)}i", _ENCODINGS, len(kept), *kept)


def _is_capabilities(message: bytes) -> bool:
    is_extended = message[4] >= 0x80 and len(message) >= 12
    return is_extended and bool(int.from_bytes(message[8:12]) & _CAPABILITIES)
