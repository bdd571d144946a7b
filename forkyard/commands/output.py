"""What the commands print."""

import json
import os
import select
from collections.abc import Sequence
from typing import Any


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:  # Another program left it non-blocking.
            select.select([], [descriptor], [])


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2), flush=True)


def printable(text: str) -> str:
    """Names and errors can come from a sandbox, which must not get to steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
