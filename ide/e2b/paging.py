"""E2B's lists. Quotas keep them short, so they are sorted and cut here."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from ide.e2b.http import Answer, Message, as_json

Row = tuple[datetime, str, dict[str, Any]]
"""A time and a name, which order it, and what is shown."""


class Query(Message):
    limit: int = Field(100, ge=1, le=1000)
    next_token: str = Field("", pattern=r"^([0-9]{14}\.[0-9]{6}_.+)?$")
    order: Literal["asc", "desc"] = "desc"


def page(rows: list[Row], query: Query) -> Answer:
    shown = {f"{time:%Y%m%d%H%M%S.%f}_{name}": item for time, name, item in rows}
    is_descending = query.order == "desc"
    places = sorted(shown, reverse=is_descending)
    if last := query.next_token:
        places = [place for place in places if (place < last if is_descending else place > last)]
    headers = {"X-Next-Token": places[query.limit - 1]} if len(places) > query.limit else {}
    return as_json([shown[place] for place in places[: query.limit]], headers=headers)
