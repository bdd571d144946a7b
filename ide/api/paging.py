"""Lists, a page at a time."""

import base64
import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, TypeVar

from django.db.models import Model, Q, QuerySet
from ninja import Query
from pydantic import BaseModel, Field

from sandboxes.errors import Invalid

T = TypeVar("T")
M = TypeVar("M", bound=Model)

Limit = Annotated[int, Query(ge=1, le=1000, description="The most items to return.")]
Cursor = Annotated[str | None, Query(description="`next_cursor` of the page before.")]


class Page(BaseModel, Generic[T]):
    items: list[T]
    next_cursor: str | None = Field(description="Null on the last page.")


def newest_first(
    rows: QuerySet[M], by: str, cursor: str | None, limit: int, show: Callable[[M], T]
) -> Page[T]:
    """A page that stays put while rows are added and removed. `by` names a time column."""
    rows = rows.order_by(f"-{by}", "-pk")
    if cursor:
        try:
            time, key = json.loads(base64.urlsafe_b64decode(cursor))
            if not all(isinstance(part, str) and part.isprintable() for part in (time, key)):
                raise ValueError(cursor)
            time = datetime.fromisoformat(time).astimezone(UTC)
            tied: dict[str, Any] = {by: time, "pk__lt": key}
            rows = rows.filter(Q(**{f"{by}__lt": time}) | Q(**tied))
        except (ValueError, TypeError, OverflowError, RecursionError):
            raise Invalid(
                "invalid_cursor", "cursor must be a `next_cursor` of this list."
            ) from None
    found = list(rows[: limit + 1])
    next_cursor = None
    if len(found) > limit:
        last = found[limit - 1]
        position = json.dumps([getattr(last, by).isoformat(), str(last.pk)])
        next_cursor = base64.urlsafe_b64encode(position.encode()).decode()
    return Page(items=[show(row) for row in found[:limit]], next_cursor=next_cursor)
