"""Putting a server's edits for a new name into files that no editor shows."""

import os
from itertools import accumulate

from guest import paths
from guest.errors import from_os_error
from guest.files import saving
from guest.project import texts
from guest.protocol import Message, StreamError
from guest.users import User


def apply(user: User, old_name: str, files: list[Message]) -> None:
    """Nothing is saved until every file has been found as the server saw it."""
    ready = []
    for file in files:
        try:
            ready.append(_prepare(file["path"], old_name, file["edits"]))
        except OSError as error:
            raise from_os_error(error, file["path"]) from None
        except StreamError as error:
            raise StreamError(error.code, f"{file['path']}: {error.detail}") from None
    for done, (path, content, etag) in enumerate(ready):
        try:
            saving.save(path, user, content, [etag], False)
        except (OSError, StreamError) as error:
            cause = from_os_error(error, None) if isinstance(error, OSError) else error
            changed = ", ".join(file["path"] for file in files[:done]) or "none"
            detail = f"{paths.spell(path)}: {cause.detail} Files changed before it: {changed}"
            raise StreamError(cause.code, detail[:4000]) from None


def _prepare(spelled: str, old_name: str, edits: list[Message]) -> tuple[str, bytes, str]:
    path = os.path.realpath(paths.resolve(spelled))
    os.close(os.open(path, os.O_WRONLY | os.O_NONBLOCK))
    text = texts.read(path)
    lines = text.plain.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    spans = []
    done = 0
    for line, start, end, new in sorted(
        (e["line"], e["start"], e["end"], e["text"]) for e in edits
    ):
        if line >= len(lines):
            raise _stale(old_name)
        first, last = (starts[line] + _characters(lines[line], units) for units in (start, end))
        if line == 0 < start < end and text.plain[first:last] != old_name:
            # ty counts a byte order mark.
            first, last = (_characters(lines[0], units - 1) for units in (start, end))
        if not done <= first <= last or (start != end and text.plain[first:last] != old_name):
            raise _stale(old_name)
        spans.append((first, last, new))
        done = last
    return path, text.edited(spans), text.etag


def _characters(line: str, units: int) -> int:
    """The protocol counts in UTF-16."""
    return len(line.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore"))


def _stale(old_name: str) -> StreamError:
    return StreamError("stale_file", f"{old_name} is not where it was found. Nothing was renamed.")
