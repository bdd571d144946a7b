"""What an embed shows. The author stores these, and a frame's query overrides them."""

import posixpath
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationError

from ide.api.base import Body
from sandboxes.errors import Invalid

View = Literal["editor", "terminal", "preview", "notebook", "desktop"]
Theme = Literal["auto", "light", "dark"]

_LINES = re.compile(r"([1-9][0-9]{0,6})(?:-([1-9][0-9]{0,6}))?")
_LABELS = r"[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63})*"
_ORIGIN = re.compile(rf"(https?)://((?:\*\.)?{_LABELS})(?::([1-9][0-9]{{0,4}}|\*))?/?")


def line_range(text: str) -> range:
    found = _LINES.fullmatch(text)
    if not found or int(found[2] or found[1]) < int(found[1]):
        raise ValueError("must be a line, such as 7, or a range, such as 7-12")
    return range(int(found[1]), int(found[2] or found[1]) + 1)


def _lines(text: str) -> str:
    line_range(text)
    return text


def _path(text: str) -> str:
    if not text.isprintable() or "\\" in text:
        raise ValueError("must be the part of an address after the host, such as /docs?page=2")
    return f"/{text.lstrip('/')}"


def _origin(text: str) -> str:
    """In the form that `frame-ancestors` takes and `postMessage` reports."""
    if text.strip() == "*":
        return "*"
    if not (found := _ORIGIN.fullmatch(text.strip().lower())) or found[2].strip("-") == "":
        examples = "https://docs.example.org, https://*.example.org, http://localhost:* or *"
        raise ValueError(f"must be a site's address with no path, such as {examples}")
    scheme, host, port = found.groups()
    is_usual = port in (None, {"http": "80", "https": "443"}[scheme])
    return f"{scheme}://{host}" if is_usual else f"{scheme}://{host}:{port}"


def covers(allowed: str, origin: str) -> bool:
    """Whether one of an embed's allowed origins, which may have stars, stands for this one."""
    if allowed == "*":
        return origin.startswith(("http://", "https://"))
    pattern = re.escape(allowed).replace(r"\*\.", r".+\.").replace(r":\*", r"(:\d+)?")
    return bool(re.fullmatch(pattern, origin))


Origin = Annotated[str, Field(max_length=300), AfterValidator(_origin)]
File = Annotated[str, Field(min_length=1, max_length=1024), AfterValidator(posixpath.normpath)]
Lines = Annotated[str, Field(examples=["7-12"]), AfterValidator(_lines)]
Path = Annotated[str, Field(max_length=2048), AfterValidator(_path)]


class Options(Body):
    file: File | None = Field(None, description="From the project's folder. Null is a guess.")
    lines: Lines | None = Field(None, description="Marked, and scrolled to.")
    view: View = "editor"
    theme: Theme = Field("auto", description="`auto` follows the reader's system.")
    command: str | None = Field(
        None, min_length=1, max_length=4096, description="What Run does. Null is a guess."
    )
    port: int | None = Field(
        None, ge=1, le=65_535, description="To preview. Null is the first that opens."
    )
    path: Path = Field("/", description="Of the preview.")


def overridden(stored: Mapping[str, Any], query: Mapping[str, str]) -> Options:
    """An empty value restores the default. Other parameters, such as trackers', are ignored."""
    given = {name: query[name] for name in Options.model_fields if name in query}
    if given.get("file", stored.get("file")) != stored.get("file"):
        given.setdefault("lines", "")
    try:
        merged = {name: value for name, value in {**stored, **given}.items() if value != ""}
        return Options.model_validate(merged, strict=False)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        cause = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
        raise Invalid("invalid_request", f"The option `{first['loc'][0]}` {cause}.") from None
