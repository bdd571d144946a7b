"""Template tags that turn a front-end source file into the tags that load its build."""

import json
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from django import template
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

register = template.Library()

MANIFEST = Path(__file__).parents[1] / "static" / "app" / "manifest.json"

Chunk = dict[str, Any]


@register.simple_tag
def asset(source: str) -> str:
    """The URL of one built file, given its path under frontend/."""
    return _url(_manifest()[source]["file"])


@register.simple_tag
def entry(source: str) -> SafeString:
    """An entry's styles and script, and preloads that save a round trip for each import."""
    *imports, main = _with_imports(source, set())
    styles = [file for chunk in (*imports, main) for file in chunk.get("css", [])]
    return format_html(
        '{}{}<script type="module" src="{}"></script>',
        _tags('<link rel="stylesheet" href="{}">', styles),
        _tags('<link rel="modulepreload" href="{}">', [chunk["file"] for chunk in imports]),
        _url(main["file"]),
    )


def _with_imports(name: str, seen: set[str]) -> Iterator[Chunk]:
    if name in seen:
        return
    seen.add(name)
    chunk = _manifest()[name]
    for imported in chunk.get("imports", []):
        yield from _with_imports(imported, seen)
    yield chunk


def _tags(tag: str, files: list[str]) -> SafeString:
    return format_html_join("", tag, ([_url(file)] for file in files))


def _url(file: str) -> str:
    return f"{settings.STATIC_URL}app/{file}"


def _manifest() -> dict[str, Chunk]:
    try:
        return _read_manifest(MANIFEST.stat().st_mtime_ns)
    except FileNotFoundError:
        raise ImproperlyConfigured(
            "The front end is not built. Run scripts/start, or `npm run build` in frontend/."
        ) from None


@lru_cache(maxsize=1)
def _read_manifest(modified_at: int) -> dict[str, Chunk]:
    """`modified_at` is only the cache key, so that a rebuild is noticed."""
    manifest: dict[str, Chunk] = json.loads(MANIFEST.read_bytes())
    return manifest
