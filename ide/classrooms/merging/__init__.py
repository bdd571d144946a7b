"""Brings a teacher's fix into a student's copy of a file, and never at the cost of their work."""

from dataclasses import dataclass

from ide.classrooms.merging import documents, lines, notebooks
from ide.classrooms.merging.matching import Budget
from ide.classrooms.sheets import charsets

MAX_TEXT_BYTES = 8 * 1024 * 1024
MAX_LINES = 100_000
MAX_NOTEBOOK_BYTES = 32 * 1024 * 1024
_MAX_PLACES = 50
_WHOLE = "whole file"


@dataclass(frozen=True)
class Merged:
    content: bytes
    conflicts: list[str]
    """The places where the teacher's change was left out."""


def merge(path: str, base: bytes, student: bytes, teacher: bytes) -> Merged:
    if teacher in (base, student):
        return Merged(student, [])
    if student == base and not _is_notebook(path):
        return Merged(teacher, [])
    once = _notebook if _is_notebook(path) else _text
    try:
        merged = once(base, student, teacher)
        if merged is None and student == base:
            return Merged(teacher, [])
        # Among repeated lines a change can fit in more than one place, and a second push would
        # make it again. Such a merge is a guess, so it is not made.
        if merged and merged.content != student:
            again = once(base, merged.content, teacher)
            if merged.content != teacher and (not again or again.content != merged.content):
                merged = Merged(teacher, []) if student == base else None
    except RecursionError:
        merged = None
    if merged is None:
        return Merged(student, [_WHOLE])
    places = list(dict.fromkeys(merged.conflicts))
    if len(places) > _MAX_PLACES:
        places[_MAX_PLACES - 1 :] = [f"{len(places) - _MAX_PLACES + 1} more places"]
    return Merged(merged.content, places)


def readable(path: str, content: bytes) -> str | None:
    """The text to show in a diff, with plain line ends. None for a binary file."""
    if _is_notebook(path) and (notebook := _parse(content)):
        # Cells have no numbers here, or adding one would change every heading after it.
        text = "".join(
            f"# Cell ({cell['cell_type']})\n{documents.source(cell).rstrip()}\n"
            for cell in notebook["cells"]
        )
        text = text.replace("\0", "\ufffd").encode("utf-8", "replace").decode()
    elif decoded := charsets.decode(content):
        text = decoded.text
    else:
        return None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def _parse(content: bytes) -> documents.Json | None:
    return documents.parse(content) if len(content) <= MAX_NOTEBOOK_BYTES else None


def _notebook(base: bytes, student: bytes, teacher: bytes) -> Merged | None:
    # With no base, both made the file.
    old = _parse(base) if base else {"cells": []}
    own, new = _parse(student), _parse(teacher)
    if old is None or own is None or new is None:
        return None
    for version in (old, own, new):
        if sum(_line_count(documents.source(cell)) for cell in version["cells"]) > MAX_LINES:
            return None
    merged, conflicts = notebooks.merge(old, own, new, Budget())
    if merged == own:
        return Merged(student, conflicts)
    return Merged(teacher if merged == new else documents.write(merged, student), conflicts)


def _line_count(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def _text(base: bytes, student: bytes, teacher: bytes) -> Merged | None:
    if max(map(len, (base, student, teacher))) > MAX_TEXT_BYTES:
        return None
    old, own, new = map(charsets.decode, (base, student, teacher))
    if not (old and own and new) or any(_line_count(v.text) > MAX_LINES for v in (old, own, new)):
        return None
    # Versions in one legacy encoding must be read alike, whatever each alone suggests.
    if not own.encoding.startswith("utf"):
        old, new = _like(own, old, base), _like(own, new, teacher)
    text, spans = lines.merge(old.text, own.text, new.text, Budget())
    places = [f"line {a}" if a == b else f"lines {a}-{b}" for a, b in spans]
    if text == own.text:
        return Merged(student, places)
    # Plain ASCII is in every encoding, so the teacher's is as much the student's.
    is_open = student.isascii() and own.encoding == "utf-8" and not new.encoding.startswith("utf")
    try:
        is_exact = own.encode(own.text) == student
        return Merged((new if is_open else own).encode(text), places) if is_exact else None
    except UnicodeEncodeError:
        return None


def _like(own: charsets.Decoded, other: charsets.Decoded, content: bytes) -> charsets.Decoded:
    if other.encoding.startswith("utf"):
        return other
    try:
        return charsets.Decoded(content.decode(own.encoding), own.encoding)
    except UnicodeDecodeError:
        return other
