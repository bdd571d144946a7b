"""Changes cells in an .xlsx file's XML and leaves the rest of it alone.

Saving with openpyxl would drop charts, pictures and the stored result of every formula.
"""

import re
from collections import defaultdict
from xml.sax.saxutils import escape

from ide.classrooms.sheets.delimited import number
from ide.classrooms.sheets.table import Edits
from sandboxes.errors import Invalid

_TAG = re.compile(rb"<(/?)((?:\w{1,30}:)?)(row|c|f|dimension|sheetData)(\s[^<>]*+|/?)>")
_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Z]{0,3})(\d{1,7})["']""")
_STYLE = re.compile(rb"""\ss=["']\d+["']""")
_CALCULATION = re.compile(rb"<((?:\w{1,30}:)?calcPr)\b([^<>]*+)>")

# Where a cell starts and ends, its start tag's attributes, and whether it has a formula.
_Cell = tuple[int, int, bytes, bool]


def edited(
    parts: dict[str, bytes], path: str, edits: Edits, insert_at: int | None
) -> dict[str, bytes]:
    from openpyxl.utils import column_index_from_string

    by_row: dict[int, dict[int, str | float]] = defaultdict(dict)
    for (row, column), value in edits.items():
        by_row[row][column] = value
    xml = parts[path]
    changes: list[tuple[int, int, bytes]] = []
    cells: dict[int, _Cell] = {}
    row = column = -1
    for tag in _TAG.finditer(xml):
        closes, prefix, name, attributes = tag.groups()
        reference = _REFERENCE.search(attributes)
        if name == b"dimension":
            if insert_at is not None:  # It is optional, and would now be too narrow.
                changes.append((*tag.span(), b""))
        elif name == b"sheetData" and closes:
            break
        elif name == b"row" and not closes:
            row, column, cells = int(reference[2]) - 1 if reference else row + 1, -1, {}
        elif name == b"row":
            changes += _in_row(row, cells, by_row.pop(row, {}), insert_at, tag.start(), prefix)
        elif name == b"c" and not closes:
            letters = reference[1].decode() if reference else ""
            column = column_index_from_string(letters) - 1 if letters else column + 1
            cells[column] = (*tag.span(), attributes, False)
        elif column in cells:
            start, _, attributes, has_formula = cells[column]
            cells[column] = (start, tag.end(), attributes, has_formula or name == b"f")
    if by_row:
        detail = "This workbook is written in an unusual way. Save it as CSV and use that."
        raise Invalid("unsupported_file", detail)
    pieces, at = [], 0
    for start, end, new in sorted(changes, key=lambda change: change[:2]):
        pieces += [xml[at:start], new]
        at = end
    result = {**parts, path: b"".join([*pieces, xml[at:]])}
    if book := parts.get("xl/workbook.xml"):
        result["xl/workbook.xml"] = _CALCULATION.sub(_on_load, book)
    return result


def _on_load(tag: re.Match[bytes]) -> bytes:
    """So that totals take in the new grades."""
    attributes = re.sub(rb"""\sfullCalcOnLoad=["']\w*["']""", b"", tag[2])
    return b'<%s fullCalcOnLoad="1"%s>' % (tag[1], attributes)


def _in_row(
    row: int,
    cells: dict[int, _Cell],
    values: dict[int, str | float],
    insert_at: int | None,
    row_end: int,
    prefix: bytes,
) -> list[tuple[int, int, bytes]]:
    from openpyxl.utils import get_column_letter

    changes = []
    for column, value in sorted(values.items()):
        place = f"{get_column_letter(column + 1)}{row + 1}"
        later = min((cell[0] for index, cell in cells.items() if index > column), default=row_end)
        start, end, attributes, has_formula = cells.get(column, (later, later, b"", False))
        if has_formula:
            detail = f"Cell {place} has a formula. Choose another column, or add a new one."
            raise Invalid("formula_column", detail)
        style = found[0].decode() if (found := _STYLE.search(attributes)) else ""
        p = prefix.decode()
        if isinstance(value, str):
            inner = f' t="inlineStr"><{p}is><{p}t>{escape(value)}</{p}t></{p}is>'
        else:
            inner = f"><{p}v>{number(value)}</{p}v>"
        changes.append((start, end, f'<{p}c r="{place}"{style}{inner}</{p}c>'.encode()))
    return changes
