"""Writes grades: into one column of the teacher's own gradebook, or as a new CSV file."""

import io
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ide.classrooms.sheets import headers, layouts, people
from ide.classrooms.sheets.delimited import Delimited, number
from ide.classrooms.sheets.layouts import Columns, Layout
from ide.classrooms.sheets.opening import open_table
from ide.classrooms.sheets.people import Student
from ide.classrooms.sheets.table import Edits, cell, tidy
from ide.classrooms.sheets.workbook import Workbook
from sandboxes.errors import Invalid

_END_OF_LINE = "endoflineindicator"
_NOT_GRADES = {
    *("section", "sections", "group", "groups", "institution", "department", "integrationid"),
    *("rootaccount", "lastaccess", "availability", "childcourseid", "suspended", "notes"),
    *("lastdownloadedfromthiscourse", "gruppen", "abteilung", "groupes", "departement", "grupos"),
    *("institucion", "departamento", _END_OF_LINE),
}
_COMPUTED = re.compile(r"(course|category) total\b|(weighted )?total \[|.*\(feedback\)$")
_CANVAS_TOTAL = re.compile(r"(current|final|override) (score|points|grade|status)$")
# How Canvas, Blackboard, Moodle and Brightspace mark an assignment's column.
_ITEM = re.compile(r"^assignment: | ?\((\d+|real)\)$| \[total pts.*| points grade( <.*)?$")
# Excused, and not assigned: a score there would count against the student.
_EXEMPT = ("ex", "excused", "exempt", "n/a")
_FORMULA = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


@dataclass(frozen=True)
class Mark:
    name: str
    username: str
    email: str
    student_id: str
    score: float | None


@dataclass(frozen=True)
class Filled:
    content: bytes
    filled: int
    unmatched: list[str]
    """Those who have no row that is surely theirs, and those whom the file excuses."""


def columns(content: bytes) -> list[tuple[int, str]]:
    """The index and header of each column that could take a grade."""
    _, layout, identity = _open(content)
    return _gradable(layout, identity)


def fill(content: bytes, column: int | str, marks: Sequence[Mark]) -> Filled:
    """A str names a column to add. If the file has it already, that one is filled."""
    table, layout, identity = _open(content)
    assert layout.top is not None
    gradable = dict(_gradable(layout, identity))
    edits: Edits = {}
    insert_at = None
    if isinstance(column, str):
        header = _new_header(column, layout, identity)
        # "Loops (2)" may be the whole of an assignment's name.
        titles = {_plain(column), _plain(header)}
        same = [index for index, old in gradable.items() if titles & {_plain(old), _title(old)}]
        if len(same) > 1:
            detail = f'The file has {len(same)} columns called "{header}". Choose one of them.'
            raise Invalid("invalid_column", detail)
        if same:
            column = same[0]
        else:
            column = insert_at = _make_room(table, layout, edits)
            edits[layout.top, column] = header
    elif column not in gradable:
        shown = cell(layout.headers, column)[:60] if column >= 0 else ""
        what = f'The column "{shown}" cannot take grades' if shown else "There is no such column"
        raise Invalid("invalid_column", f"{what}. Choose another, or add a new one.")
    students = [who for who in people.each(layout, identity) if isinstance(who, Student)]
    filled, unmatched = 0, []
    for mark, rows in zip(marks, _match(students, marks), strict=True):
        name = mark.name or mark.username or mark.email or mark.student_id
        if not rows:
            unmatched.append(name)
        elif mark.score is None or not math.isfinite(mark.score):
            continue
        elif any(cell(table.rows[row - 1], column).casefold() in _EXEMPT for row in rows):
            unmatched.append(f"{name} (excused)")
        else:
            edits |= {(row - 1, column): mark.score for row in rows}
            filled += 1
    changed = table.edited(edits, insert_at, layout.top) if edits else content
    return Filled(changed, filled, unmatched)


def to_csv(rows: Iterable[Sequence[str | float | None]]) -> bytes:
    """UTF-8 with the mark that Excel needs to know it."""
    text = io.StringIO()
    for row in rows:
        text.write(",".join(map(_csv_cell, row)) + "\r\n")
    return text.getvalue().encode("utf-8-sig", "replace")


def _csv_cell(value: str | float | None) -> str:
    if not isinstance(value, str):
        return number(value) if value is not None and math.isfinite(value) else ""
    # Where Excel splits at semicolons, one inside the text starts a cell.
    text = re.sub(r"(?<=[;\t\r\n])(?=[ \"]{0,20}[=+@-])", "'", _inert(value.replace("\0", "")))
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def _inert(text: str) -> str:
    is_formula = tidy(text[:1000]).startswith(_FORMULA) or text.lstrip().startswith(_FORMULA)
    return "'" + text if is_formula or text.startswith(("\t", "\r")) else text


def _open(content: bytes) -> tuple[Delimited | Workbook, Layout, Columns]:
    table = open_table(content)
    layout = layouts.find(table)
    if layout.top is None:
        detail = (
            "This file has no row of headers such as Name or Email. "
            "Download the gradebook from your learning system, or add that row."
        )
        raise Invalid("no_header", detail)
    return table, layout, layouts.guess(layout)


def _gradable(layout: Layout, identity: Columns) -> list[tuple[int, str]]:
    found = []
    for index, header in enumerate(layout.headers):
        is_identity = index in identity.values() or headers.meaning(header)
        if not header or is_identity or headers.key(header) in _NOT_GRADES:
            continue
        plain = _plain(header)
        values = [value for _, row in layout.body[:100] if (value := cell(row, index).casefold())]
        is_total = layout.kind == "canvas" and _CANVAS_TOTAL.search(plain)
        if is_total or "(read only)" in values or _COMPUTED.match(plain):
            continue
        is_prose = bool(values) and all(len(value) > 9 and value[0].isalpha() for value in values)
        # Elsewhere a column may be the teacher's own, with no mark in its header.
        if _ITEM.search(plain) or (layout.kind != "brightspace" and not is_prose):
            found.append((index, header))
    return found


def _plain(header: str) -> str:
    return unicodedata.normalize("NFKC", header[:500]).casefold()


def _title(header: str) -> str:
    """Without what a system adds to an assignment's name."""
    return _ITEM.sub("", _plain(header))


def _new_header(name: str, layout: Layout, identity: Columns) -> str:
    name = _inert(tidy(name))
    if not 0 < len(name) <= 255:
        raise Invalid("invalid_column", "Give the new column a name of 1 to 255 characters.")
    if headers.meaning(name):
        detail = f'"{name}" would be taken for a column that says who a student is. Use another.'
        raise Invalid("invalid_column", detail)
    if layout.kind == "brightspace" and " points grade" not in name.casefold():
        return f"{name} Points Grade"
    return name


def _make_room(table: Delimited | Workbook, layout: Layout, edits: Edits) -> int:
    """Where a new column goes: last, but before Brightspace's end-of-line mark."""
    assert layout.top is not None
    keys = [headers.key(header) for header in layout.headers]
    width = max(len(row) for row in table.rows[layout.top :])
    if _END_OF_LINE not in keys:
        return width
    last = keys.index(_END_OF_LINE)
    if isinstance(table, Workbook):
        if last != width - 1:
            return width
        for index in range(layout.top, len(table.rows)):
            if mark := cell(table.rows[index], last):
                edits[index, last], edits[index, width] = "", mark
    return last


def _match(students: list[Student], marks: Sequence[Mark]) -> list[list[int]]:
    """Each mark's rows: one, none, or those that list the same account again."""
    index: dict[tuple[str, str], list[Student]] = defaultdict(list)
    for student in students:
        for key in _keys(student).items():
            index[key].append(student)
    claims = [_claim(_keys(mark), index) for mark in marks]
    # A row goes to the mark with the surest claim, and to neither of two that are as sure.
    surest: dict[int, int] = {}
    for rank, rows in claims:
        surest |= {row: min(rank, surest.get(row, rank)) for row in rows}
    counts = Counter(row for rank, rows in claims for row in rows if surest[row] == rank)
    return [
        rows if all(surest[row] == rank and counts[row] == 1 for row in rows) else []
        for rank, rows in claims
    ]


def _claim(
    own: dict[str, str], index: dict[tuple[str, str], list[Student]]
) -> tuple[int, list[int]]:
    for rank, kind in enumerate(("id", "email", "username", "digits", "name")):
        found = index.get((kind, own.get(kind, "")), [])
        if not found or len(found) > 20:
            continue
        theirs = [_keys(student) for student in found]
        if kind in ("username", "name"):
            # The username may be this server's own, so it is the only one that may differ.
            fits = [
                (student, other)
                for student, other in zip(found, theirs, strict=True)
                if all(own[k] == other[k] for k in ("digits", "email") if k in own and k in other)
            ]
            if kind == "name" and len(found) > 1:
                continue
            found, theirs = [student for student, _ in fits], [other for _, other in fits]
        if found and all(other == theirs[0] for other in theirs):
            return rank, [student.row for student in found]
    return 0, []


def _keys(who: Student | Mark) -> dict[str, str]:
    student_id = who.student_id.strip().removeprefix("#").casefold()
    name = unicodedata.normalize("NFC", people.natural(tidy(who.name)))
    username = who.username.strip().casefold()
    keys = {
        "id": student_id,
        # Canvas and Blackboard export no address, but the login often is one.
        "email": who.email.strip().casefold() or (username if "@" in username else ""),
        "username": username,
        # A gradebook that has been through Excel has lost its leading zeros.
        "digits": student_id.lstrip("0"),
        "name": name.casefold(),
    }
    return {kind: value for kind, value in keys.items() if value}
