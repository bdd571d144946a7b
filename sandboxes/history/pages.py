"""A list of changes a page at a time. Later pages come from the first page's comparison."""

import asyncio
import base64
import bisect
import secrets
from collections.abc import Awaitable, Callable, Hashable

from sandboxes.errors import Invalid
from sandboxes.history.changes import Changes

KEPT_S = 120
MAX_KEPT = 4

_kept: dict[tuple[Hashable, str], Changes] = {}


async def page(
    subject: Hashable, compare: Callable[[], Awaitable[Changes]], cursor: str | None, limit: int
) -> tuple[Changes, str | None]:
    """With the next page's cursor, which still works once its comparison is forgotten."""
    token, last_path = _decode(cursor) if cursor else ("", "")
    changes = _kept.get((subject, token)) or await compare()
    start = bisect.bisect_right(changes.items, last_path, key=lambda change: change.path)
    shown = Changes(changes.items[start : start + limit], changes.truncated)
    if start + limit >= len(changes.items):
        return shown, None
    if _kept.get((subject, token)) is not changes:
        token = _keep(subject, changes)
    return shown, base64.urlsafe_b64encode(f"{token} {shown.items[-1].path}".encode()).decode()


def _keep(subject: Hashable, changes: Changes) -> str:
    if len(_kept) >= MAX_KEPT:
        del _kept[next(iter(_kept))]
    token = secrets.token_hex(8)
    _kept[subject, token] = changes
    asyncio.get_running_loop().call_later(KEPT_S, _kept.pop, (subject, token), None)
    return token


def _decode(cursor: str) -> tuple[str, str]:
    try:
        token, last_path = base64.b64decode(cursor, b"-_", validate=True).decode().split(" ", 1)
    except ValueError:
        raise Invalid("invalid_cursor", "cursor must be a `next_cursor` of this list.") from None
    return token, last_path
