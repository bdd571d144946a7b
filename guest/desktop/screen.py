"""The screen's picture and its size."""

import asyncio
import struct
import zlib

from guest import libc  # noqa: F401 - Loading it makes the agent safe for a second thread.
from guest.desktop import VNC_SOCKET, x11
from guest.protocol import StreamError

Box = tuple[int, int, int, int]

_DEPTH = 24
_FIXED_ONE = 1 << 16
_REPEAT_PAD, _INCLUDE_INFERIORS = 2, 1
_REDRAW_S = 0.5

# What the size was before a person fitted it to their tab.
_agents_size: tuple[int, int] | None = None
# The size of the agent's last screenshot, if it was taken at a person's size.
_shown_size: tuple[int, int] | None = None


async def capture(x: x11.Connection, box: Box, width: int, height: int) -> bytes:
    """That part of the screen, scaled to this size, as a PNG."""
    if box[2:] == (width, height):
        reply = await x.ask(73, 2, "IhhHHI", x.root, *box, 0xFFFFFFFF)
    else:
        pixmap = await _scaled(x, box, width, height)
        reply = await x.ask(73, 2, "IhhHHI", pixmap, 0, 0, width, height, 0xFFFFFFFF)
        x.tell(54, 0, "I", pixmap)
    return await asyncio.to_thread(_png, reply, width, height)


async def _scaled(x: x11.Connection, box: Box, width: int, height: int) -> int:
    """The X server scales, by at most half at a time, so that every pixel has its share."""
    render = await x.extension("RENDER")
    formats = await x.ask(render, 1, "")
    count = struct.unpack_from("<I", formats, 8)[0]
    described = struct.iter_unpack("<IxBxxH18x", formats[32 : 32 + 28 * count])
    rgb = next(number for number, depth, red in described if (depth, red) == (_DEPTH, 16))

    def picture_of(drawable: int) -> int:
        picture = x.new_id()
        x.tell(render, 4, "6I", picture, drawable, rgb, 0x101, _REPEAT_PAD, _INCLUDE_INFERIORS)
        x.tell(render, 30, "IHxx8s", picture, 8, b"bilinear")
        return picture

    def copy(source: int, corner: tuple[int, int], size: tuple[int, int]) -> tuple[int, int]:
        pixmap = x.new_id()
        x.tell(53, _DEPTH, "IIHH", pixmap, x.root, *size)
        target = picture_of(pixmap)
        x.tell(render, 8, "B3xIIIhh8xHH", 1, source, 0, target, *corner, *size)
        x.tell(render, 7, "I", source)
        return pixmap, target

    size = box[2:]
    pixmap, picture = copy(picture_of(x.root), box[:2], size)
    while size != (width, height):
        step = max(width, -(-size[0] // 2)), max(height, -(-size[1] // 2))
        across, down = (round(_FIXED_ONE * old / new) for old, new in zip(size, step, strict=True))
        x.tell(render, 28, "I9i", picture, across, 0, 0, 0, down, 0, 0, 0, _FIXED_ONE)
        x.tell(54, 0, "I", pixmap)  # It lasts as long as its picture.
        (pixmap, picture), size = copy(picture, (0, 0), step), step
    x.tell(render, 7, "I", picture)
    return pixmap


def _png(reply: bytes, width: int, height: int) -> bytes:
    """The pixels follow the reply's head, as blue, green, red and a spare byte."""
    rgb = bytearray(3 * width * height)
    rgb[0::3], rgb[1::3], rgb[2::3] = reply[34::4], reply[33::4], reply[32::4]
    view, stride = memoryview(rgb), 3 * width
    # Each row starts with its filter, which is none.
    rows = b"\0".join([b"", *(view[at : at + stride] for at in range(0, len(rgb), stride))])
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows, 2), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )


async def fit_to_viewer(width: int, height: int) -> None:
    global _agents_size
    async with x11.connect() as x:
        _agents_size = _agents_size or await x.size()
        if await x.size() != (width, height):
            await _set_size(x, width, height)


def note_shown(size: tuple[int, int]) -> None:
    global _shown_size
    _shown_size = size if _agents_size else None


def forget_sizes() -> None:
    global _agents_size, _shown_size
    _agents_size = _shown_size = None


async def restore_for_agent(*, looks_afresh: bool) -> None:
    """Gives an agent its own size back, unless it is still aiming by a picture of another."""
    if looks_afresh or not (size := _shown_size):
        size = _agents_size
        forget_sizes()
    if size:
        async with x11.connect() as x:
            await resize(x, *size)


async def resize(x: x11.Connection, width: int, height: int) -> None:
    """Gives the windows a moment to follow."""
    if await x.size() != (width, height):
        await _set_size(x, width, height)
        await asyncio.sleep(_REDRAW_S)


async def _set_size(x: x11.Connection, width: int, height: int) -> None:
    """As a VNC client, because then the server makes up the RandR mode itself."""
    try:
        async with asyncio.timeout(10):
            reader, writer = await asyncio.open_unix_connection(VNC_SOCKET)
            try:
                await reader.readexactly(12)
                writer.write(b"RFB 003.008\n\x01\x01")
                # The server takes SetDesktopSize only after the ExtendedDesktopSize encoding.
                writer.write(struct.pack(">BxHi", 2, 1, -308))
                layout = struct.pack(">I4xHH4x", 0, width, height)
                writer.write(struct.pack(">BxHHBx", 251, width, height, 1) + layout)
                while await x.size() != (width, height):  # noqa: ASYNC110
                    await asyncio.sleep(0.01)
            finally:
                writer.close()
    except (OSError, EOFError):
        detail = f"The X server did not take the size {width}x{height}."
        raise StreamError("desktop_failed", detail) from None
