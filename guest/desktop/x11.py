"""Just enough of an X11 client. The agent cannot load the template's libX11."""

import asyncio
import socket
import struct
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from guest.desktop import X_SOCKET
from guest.protocol import StreamError

KEY_PRESS, KEY_RELEASE, BUTTON_PRESS, BUTTON_RELEASE, MOTION = range(2, 7)
CLIENT_MESSAGE = 33
SUBSTRUCTURE_NOTIFY, SUBSTRUCTURE_REDIRECT = 1 << 19, 1 << 20

_PATIENCE_S = 30
_MAX_REPLY = 256 * 1024 * 1024
_MAX_PROPERTY_WORDS = 1024


class Refused(StreamError):
    """Most often, a window closed between two requests."""

    def __init__(self, error: int) -> None:
        super().__init__("desktop_failed", f"The X server refused a request (error {error}).")


@asynccontextmanager
async def connect() -> AsyncIterator["Connection"]:
    with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK) as link:
        connection = Connection(link)
        await connection.open()
        yield connection


class Connection:
    """Requests are queued, and go out with the next one that has a reply."""

    root: int

    def __init__(self, link: socket.socket) -> None:
        self.events = deque[bytes](maxlen=256)
        self._link = link
        self._unsent = bytearray()
        self._sequence = self._next_id = 0
        self._atoms: dict[str, int] = {}
        self._extensions: dict[str, int] = {}

    async def open(self) -> None:
        try:
            self._link.connect(f"\0{X_SOCKET}")
        except OSError:
            raise _gone() from None
        self._unsent += struct.pack("<cxHHHHxx", b"l", 11, 0, 0, 0)
        accepted, words = struct.unpack("<B5xH", await self._read(8))
        setup = await self._read(4 * words)
        if accepted != 1:
            raise StreamError("desktop_failed", "The X server refused the agent. Try `xhost +`.")
        self._next_id, vendor, formats = struct.unpack_from("<4xI8xH3xB", setup)
        (self.root,) = struct.unpack_from("<I", setup, 32 + vendor + -vendor % 4 + 8 * formats)

    def new_id(self) -> int:
        self._next_id += 1
        return self._next_id

    def tell(self, opcode: int, detail: int, layout: str, *values: object) -> None:
        body = struct.pack(f"<{layout}", *values)
        body += bytes(-len(body) % 4)
        self._unsent += struct.pack("<BBH", opcode, detail, 1 + len(body) // 4) + body
        self._sequence = (self._sequence + 1) & 0xFFFF

    async def ask(self, opcode: int, detail: int, layout: str, *values: object) -> bytes:
        """The reply's 32-byte head, and what follows it."""
        self.tell(opcode, detail, layout, *values)
        while True:
            head = await self._read(32)
            kind, error, sequence, words = struct.unpack_from("<BBHI", head)
            if kind == 1:
                return head + await self._read(4 * words)
            if kind != 0:
                self.events.append(head)
            elif sequence == self._sequence:
                raise Refused(error)

    async def sync(self) -> None:
        """Returns once the server has handled every request, and its events are in `events`."""
        await self.ask(43, 0, "")

    async def atom(self, name: str) -> int:
        if name not in self._atoms:
            reply = await self.ask(16, 0, f"Hxx{len(name)}s", len(name), name.encode())
            self._atoms[name] = struct.unpack_from("<I", reply, 8)[0]
        return self._atoms[name]

    async def extension(self, name: str) -> int:
        if name not in self._extensions:
            reply = await self.ask(98, 0, f"Hxx{len(name)}s", len(name), name.encode())
            self._extensions[name] = reply[9]
        return self._extensions[name]

    async def property(self, window: int, name: str) -> bytes:
        reply = await self.ask(
            20, 0, "5I", window, await self.atom(name), 0, 0, _MAX_PROPERTY_WORDS
        )
        return reply[32 : 32 + struct.unpack_from("<I", reply, 16)[0] * reply[1] // 8]

    async def numbers(self, window: int, name: str) -> list[int]:
        value = await self.property(window, name)
        return list(struct.unpack_from(f"<{len(value) // 4}I", value))

    async def size(self, window: int | None = None) -> tuple[int, int]:
        return struct.unpack_from("<HH", await self.ask(14, 0, "I", window or self.root), 16)

    async def position(self, window: int) -> tuple[int, int]:
        return struct.unpack_from("<hh", await self.ask(40, 0, "II4x", window, self.root), 12)

    async def pointer(self) -> tuple[int, int, int]:
        """Where it is, and the mask of modifiers and buttons."""
        return struct.unpack_from("<hh4xH", await self.ask(38, 0, "I", self.root), 16)

    async def fake(self, kind: int, detail: int = 0, x: int = 0, y: int = 0) -> None:
        self.tell(await self.extension("XTEST"), 2, "BB6xI8xhh8x", kind, detail, self.root, x, y)

    def select_events(self, mask: int) -> None:
        self.tell(2, 0, "III", self.root, 1 << 11, mask)

    async def message(self, to: int, mask: int, about: int, name: str, *data: int) -> None:
        words = (*data, 0, 0, 0, 0, 0)[:5]
        event = (CLIENT_MESSAGE, 32, about, await self.atom(name), *words)
        self.tell(25, 0, "IIBBxx7I", to, mask, *event)

    async def _read(self, size: int) -> bytes:
        if size > _MAX_REPLY:
            raise _gone()
        loop, data = asyncio.get_running_loop(), bytearray(size)
        room = memoryview(data)
        try:
            async with asyncio.timeout(_PATIENCE_S):
                if self._unsent:
                    unsent, self._unsent = self._unsent, bytearray()
                    await loop.sock_sendall(self._link, unsent)
                while room:
                    if not (count := await loop.sock_recv_into(self._link, room)):
                        raise _gone()
                    room = room[count:]
        except TimeoutError:
            detail = f"The X server did not answer in {_PATIENCE_S} s."
            raise StreamError("desktop_failed", detail) from None
        except OSError:
            raise _gone() from None
        return bytes(data)


def _gone() -> StreamError:
    return StreamError("desktop_failed", "The desktop has ended. Its next use starts it again.")
