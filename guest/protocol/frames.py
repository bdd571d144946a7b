"""The wire format: a nine-byte header (kind, stream id, length) and a payload."""

import json
import struct
from typing import Any

VERSION = 1

HELLO, PING, PONG, OPEN, DATA, MESSAGE, CREDIT, END, CLOSE = range(1, 10)

HEADER = struct.Struct("!BII")
AMOUNT = struct.Struct("!I")

MAX_PAYLOAD = 1024 * 1024
CHUNK = 64 * 1024
"""The size in which bulk data is sent, so that streams take turns on a link."""
WINDOW = 256 * 1024
"""The credit with which each direction of a stream starts."""
FRAME_COST = 64
"""Charged on top of each payload, so that credit bounds the number of frames too."""

Message = dict[str, Any]
Frame = tuple[int, int, bytes]


class ProtocolError(Exception):
    """The peer broke the rules, and the link must be dropped."""


class StreamError(Exception):
    """A stream ended badly. `code` is stable, and `detail` is for people."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail

    def encode(self) -> bytes:
        return encode_message({"code": self.code, "detail": self.detail})

    @classmethod
    def decode(cls, payload: bytes) -> "StreamError":
        message = decode_message(payload)
        code, detail = message.get("code"), message.get("detail")
        if not isinstance(code, str) or not isinstance(detail, str):
            raise ProtocolError("an error without a code and a detail")
        return cls(_printable(code[:64]), _printable(detail[:1000]))


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def encode_message(message: Message) -> bytes:
    payload = json.dumps(message).encode()
    if len(payload) > MAX_PAYLOAD:
        raise StreamError("too_large", f"The request is larger than {MAX_PAYLOAD} bytes.")
    return payload


def decode_message(payload: bytes) -> Message:
    try:
        message = json.loads(payload.decode())
    except (ValueError, RecursionError):
        raise ProtocolError("a message that is not JSON") from None
    if not isinstance(message, dict):
        raise ProtocolError("a message that is not an object")
    return message


def encode_frame(kind: int, stream_id: int, payload: bytes = b"") -> bytes:
    return HEADER.pack(kind, stream_id, len(payload)) + payload


class FrameDecoder:
    """Cuts a byte stream into frames, holding back at most one unfinished frame."""

    def __init__(self) -> None:
        self._unfinished = bytearray()

    def feed(self, data: bytes | memoryview) -> list[Frame]:
        if self._unfinished:
            self._unfinished += data
            with memoryview(self._unfinished) as view:
                frames, used = _split(view)
            del self._unfinished[:used]
        else:
            frames, used = _split(data)
            self._unfinished += data[used:]
        return frames


def _split(data: bytes | memoryview) -> tuple[list[Frame], int]:
    frames = []
    used = 0
    while (start := used + HEADER.size) <= len(data):
        kind, stream_id, length = HEADER.unpack_from(data, used)
        if not HELLO <= kind <= CLOSE:
            raise ProtocolError(f"a frame of unknown kind {kind}")
        if length > MAX_PAYLOAD:
            raise ProtocolError(f"a frame of {length} bytes")
        if start + length > len(data):
            break
        used = start + length
        frames.append((kind, stream_id, bytes(data[start:used])))
    return frames, used
