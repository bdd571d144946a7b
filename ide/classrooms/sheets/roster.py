"""Reads the students from a learning system's export, a workbook or a typed list."""

from collections.abc import Mapping
from dataclasses import dataclass

from ide.classrooms.sheets import headers, layouts, lists, people
from ide.classrooms.sheets.charsets import Decoded
from ide.classrooms.sheets.delimited import Delimited
from ide.classrooms.sheets.headers import FIELDS
from ide.classrooms.sheets.layouts import Columns, Layout
from ide.classrooms.sheets.opening import open_table
from ide.classrooms.sheets.people import Skipped, Student
from ide.classrooms.sheets.table import Table, cell
from sandboxes.errors import Invalid

__all__ = ["Roster", "Skipped", "Student", "describe", "read"]

_SAMPLE_ROWS = 5
_SHOWN = 100


@dataclass(frozen=True)
class Roster:
    students: list[Student]
    skipped: list[Skipped]
    headers: list[str]
    columns: dict[str, int | None]
    sample: list[list[str]]
    layout: str
    """canvas, moodle, blackboard, brightspace, google-classroom, table or list."""


def read(content: bytes, columns: Mapping[str, int | None] | None = None) -> Roster:
    """`columns` replaces the guess whole: a field that it leaves out is not read."""
    table = _open(content)
    layout = layouts.find(table)
    chosen = layouts.guess(layout) if columns is None else _checked(columns, layout)
    students: list[Student] = []
    skipped = [Skipped(number, people.TITLE) for number in layout.titles]
    seen: dict[tuple[str, str], Student] = {}
    for found in people.each(layout, chosen):
        if isinstance(found, Skipped):
            skipped.append(found)
        elif reason := people.fault(found) or _repeated(found, seen):
            skipped.append(Skipped(found.row, reason))
        else:
            students.append(found)
    if not students:
        why = "It has only a header."
        if layout.body:
            why = f"Row {skipped[-1].row}: {skipped[-1].reason}"
        raise Invalid("no_students", f"No student was found in this file. {why}")
    for title in table.unread:
        reason = f'The sheet "{title}" was not read. To import it, save the file with it open.'
        skipped.append(Skipped(0, reason))
    names, sample = _preview(layout)
    return Roster(students, skipped, names, chosen, sample, layout.kind)


def describe(content: bytes) -> tuple[list[str], list[list[str]]]:
    """The headers and first rows, to which the indexes in `read`'s `columns` refer."""
    return _preview(layouts.find(_open(content)))


def _open(content: bytes) -> Table:
    """A list or a CSV file that was pasted into a spreadsheet has each line in one cell."""
    table = open_table(content)
    if any(any(row[1:]) for row in table.rows):
        return table
    lines = [cell(row, 0) for row in table.rows]
    if isinstance(table, Delimited) and table.text.count('"') < 2 * sum(map(bool, lines)):
        return table
    pasted = Delimited(Decoded("\n".join(lines), "utf-8"))
    pasted.unread = table.unread
    is_list = len(lines) > 1 and any(map(lists.is_entry, lines))
    return pasted if is_list or headers.find(pasted.rows)[1] > 1 else table


def _preview(layout: Layout) -> tuple[list[str], list[list[str]]]:
    indexes = range(len(layout.headers))
    names = [layout.headers[index][:_SHOWN] or f"Column {index + 1}" for index in indexes]
    rows = [row for _, row in layout.body[:_SAMPLE_ROWS]]
    return names, [[cell(row, index)[:_SHOWN] for index in indexes] for row in rows]


def _checked(columns: Mapping[str, int | None], layout: Layout) -> Columns:
    width = len(layout.headers)
    for field, index in columns.items():
        if field not in FIELDS:
            detail = f"{field[:40]!r} is not a field. The fields are {', '.join(FIELDS)}."
            raise Invalid("invalid_columns", detail)
        if index is not None and not 0 <= index < width:
            detail = f"The file has {width} columns, and the one chosen for {field} is not one."
            raise Invalid("invalid_columns", detail)
    if all(index is None for field, index in columns.items() if field != "student_id"):
        raise Invalid("invalid_columns", "Choose a column of names, usernames or email addresses.")
    return {field: columns.get(field) for field in FIELDS}


def _repeated(who: Student, seen: dict[tuple[str, str], Student]) -> str | None:
    """Notes a student who is new."""
    own = {"email address": who.email, "username": who.username, "student id": who.student_id}
    keys = [(what, value.casefold()) for what, value in own.items() if value]
    name = ("name", who.name.casefold())
    # Two students may share a name, so long as something tells them apart.
    for key in keys or [name]:
        if first := seen.get(key):
            advice = "" if keys else " If they are two students, add an initial or an address."
            return f"This repeats the {key[0]} in row {first.row}.{advice}"
    for key in (*keys, name):
        seen.setdefault(key, who)
    return None
