"""Searching the text of a project's files."""

from collections.abc import Iterator
from contextlib import suppress

from guest import paths
from guest.project import texts, walking
from guest.project.forking import Allows, Send
from guest.project.patterns import Pattern
from guest.protocol import Message, StreamError

_BEFORE, _SHOWN = 60, 200
_MATCHES_PER_MESSAGE = 100


def search(
    send: Send,
    top: str,
    allows: Allows,
    pattern: Message,
    include: list[str],
    exclude: list[str],
    ignored: bool,
    limit: int,
    timeout_s: float,
) -> None:
    top = walking.folder_of(top)
    results: list[tuple[str, str, list[Message]]] = []
    count = too_large = 0
    cut: str | None = "timeout"
    with suppress(walking.OutOfTime), walking.time_limit(timeout_s):
        wanted = Pattern(**pattern)
        for entry in walking.files(top, allows, include, exclude, ignored):
            try:
                text = texts.read(entry.path)
            except (OSError, StreamError) as error:
                too_large += isinstance(error, StreamError) and error.code == "file_too_large"
                continue
            matches: list[Message] = []
            for match in () if text.is_binary else _matches(wanted, text.plain):
                if (count := count + 1) > limit:
                    break
                if not matches:
                    results.append((entry.path, text.etag, matches))
                matches.append(match)
            if count > limit:
                break
        cut = "limit" if count > limit else None
    for path, etag, matches in results:
        file = {"type": "file", "path": paths.spell(path), "etag": etag}
        for start in range(0, len(matches), _MATCHES_PER_MESSAGE):
            send(file | {"matches": matches[start : start + _MATCHES_PER_MESSAGE]})
    send({"type": "end", "cut": cut, "too_large": too_large})


def _matches(pattern: Pattern, text: str) -> Iterator[Message]:
    line = column = 1
    counted = 0
    for start, stop, replacement in pattern.matches(text):
        if (last_end := text.rfind("\n", counted, start)) >= 0:
            line += text.count("\n", counted, start)
            column, counted = 1, last_end + 1
        column += _units(text[counted:start])
        counted = start
        yield {
            "line": line,
            "column": column,
            "length": _units(text[start:stop]),
            "before": text[max(start - _BEFORE, 0) : start].rpartition("\n")[2],
            "text": text[start : min(stop, start + _SHOWN)],
            "after": text[stop : stop + _SHOWN].partition("\n")[0],
            "replacement": replacement and replacement[:_SHOWN],
        }


def _units(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2
