"""The files that a page shows before any sandbox runs. They come only from the published disk."""

import asyncio
import codecs
import json
import posixpath
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, takewhile

from django.db.models import Exists, OuterRef

from ide.embeds import highlighting
from ide.embeds.models import Disk, ShownFile
from ide.embeds.options import Options, line_range
from sandboxes.client import files
from sandboxes.errors import Problem
from sandboxes.models import Sandbox

MAX_FILES = 100
MAX_TEXT_BYTES = 256 * 1024
MAX_NOTEBOOK_BYTES = 8 * 1024 * 1024
_MAX_TOTAL = 16 * 1024 * 1024
_HIGHLIGHT_PATIENCE_S = 20
# Of HTML. Even at its least compressible, a page then weighs under 60 kB.
_PAGE_BYTES = 34_000
_LINES_ABOVE = 20
_LIKELY_NAMES = ("main", "app", "index", "server", "example", "demo", "hello")
_NOT_CODE = (".md", ".txt", ".rst", ".json", ".toml", ".lock", ".yml", ".yaml", ".csv", ".cfg", "")


def relative(folder: str, path: str) -> str:
    return posixpath.relpath(posixpath.join(folder, path), folder)


def worth_showing(folder: str, paths: Sequence[str]) -> list[str]:
    """Of absolute paths, the project's own. The likeliest to be its main file comes first."""
    own = (relative(folder, path) for path in paths)
    return sorted((path for path in own if "/." not in f"/{path}"), key=_rank)[:MAX_FILES]


def _rank(path: str) -> tuple[bool, int, int, str]:
    stem, suffix = posixpath.splitext(posixpath.basename(path).lower())
    likely = _LIKELY_NAMES.index(stem) if stem in _LIKELY_NAMES else len(_LIKELY_NAMES)
    return suffix in _NOT_CODE, path.count("/"), likely, path


async def read(disk: Disk, reader: Sandbox, paths: Sequence[str]) -> list[ShownFile]:
    """Those of the paths that are text, and small enough."""
    texts, total = {}, 0
    for path in paths:
        most = MAX_NOTEBOOK_BYTES if path.lower().endswith(".ipynb") else MAX_TEXT_BYTES
        try:
            content, _ = await files.read_whole(reader, posixpath.join(disk.folder, path), most)
        except Problem as problem:
            if problem.status >= 500:
                raise
            continue
        if (text := decoded(content)) is not None and total + len(text) <= _MAX_TOTAL:
            texts[path], total = text, total + len(text)
    rendered = await _highlighted(texts)
    for path in texts.keys() - rendered.keys():
        rendered[path] = False, highlighting.plain_lines(texts[path][:MAX_TEXT_BYTES])
    return [
        ShownFile(disk=disk, path=path, is_notebook=is_notebook, parts=parts)
        for path, (is_notebook, parts) in rendered.items()
    ]


def decoded(content: bytes) -> str | None:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = content.decode("utf-16", errors="replace")
    else:
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = content.decode("cp1252", errors="replace")
    return None if "\0" in text else text


async def _highlighted(texts: dict[str, str]) -> dict[str, tuple[bool, list[str]]]:
    done: dict[str, tuple[bool, list[str]]] = {}
    pipe = asyncio.subprocess.PIPE
    command = (sys.executable, "-B", "-m", highlighting.__name__)
    process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, limit=2**28)
    assert process.stdin
    assert process.stdout
    try:
        with suppress(TimeoutError, ValueError):
            async with asyncio.timeout(_HIGHLIGHT_PATIENCE_S):
                process.stdin.write(json.dumps(texts).encode())
                process.stdin.close()
                async for line in process.stdout:
                    path, is_notebook, parts = json.loads(line)
                    # A notebook's JSON can spell out what no database stores.
                    parts = [part.encode(errors="replace").decode() for part in parts]
                    done[path] = is_notebook, [part.replace("\0", "") for part in parts]
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    return done


@dataclass(frozen=True)
class Excerpt:
    """As much of a file as fits a light page."""

    path: str
    is_notebook: bool
    first_line: int
    parts: list[str]
    marked: range
    is_whole: bool

    @property
    def rows(self) -> list[tuple[str, bool]]:
        numbered = enumerate(self.parts, self.first_line)
        return [(part, number in self.marked) for number, part in numbered]


def names(disk: Disk) -> list[str]:
    return sorted(disk.shown_files.values_list("path", flat=True), key=_rank)


def changed(disk: Disk, since: Disk) -> list[str]:
    differing = since.shown_files.filter(path=OuterRef("path")).exclude(parts=OuterRef("parts"))
    return sorted(disk.shown_files.filter(Exists(differing)).values_list("path", flat=True))


def chosen(disk: Disk, options: Options, shown: Sequence[str]) -> str | None:
    if options.file:
        return relative(disk.folder, options.file)
    wants_notebook = options.view == "notebook"
    fitting = (path for path in shown if path.lower().endswith(".ipynb") == wants_notebook)
    return next(fitting, shown[0] if shown else None)


def excerpt(disk: Disk, path: str, lines: str | None) -> Excerpt | None:
    if not (file := disk.shown_files.filter(path=path).first()):
        return None
    marked = line_range(lines) if lines and not file.is_notebook else range(0)
    start, parts = 0, _fitting(file.parts)
    if marked and len(parts) < min(marked[-1], len(file.parts)):
        start = max(min(marked[0], len(file.parts)) - 1 - _LINES_ABOVE, 0)
        parts = _fitting(file.parts[start:])
    return Excerpt(path, file.is_notebook, start + 1, parts, marked, len(parts) == len(file.parts))


def _fitting(parts: list[str]) -> list[str]:
    # Markup repeats, and so weighs next to nothing.
    sizes = (max(len(part.encode()) - 24 * part.count("</span>"), 8) for part in parts)
    return parts[: len(list(takewhile(_PAGE_BYTES.__ge__, accumulate(sizes))))]
