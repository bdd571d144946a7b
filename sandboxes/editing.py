"""Changing a file by exact text. No byte outside a match changes."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from sandboxes.client import files
from sandboxes.client.files import FileStatus
from sandboxes.errors import Conflict, Invalid, Problem
from sandboxes.models import Sandbox

MAX_BYTES = 8 * 1024 * 1024
_TRIES = 10


@dataclass(frozen=True)
class Edit:
    old_text: str
    new_text: str
    replace_all: bool = False


async def edit(
    sandbox: Sandbox, path: str, edits: Sequence[Edit], *, user: str, etag: str | None
) -> tuple[FileStatus, int]:
    """The saved file and the count of replacements. Edits apply in order, all or none."""
    tries = _TRIES
    while True:
        content, found_etag = await files.read_whole(sandbox, path, MAX_BYTES, user=user)
        if etag not in (None, found_etag):
            raise Problem("stale_file", f"{path} has changed since you read it.", 412)
        content, count = await asyncio.to_thread(applied, content, edits)
        try:
            saved = await files.write_whole(
                sandbox, path, content, user=user, if_match=[found_etag]
            )
        except Problem as problem:
            # Somebody saved in between. The edits may well fit their version too.
            if problem.code != "stale_file" or not (tries := tries - 1):
                raise
        else:
            return saved, count


def applied(content: bytes, edits: Sequence[Edit]) -> tuple[bytes, int]:
    if b"\0" in content:
        raise Invalid(
            "binary_file", "The file is binary or UTF-16, so it cannot be edited as text."
        )
    total = 0
    for number, edit in enumerate(edits, 1):
        which = f"The old_text of edit {number}" if len(edits) > 1 else "old_text"
        old, new = edit.old_text.encode(), edit.new_text.encode()
        # Callers write \n whatever the file has.
        has_only_crlf = 0 < content.count(b"\r\n") == content.count(b"\n")
        if b"\r" not in old + new and (has_only_crlf or old not in content):
            old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
        first = content.find(old)
        if first < 0:
            hint = _near_miss(content, old)
            raise Conflict("text_not_found", f"{which} is not in the file. {hint}")
        if not edit.replace_all and content.find(old, first + 1) >= 0:
            raise Conflict(
                "text_ambiguous",
                f"{which} is in the file more than once, at lines {_lines(content, old)}. Include "
                "more of the text around it, or set replace_all.",
            )
        count = content.count(old)
        if len(content) + count * (len(new) - len(old)) > 2 * MAX_BYTES:
            raise Problem("file_too_large", f"The file would exceed {2 * MAX_BYTES} bytes.", 413)
        content, total = content.replace(old, new), total + count
    return content, total


def _lines(content: bytes, old: bytes) -> str:
    """Not by a regular expression, which on repetitive text would hold the GIL for minutes."""
    lines, start = list[int](), -1
    while len(lines) < 5 and (start := content.find(old, start + 1)) >= 0:
        lines.append(content.count(b"\n", 0, start) + 1)
    return ", ".join(map(str, lines))


def _near_miss(content: bytes, old: bytes) -> str:
    spaces = b" \t\r\n"
    if old.strip() and old.translate(None, spaces) in content.translate(None, spaces):
        return "It is there with different spaces or line breaks. Copy it exactly."
    return "Read the file again: it may have changed."
