"""Kinds of field that several classroom routes take."""

from datetime import datetime
from functools import cache
from typing import Annotated, Any
from zoneinfo import available_timezones

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from ide.api.sandbox_schemas import one_line
from ide.classrooms import projects
from ide.classrooms.checks import in_project
from ide.classrooms.models import NAME_LENGTH

RAW_FILE: dict[str, Any] = {
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
}
DOWNLOAD = {"responses": {200: {"description": "The file.", **RAW_FILE}}}
# Listing them opens every zone's file, and this runs on the event loop.
_zones = cache(available_timezones)


def _known_zone(name: str) -> str:
    if name not in _zones():
        raise ValueError("must be a time zone's name, such as Europe/Paris")
    return name


def _parsed_time(text: object) -> datetime:
    try:
        if isinstance(text, str) and len(text) > len("2026-03-02"):
            return datetime.fromisoformat(text)
    except ValueError:
        pass
    raise ValueError("must be a date and a time, such as 2026-03-02T17:00")


def _usable(patterns: list[str]) -> list[str]:
    patterns = [in_project(pattern.strip()).rstrip("/") for pattern in patterns]
    if any(pattern.count("*") > 4 for pattern in patterns):
        raise ValueError("may have at most four stars each")
    projects.matcher(patterns)
    return patterns


Id = Annotated[str, Field(max_length=64)]
Title = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=NAME_LENGTH),
    AfterValidator(one_line),
]
Zone = Annotated[str, Field(max_length=64, examples=["Europe/Paris"]), AfterValidator(_known_zone)]
Time = Annotated[
    datetime,
    BeforeValidator(_parsed_time),
    Field(description="With no offset, it is on the classroom's clock."),
]
Patterns = Annotated[
    list[Annotated[str, Field(max_length=200)]], Field(max_length=50), AfterValidator(_usable)
]


def given(body: Any, *nullable: str) -> dict[str, Any]:
    """The fields that the caller sent. Null counts only for those that can be cleared."""
    fields = {
        name: value for name, value in body.model_dump().items() if name in body.model_fields_set
    }
    return {name: value for name, value in fields.items() if value is not None or name in nullable}


def download_headers(title: str, extension: str) -> dict[str, str]:
    name = "".join(c if c.isalnum() or c in " -_" else "-" for c in title) + extension
    return {"Content-Disposition": content_disposition_header(True, name) or ""}


def download(content: bytes, title: str, extension: str) -> HttpResponse:
    headers = download_headers(title, extension)
    return HttpResponse(content, content_type="application/octet-stream", headers=headers)
