"""REST: what happens to the caller's sandboxes."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import timedelta
from typing import Annotated

from django.db.models import Q, QuerySet
from django.http import StreamingHttpResponse
from django.utils import timezone
from ninja import Query, Router, Schema
from pydantic import BaseModel, Field

from ide.api import streaming
from ide.api.auth import identify
from ide.api.base import ApiRequest
from ide.api.paging import Cursor, Limit, Page, newest_first
from ide.sockets.base import subscription
from sandboxes import feed
from sandboxes.client.background import Heartbeat
from sandboxes.db import in_db
from sandboxes.errors import Problem
from sandboxes.feed import Event
from sandboxes.models import AuditEntry

router = Router(tags=["Events"])

TYPE_PATTERN = r"^([a-z_.]{1,63}\*?|\*)$"
HEARTBEAT_S = 15
# Notifications can be lost, and some events have none.
POLL_S = 1
# In PostgreSQL a smaller id can be committed later, so this much of the past is looked at again.
_OVERLAP = timedelta(seconds=5)
_BATCH = 500
# For each user, because each stream polls the database.
MAX_STREAMS = 64

_open = Counter[int]()

After = Annotated[
    int | None, Query(ge=0, lt=2**63, description="The last `id` that you saw. Without it, now.")
]


class EventFilters(Schema):
    sandbox_id: str | None = Field(None, pattern="^[a-z0-9]{1,64}$")
    type: list[Annotated[str, Field(pattern=TYPE_PATTERN)]] = Field(
        [], max_length=50, description="It may end in `*`. Repeat it for any of several."
    )

    def apply(self, entries: QuerySet[AuditEntry]) -> QuerySet[AuditEntry]:
        any_type = Q()
        for pattern in self.type:
            is_prefix = pattern.endswith("*")
            any_type |= Q(action__startswith=pattern[:-1]) if is_prefix else Q(action=pattern)
        entries = entries.filter(any_type)
        return entries.filter(sandbox_id=self.sandbox_id) if self.sandbox_id else entries


class Listening(BaseModel):
    type: str = "listening"
    after: int


class _Feed:
    def __init__(self, request: ApiRequest, entries: QuerySet[AuditEntry], after: int) -> None:
        if _open[request.auth.pk] >= MAX_STREAMS:
            detail = f"You have {MAX_STREAMS} event streams open. Close some, or share one."
            raise Problem("too_many_streams", detail, 429)
        _open[request.auth.pk] += 1
        self._request = request
        self._entries = entries.filter(pk__gt=after)
        self._last = after

    async def events(self) -> AsyncIterator[Event | Heartbeat]:
        recent: dict[int, AuditEntry] = {}
        spoke_at = time.monotonic()
        async with subscription(self._request.auth) as inbox:
            while await identify(self._request):
                for entry in (entries := await in_db(self._fetch, recent)):
                    yield Event.of(entry)
                    spoke_at = time.monotonic()
                if time.monotonic() - spoke_at >= HEARTBEAT_S:
                    yield Heartbeat(type="heartbeat")
                    spoke_at = time.monotonic()
                if not entries:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(inbox.get(), POLL_S)
                while not inbox.empty():
                    inbox.get_nowait()

    def _fetch(self, recent: dict[int, AuditEntry]) -> list[AuditEntry]:
        """`recent` holds what was sent within the overlap."""
        horizon = timezone.now() - _OVERLAP
        for pk in [pk for pk, entry in recent.items() if entry.at < horizon]:
            del recent[pk]
        first = min(recent, default=self._last)
        unsent = Q(pk__gt=self._last) | Q(pk__gt=first - _BATCH, at__gte=horizon)
        found = list(self._entries.filter(unsent).exclude(pk__in=list(recent))[:_BATCH])
        recent |= {entry.pk: entry for entry in found}
        self._last = max([self._last, *recent])
        return found

    def close(self) -> None:
        _open[self._request.auth.pk] -= 1


@router.get("/events", response=Page[Event], summary="List events")
async def list_events(
    request: ApiRequest, wanted: Query[EventFilters], cursor: Cursor = None, limit: Limit = 100
) -> Page[Event]:
    """Of all your sandboxes, deleted ones too, newest first."""
    rows = wanted.apply(feed.entries_of(request.auth))
    return await in_db(newest_first, rows, "at", cursor, limit, Event.of)


@router.get("/events/stream", summary="Stream events", openapi_extra=streaming.DOCUMENTATION)
async def stream_events(
    request: ApiRequest, wanted: Query[EventFilters], after: After = None
) -> StreamingHttpResponse:
    """The first line is `{"type": "listening", "after"}`. Events follow, oldest first, for ever.

    A `heartbeat` comes after 15 s of silence. Connect again with `after` to miss nothing.
    """
    entries = feed.entries_of(request.auth)
    if after is None:
        after = await in_db(entries.values_list("pk", flat=True).last) or 0
    source = _Feed(request, wanted.apply(entries), after)
    return streaming.event_lines(source, Listening(after=after))
