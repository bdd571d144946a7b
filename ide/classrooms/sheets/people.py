"""Who each row of a table is about, or why it is about nobody."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from ide.classrooms.sheets import headers
from ide.classrooms.sheets.layouts import Columns, Layout
from ide.classrooms.sheets.table import cell

MAX_LENGTH = 150
TITLE = "This seems to be a title or a header."
_NOTHING = {"-", "--", "\u2013", "\u2014", "?", "n/a", "#n/a", "none", "(none)", "tbd"}
_SUFFIX = re.compile(r"(jr|sr|ii|iii|iv)\.?", re.IGNORECASE)
_LABELS = {"pointspossible", "total", "totals", "average", "classaverage", "overallaverage"}
_TITLE = re.compile(
    r"\b(class|roster|students|course|period|group|section|lab|semester|klasse|classe|clase)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Student:
    """What the file does not give is an empty string."""

    name: str
    username: str
    email: str
    student_id: str
    row: int


@dataclass(frozen=True)
class Skipped:
    row: int
    reason: str


def each(layout: Layout, columns: Columns) -> Iterator[Student | Skipped]:
    for position, (number, row) in enumerate(layout.body):
        student = _student(layout, columns, number, row)
        reason = _not_a_student(layout, columns, position, student)
        yield Skipped(number, reason) if reason else student


def _student(layout: Layout, columns: Columns, number: int, row: list[str]) -> Student:
    def value(field: str) -> str:
        text = unicodedata.normalize("NFC", cell(row, columns[field])[:1000])
        return "" if text.casefold() in _NOTHING else text

    name = " ".join(filter(None, (value("first_name"), value("last_name"))))
    if columns["first_name"] is None or columns["last_name"] is None or not name:
        name = natural(value("name")) or name
    email = value("email")
    # One cell may hold both, in whichever of the two columns.
    for text in (email, name):
        before, bracket, inside = text.rpartition("<")
        if bracket and "@" in inside and inside.endswith(">"):
            email = inside[:-1] if text is email or not email else email
            name = natural(before.strip('" ')) if text is name or not name else name
    if headers.is_address(name):
        name, email = "", email or name
    return Student(
        name=name,
        username=value("username").removeprefix("#").lower(),
        email=email.lower().removeprefix("mailto:").strip("<>;, "),
        student_id=_student_id(value("student_id")),
        row=number,
    )


def _student_id(text: str) -> str:
    # Brightspace's mark, and the apostrophe that keeps Excel from making a number of it.
    text = text.lstrip("#'")
    return text.removesuffix(".0") if re.fullmatch(r"\d+\.0", text) else text


def natural(name: str) -> str:
    """Turns "Last, First" round."""
    parts = [part.strip() for part in name.split(",") if part.strip()]
    suffixes = [part for part in parts[1:] if _SUFFIX.fullmatch(part)]
    parts = [part for part in parts if part not in suffixes]
    return " ".join([*reversed(parts), *suffixes]) if len(parts) <= 2 else name


def _not_a_student(layout: Layout, columns: Columns, position: int, who: Student) -> str | None:
    row = layout.body[position][1]
    name = headers.key(who.name)
    has_account = bool(who.username or who.email or who.student_id)
    words = who.name.split()
    is_header = layout.top is None and all(map(headers.meaning, words))
    if not has_account and len(words) > 1 and (is_header or _TITLE.search(who.name)):
        return TITLE
    if layout.kind == "google-classroom" and position < 2 and not headers.is_address(who.email):
        return "This row holds the assignments' dates or points."
    if not has_account and name in _LABELS:
        return "This row holds points, not a student."
    if not has_account and not name:
        return "This row has no name, username, email address or student id."
    used = [index for index in columns.values() if index is not None]
    if layout.top is not None and all(
        cell(row, index).casefold() == cell(layout.headers, index).casefold() for index in used
    ):
        return "This row repeats the header."
    if layout.kind == "canvas":
        if name in ("teststudent", "studenttest") and not who.student_id:
            return "This is Canvas's test student."
        keys = map(headers.key, layout.headers) if not has_account and position < 3 else ()
        if any(key == "id" and not cell(row, index) for index, key in enumerate(keys)):
            return "This row holds points, not a student."
    if who.username.endswith("_previewuser") or "_previewuser" in who.name.lower():
        return "This is Blackboard's preview account."
    is_shifted = (who.email and "@" not in who.email) or who.student_id.isalpha()
    if is_shifted and any(row[len(layout.headers) :]):
        return "This row has more cells than the header. Put a name with a comma in quotes."
    return None


def fault(who: Student) -> str | None:
    """Why no account could be made from it."""
    for what, value in (("name", who.name), ("username", who.username), ("id", who.student_id)):
        if len(value) > MAX_LENGTH:
            return f"The {what} is longer than {MAX_LENGTH} characters."
    if who.email and not headers.is_address(who.email):
        return f'"{who.email[:60]}" is not an email address. Correct or remove it.'
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", who.student_id, re.IGNORECASE):
        return (
            f'A spreadsheet has rounded the student id to "{who.student_id}". '
            "Use the file as it was downloaded."
        )
    if not (who.name or who.username or who.email):
        return "This row has a student id, but no name, username or email address."
    if who.name.startswith('"') and who.name.count('"') % 2:
        return "A quotation mark in this row is never closed."
    is_alone = not (who.username or who.email or who.student_id)
    is_odd = is_alone and re.search(r"^[#=]|^//|:|(?<!\w)\d|^\W+$", who.name)
    # "Student 1" is a name that teachers do give.
    if "@" in who.name or (is_odd and not re.fullmatch(r"[^\W\d]+ \d{1,3}", who.name)):
        return f'"{who.name[:60]}" does not look like a name.'
    return None
