"""Reads an .xlsx file within bounds."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from defusedxml.ElementTree import iterparse

from ide.classrooms.sheets import headers, patching
from ide.classrooms.sheets.table import (
    MAX_CELLS,
    SAVE_AS,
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
# openpyxl's time and memory go by elements, and those outside sheets cost it the most.
_MAX_TAGS = 1_000_000
_MAX_OTHER_TAGS = 200_000
# What an XML parser repeats for each element. Entities are refused by openpyxl, through defusedxml.
_MULTIPLIED = re.compile(rb"""<!ATTLIST|\sxmlns[^\s=]*+\s*+=\s*+("[^"]{300}|'[^']{300})""")


class Workbook(Table):
    def __init__(self, content: bytes) -> None:
        try:
            self._parts = _unpack(content)
            sheets = _sheets(self._parts)
        except Invalid:
            raise
        except Exception as error:  # zipfile, expat and openpyxl have no common error.
            detail = f"This workbook is damaged or incomplete. {SAVE_AS}"
            raise Invalid("damaged_file", detail) from error
        people = [sheet for sheet in sheets if _lists_people(sheet[2])]
        filled = [sheet for sheet in sheets if sheet[2]]
        _, self._path, rows = (people or filled or [("", "", [])])[0]
        super().__init__(rows, [title for title, _, _ in people[1:]])

    def edited(self, edits: Edits, insert_at: int | None, top: int) -> bytes:
        parts = patching.edited(self._parts, self._path, edits, insert_at)
        return _pack(parts, zipfile.ZIP_DEFLATED).getvalue()


class _Xml(io.BytesIO):
    """Read in large pieces, because expat starts a long tag again with each piece."""

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(1024 * 1024)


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
    tags = {name: part.count(b"<") for name, part in parts.items()}
    other = sum(count for name, count in tags.items() if "/worksheets/" not in name)
    if sum(tags.values()) > _MAX_TAGS or other > _MAX_OTHER_TAGS:
        raise too_large("too many cells or styles")
    if any(_MULTIPLIED.search(part.replace(b"\0", b"")) for part in parts.values()):
        raise ValueError("No spreadsheet program writes such XML.")
    return parts


def _refuse_other_kinds(names: list[str]) -> None:
    if "xl/workbook.bin" in names:
        detail = f"This is a binary Excel workbook (.xlsb). {SAVE_AS}"
    elif "content.xml" in names:
        detail = f"This is an OpenDocument file (.ods or .odt). {SAVE_AS}"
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
    # A fifth of a second and 15 MB that most web processes never need.
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.reader.strings import read_string_table
    from openpyxl.styles.stylesheet import apply_stylesheet
    from openpyxl.xml.constants import SHARED_STRINGS

    packed = _pack(parts, zipfile.ZIP_STORED)
    # Not load_workbook, which parses a part again for each sheet or chart that names it.
    reader: Any = ExcelReader(packed, keep_links=False)
    reader.read_manifest()
    if (strings := reader.package.find(SHARED_STRINGS)) is not None:
        reader.shared_strings = read_string_table(_Xml(parts[strings.PartName[1:]]))
    reader.read_workbook()
    apply_stylesheet(reader.archive, reader.wb)
    listed = list(reader.parser.find_sheets())
    active = reader.wb._active_sheet_index or 0
    found: dict[str, tuple[str, str, Rows]] = {}
    room = 2 * MAX_CELLS
    for sheet, link in listed[active : active + 1] + listed:
        is_shown = sheet.state == "visible" and link.Type.endswith("/worksheet")
        if not is_shown or link.target in found:
            continue
        rows: Rows = []
        for number, column, text in _cells(reader, parts[link.target]):
            check_size(number, column)
            rows += [[] for _ in range(number - len(rows))]
            row = rows[number - 1]
            # One long string can be shared by every cell.
            room -= max(0, column - len(row)) + len(text) // 16
            if room < 0:
                raise too_large("too many cells")
            row += [""] * (column - len(row))
            row[column - 1] = text
        found[link.target] = (tidy(sheet.name), link.target, rows)
    return list(found.values())


def _cells(reader: Any, xml: bytes) -> Iterator[tuple[int, int, str]]:
    """The row and column, from 1, and the text of each cell that has any."""
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import DATA_TAG, ROW_TAG, WorkSheetParser

    book = reader.wb
    sheet = book.create_sheet("read")
    parser: Any = WorkSheetParser(
        io.BytesIO(), reader.shared_strings, True, book.epoch, book._date_formats
    )
    # Rows only: the parser's own loop also takes apart every range of every rule, without bound.
    for _, element in iterparse(_Xml(xml)):
        if element.tag == DATA_TAG:
            break
        if element.tag == ROW_TAG:
            number, cells = parser.parse_row(element)
            element.clear()
            for cell in cells:
                if cell["value"] is not None and (text := _text(ReadOnlyCell(sheet, **cell))):
                    yield number, cell["column"], text


def _text(cell: Any) -> str:
    value = cell.value
    if type(value) in (int, float) and abs(value) < 1e15 and value == int(value):
        # An id that is stored as a number has its leading zeros in its format.
        shown = cell.number_format or ""
        return str(int(value)).zfill(len(shown) if re.fullmatch("0{1,30}", shown) else 0)
    return tidy(str(value)[:2000])
