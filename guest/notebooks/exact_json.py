"""JSON that is written back as it was read, so that `1.50` and `1e3` stay as they are."""

import json
import math
from json.encoder import encode_basestring
from typing import Any

# JavaScript, too, would have to round a longer one.
_MAX_DIGITS = 300


class Spelled:
    """A number that Python would write another way."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spelled) and other.text == self.text


def _float(text: str) -> float | Spelled:
    return value if repr(value := float(text)) == text else Spelled(text)


def _int(text: str) -> int | Spelled:
    return Spelled(text) if text == "-0" or len(text) > _MAX_DIGITS else int(text)


def _nearest(number: Spelled) -> float | None:
    return value if math.isfinite(value := float(number.text)) else None


loads = json.JSONDecoder(parse_float=_float, parse_int=_int, parse_constant=Spelled).decode
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_nearest).encode


def encode(text: str) -> bytes:
    """Half of a surrogate pair becomes the escape that JSON has for it."""
    return text.encode(errors="backslashreplace")


def line(message: object) -> bytes:
    """For a client, which needs values rather than spellings."""
    return encode(_compact(message)) + b"\n"


def dumps(value: Any, indent: str, newline: str) -> str:
    """In the layout of `json.dumps`, which has no way to write a number's own text."""
    parts: list[str] = []
    _write(value, newline, indent, parts)
    return "".join(parts)


def _write(value: Any, margin: str, indent: str, parts: list[str]) -> None:
    inner = margin + indent
    if isinstance(value, Spelled):
        parts.append(value.text)
    elif not value or not isinstance(value, dict | list):
        parts.append(_compact(value))
    elif isinstance(value, dict):
        for index, (key, item) in enumerate(value.items()):
            parts.append(f"{',' if index else '{'}{inner}{encode_basestring(key)}: ")
            _write(item, inner, indent, parts)
        parts.append(margin + "}")
    elif set(map(type, value)) == {str}:
        parts += "[", inner, f",{inner}".join(map(encode_basestring, value)), margin, "]"
    else:
        for index, item in enumerate(value):
            parts.append(("," if index else "[") + inner)
            _write(item, inner, indent, parts)
        parts.append(margin + "]")


def is_deeper_than(value: Any, depth: int) -> bool:
    level = [value]
    while level and depth:
        values = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in values for item in items if isinstance(item, dict | list)]
        depth -= 1
    return bool(level)
