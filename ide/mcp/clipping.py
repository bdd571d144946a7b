"""Fitting output to what a model can use."""

import base64
import re

from mcp.types import ImageContent

from guest.utf8 import whole_characters

MAX_CHARACTERS = 20_000
# In Base64 this is 5 MB, the most that the common models take.
MAX_IMAGE_BYTES = 3_750_000

_ESCAPES = re.compile(
    r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(\x07|\x1b\\)|[()][0-9A-B])"
)
_IMAGE_TYPES = {
    rb"\x89PNG\r\n\x1a\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"RIFF....WEBP": "image/webp",
}


def plain(text: str) -> str:
    """Without colours, and with only the last state of a line that a progress bar redrew."""
    lines = _ESCAPES.sub("", text).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


def clip(text: str, limit: int = MAX_CHARACTERS, rest: str = "") -> str:
    """The head and the tail, where errors tend to be. `rest` says how to get what is between."""
    if len(text) <= limit:
        return text
    head, tail = (end.decode(errors="ignore") for end in ends(text.encode(errors="replace"), limit))
    notice = f"{len(text) - len(head) - len(tail):,} characters are cut here. {rest}".strip()
    return "\n".join([head.removesuffix("\n"), f"[{notice}]", tail])


def ends(data: bytes, limit: int) -> tuple[bytes, bytes]:
    """Whole lines from each end, unless that loses much."""
    head, tail = data[: limit // 2], data[-(limit // 2) :]
    if (end := head.rfind(b"\n")) > len(head) * 0.8:
        head = head[: end + 1]
    if 0 <= (start := tail.find(b"\n")) < len(tail) * 0.2:
        tail = tail[start + 1 :]
    return head[: whole_characters(head)], tail


def first_lines(lines: list[str], limit: int = MAX_CHARACTERS) -> list[str]:
    """As many as fit."""
    for count, line in enumerate(lines):
        if (limit := limit - len(line) - 1) < 0:
            return lines[:count]
    return lines


def image_type(data: bytes) -> str | None:
    return next((kind for magic, kind in _IMAGE_TYPES.items() if re.match(magic, data, re.S)), None)


def image(data: bytes) -> ImageContent | None:
    """None for what a model's API would refuse, which may end the whole conversation."""
    if len(data) > MAX_IMAGE_BYTES or not (kind := image_type(data)):
        return None
    return ImageContent(data=base64.b64encode(data).decode(), mime_type=kind)
