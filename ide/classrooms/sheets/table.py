"""What every kind of sheet is read into, and how much of it there may be."""

from dataclasses import dataclass, field
from itertools import chain

from sandboxes.errors import Invalid

MAX_BYTES = 10 * 1024 * 1024
MAX_ROWS = 20_000
MAX_COLUMNS = 2_000
MAX_CELLS = 1_000_000
SAVE_AS = "Open it in your spreadsheet program and save it as .xlsx or CSV."

Rows = list[list[str]]
Edits = dict[tuple[int, int], str | float]
"""New values by row and column, both from 0."""


@dataclass
class Table:
    rows: Rows
    """Blank rows too, so that row 0 is the row 1 that a spreadsheet shows."""
    unread: list[str] = field(default_factory=list)
    """The names of a workbook's other sheets that seem to list people."""


def cell(row: list[str], column: int | None) -> str:
    return row[column] if column is not None and column < len(row) else ""


def too_large(what: str) -> Invalid:
    detail = f"This file has {what}. Keep only one class and the columns that you need."
    return Invalid("file_too_large", detail)


def check_size(rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (cells, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise too_large(f"more than {limit:,} {what}")


def tidy(value: str) -> str:
    """Without the spaces and invisible marks that pasting leaves."""
    if not value.isascii() or not value.isprintable():
        value = value.translate(_INVISIBLE)
    return " ".join(value.split())


_INVISIBLE = dict.fromkeys(
    chain(
        (0x7F, 0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF, 0xFFFE, 0xFFFF),
        *(range(9), range(14, 28), range(0x202A, 0x202F), range(0x2066, 0x206A)),
        range(0xD800, 0xE000),
    )
)
