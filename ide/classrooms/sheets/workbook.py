"""Reads an .xlsx file within bounds."""

import io
import re
import zipfile
from typing import Any

from ide.classrooms.sheets import headers, patching
from ide.classrooms.sheets.table import (
    MAX_CELLS,
    MAX_COLUMNS,
    Edits,
    Rows,
    Table,
    check_size,
    tidy,
    too_large,
)
from sandboxes.errors import Invalid

_MAX_UNPACKED = 40 * 1024 * 1024
_MAX_PARTS = 1_000
_MAX_SHEETS = 30
# openpyxl's time and memory go by elements, and those outside sheets cost it the most.
_MAX_TAGS = 1_000_000
_MAX_OTHER_TAGS = 200_000
_EXCEL_ROWS = 1_048_576
_SAVE_AS = "Open it in your spreadsheet program and save it as .xlsx or CSV."


class Workbook(Table):
    def __init__(self, content: bytes) -> None:
        try:
            self._parts = _unpack(content)
            sheets = _sheets(self._parts)
        except Invalid:
            raise
        except Exception as error:  # zipfile, expat and openpyxl have no common error.
            detail = f"This workbook is damaged or incomplete. {_SAVE_AS}"
            raise Invalid("damaged_file", detail) from error
        people = [sheet for sheet in sheets if _lists_people(sheet[2])]
        filled = [sheet for sheet in sheets if sheet[2]]
        _, self._path, rows = (people or filled or [("", "", [])])[0]
        super().__init__(rows, [title for title, _, _ in people[1:]])

    def edited(self, edits: Edits, insert_at: int | None, top: int) -> bytes:
        parts = patching.edited(self._parts, self._path, edits, insert_at)
        return _pack(parts, zipfile.ZIP_DEFLATED).getvalue()


def _lists_people(rows: Rows) -> bool:
    addresses = (headers.is_address(value) for row in rows[:30] for value in row)
    return headers.find(rows)[0] is not None or sum(addresses) > 1


def _unpack(content: bytes) -> dict[str, bytes]:
    if content.count(b"PK\x01\x02") > _MAX_PARTS:
        raise too_large(f"more than {_MAX_PARTS:,} parts")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        _refuse_other_kinds(archive.namelist())
        if sum(member.file_size for member in members) > _MAX_UNPACKED:
            raise too_large(f"more than {_MAX_UNPACKED >> 20} MB in it when unpacked")
        parts = {}
        for member in members:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("Only these two are unpacked a bounded piece at a time.")
            with archive.open(member) as part:
                # With no size, zipfile inflates all there is before it cuts to the declared one.
                parts[member.filename] = part.read(member.file_size + 1)
    tags = {name: part.count(b"<") for name, part in parts.items() if "/media/" not in name}
    other = sum(count for name, count in tags.items() if "/worksheets/" not in name)
    if sum(tags.values()) > _MAX_TAGS or other > _MAX_OTHER_TAGS:
        raise too_large("too many cells or styles")
    return parts


def _refuse_other_kinds(names: list[str]) -> None:
    if "xl/workbook.bin" in names:
        detail = f"This is a binary Excel workbook (.xlsb). {_SAVE_AS}"
    elif "content.xml" in names:
        detail = f"This is an OpenDocument file (.ods or .odt). {_SAVE_AS}"
    elif any(name.endswith(".iwa") for name in names):
        detail = "This is a Numbers or Pages file. Export it from there as Excel or CSV."
    elif "word/document.xml" in names:
        detail = "This is a Word document. Copy the list in it and paste it as text."
    elif "[Content_Types].xml" not in names or not any(name.startswith("xl/") for name in names):
        detail = "This is a zip archive, not a sheet. Unpack it and choose the CSV or .xlsx file."
    else:
        return
    raise Invalid("unsupported_file", detail)


def _pack(parts: dict[str, bytes], compression: int) -> io.BytesIO:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", compression) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return packed


def _sheets(parts: dict[str, bytes]) -> list[tuple[str, str, Rows]]:
    """The title, part and rows of each visible sheet, the one that was open first."""
    import openpyxl  # A fifth of a second and 15 MB that most web processes never need.

    # Each is parsed on loading, and any number of them may name one large part.
    if any(len(re.findall(rb"[<:]sheet\s", part)) > _MAX_SHEETS for part in parts.values()):
        raise too_large(f"more than {_MAX_SHEETS} sheets")
    packed = _pack(parts, zipfile.ZIP_STORED)
    book = openpyxl.load_workbook(packed, read_only=True, data_only=True, keep_links=False)
    visible: list[Any] = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    visible.sort(key=lambda sheet: sheet is not book.active)
    found: dict[str, tuple[str, str, Rows]] = {}
    budget = [4 * MAX_CELLS]
    for sheet in visible:
        if (path := sheet._worksheet_path) not in found:
            found[path] = (tidy(sheet.title), path, _rows(sheet, budget))
    return list(found.values())


def _rows(sheet: Any, budget: list[int]) -> Rows:
    sheet.reset_dimensions()  # Some programs write wrong ones.
    rows: Rows = []
    for index, cells in enumerate(sheet.iter_rows()):
        budget[0] -= len(cells) + 1
        if budget[0] < 0 or index > _EXCEL_ROWS:
            raise too_large("too many cells")
        if not cells:
            continue
        row = [_text(cell) for cell in cells[: MAX_COLUMNS + 1]]
        while row and not row[-1]:
            row.pop()
        if row:
            check_size(index + 1, len(row), 0)
            budget[0] -= sum(map(len, row)) // 8  # One long string can be shared by every cell.
            rows += [[] for _ in range(index - len(rows))]
            rows.append(row)
    return rows


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if type(value) in (int, float) and abs(value) < 1e15 and value == int(value):
        # An id that is stored as a number has its leading zeros in its format.
        shown = cell.number_format or ""
        return str(int(value)).zfill(len(shown) if re.fullmatch("0{1,30}", shown) else 0)
    return tidy(str(value)[:2000])
