"""Answers of one JSON event a line."""

import json
from collections.abc import AsyncIterator
from typing import Any, Protocol

from django.http import StreamingHttpResponse
from pydantic import BaseModel

from sandboxes.errors import Problem

NDJSON = "application/x-ndjson"

DOCUMENTATION: dict[str, Any] = {
    "responses": {
        200: {
            "description": "One JSON event a line.",
            "content": {NDJSON: {"schema": {"type": "string"}}},
        }
    }
}


class Source(Protocol):
    def events(self) -> AsyncIterator[BaseModel]: ...

    def close(self) -> None: ...


def event_lines(source: Source, *first: BaseModel) -> StreamingHttpResponse:
    """A Problem on the way becomes a last event of the type `error`."""
    lines = _Lines(source, first)
    return StreamingHttpResponse(lines, content_type=NDJSON, headers={"X-Accel-Buffering": "no"})


class _Lines:
    """Not a plain generator, because Django calls `close` even if it never starts to read."""

    def __init__(self, source: Source, first: tuple[BaseModel, ...]) -> None:
        self._source = source
        self._first = first

    async def __aiter__(self) -> AsyncIterator[str]:
        for event in self._first:
            yield f"{event.model_dump_json()}\n"
        try:
            async for event in self._source.events():
                yield f"{event.model_dump_json()}\n"
        except Problem as problem:
            error = {"type": "error", "code": problem.code, "detail": problem.detail}
            yield f"{json.dumps(error)}\n"

    def close(self) -> None:
        self._source.close()
