"""A notebook's JSON, read and written so that what nobody changed stays as it was."""

import json
import re
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

# Parsed, each value takes some tens of bytes.
_MAX_VALUES = 1_000_000
_MAX_CELLS = 5_000


@dataclass(frozen=True, slots=True)
class _Number:
    """As written: a float would turn 1.10 into 1.1, and 1e999 into what is not JSON."""

    text: str


def parse(content: bytes) -> Json | None:
    """None for what is not a notebook of format 4."""
    if sum(map(content.count, (b",", b"[", b"{"))) > _MAX_VALUES:
        return None
    try:
        notebook = json.loads(content, parse_float=_Number, parse_constant=_Number)
    except (ValueError, RecursionError):
        return None
    if not isinstance(notebook, dict) or notebook.get("nbformat") != 4:
        return None
    cells = notebook.get("cells")
    if not isinstance(cells, list) or len(cells) > _MAX_CELLS or not all(map(_is_cell, cells)):
        return None
    return notebook if isinstance(notebook.get("nbformat_minor", 0), int) else None


def _is_cell(cell: Any) -> bool:
    if not isinstance(cell, dict) or not isinstance(cell.get("cell_type"), str):
        return False
    text = cell.get("source", "")
    is_text = isinstance(text, str | list) and all(isinstance(line, str) for line in text)
    return is_text and isinstance(cell.get("id", ""), str)


def source(cell: Json) -> str:
    text = cell.get("source", "")
    return text if isinstance(text, str) else "".join(text)


def write(notebook: Json, like: bytes) -> bytes:
    """With the indentation and line ends of `like`."""
    found = re.match(rb"(?:\xef\xbb\xbf)?\s*\{(\r?\n)([ \t]{0,8})", like)
    line_end, indent = (found[1].decode(), found[2].decode()) if found else ("\n", " ")
    pieces: list[str] = []

    def add(value: Any, depth: int) -> None:
        if isinstance(value, _Number):
            pieces.append(value.text)
        elif value and isinstance(value, dict | list):
            is_object = isinstance(value, dict)
            # Indenting without end would let a small, deep notebook become a huge one.
            margin = line_end + indent * min(depth, 20)
            pieces.append("{" if is_object else "[")
            for index, item in enumerate(value):
                pieces.append(("," if index else "") + margin + indent)
                if is_object:
                    pieces.append(json.dumps(item, ensure_ascii=False) + ": ")
                add(value[item] if is_object else item, depth + 1)
            pieces.append(margin + ("}" if is_object else "]"))
        else:
            pieces.append(json.dumps(value, ensure_ascii=False))

    add(notebook, 0)
    # A lone surrogate goes back to being the escape that it was.
    return ("".join(pieces) + line_end).encode("utf-8", "backslashreplace")
