"""Working out what files become when the matches of a search are replaced."""

from guest import paths
from guest.project import texts, walking
from guest.project.forking import Send
from guest.project.operations import skipped
from guest.project.patterns import Pattern
from guest.protocol import Message, StreamError

_TIME_LIMIT_S = 10
_MAX_GROWTH = 4 * texts.MAX_BYTES


def replace(send: Send, pattern: Message, files: list[Message]) -> None:
    """For each file that changes, send its new content and then its outcome."""
    wanted = Pattern(**pattern)
    too_slow = None
    for file in files:
        path = file["path"]
        try:
            if too_slow:
                raise too_slow
            with walking.time_limit(_TIME_LIMIT_S):
                count, content = _replaced(wanted, path, file["etag"], file["matches"])
        except walking.OutOfTime:
            too_slow = StreamError("timeout", "The pattern takes too long. Make it simpler.")
            send(skipped(path, too_slow))
        except (OSError, StreamError) as error:
            send(skipped(path, error))
        else:
            send(content)
            send(file | {"type": "file", "replaced": count, "skipped": None})
    send({"type": "end"})


def _replaced(
    pattern: Pattern, path: str, etag: str, chosen: list[int] | None
) -> tuple[int, bytes]:
    text = texts.read(paths.resolve(path))
    if text.etag != etag:
        raise StreamError("stale_file", "The file has changed since the search.")
    if text.is_binary:
        raise StreamError("not_text", "The file is binary.")
    wanted = None if chosen is None else set(chosen)
    edits, growth = [], 0
    for index, (start, stop, new) in enumerate(pattern.matches(text.plain)):
        if wanted is None or index in wanted:
            edits.append((start, stop, new or ""))
            if (growth := growth + len(new or "")) > _MAX_GROWTH:
                raise StreamError("file_too_large", "The file would grow too large.")
    return len(edits), text.edited(edits) if edits else b""
