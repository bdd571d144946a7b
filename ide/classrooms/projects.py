"""The files of a project's folder, as a handout has them and as a student left them."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing
from typing import Literal, NamedTuple

from guest.files.entries import DRAFT_PREFIX
from guest.paths import HOME
from guest.project import globs
from guest.protocol import StreamError
from sandboxes.client import trees
from sandboxes.client.trees import Node
from sandboxes.errors import Invalid, Problem
from sandboxes.models import Sandbox

Change = Literal["added", "modified", "deleted"]

MAX_ENTRIES = 20_000
MAX_DEPTH = 32
TEACHERS_COPY = ".teacher-copy"
# What tools make again by themselves. It is nobody's work, and may quote a hidden test.
CACHES = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".ipynb_checkpoints")
PACKAGES = ("node_modules", ".venv", "venv")
_NEVER = {*CACHES, *PACKAGES, ".git", ".hypothesis"}


class Entry(NamedTuple):
    content: str
    """A file's digest, or `->` and a link's target."""
    size: int
    is_executable: bool
    stamp: str
    """The same only for the very file of a handout's image, which then need not be read."""

    def is_like(self, other: "Entry | None") -> bool:
        return other is not None and self[:3] == other[:3]


Files = dict[str, Entry]


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """For paths relative to the project. A folder stands for all that is in it."""
    try:
        expression = globs.any_of(patterns)
    except (StreamError, re.error) as error:
        raise ValueError(str(error)) from None
    return lambda path: bool(expression and expression.fullmatch(path))


def absolute(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


async def walk(sandbox: Sandbox, folder: str, also: Sequence[str] = ()) -> dict[str, Node]:
    """Its files and links. What is usually passed over is included if a pattern in `also` says."""
    is_named = matcher(also)

    def is_wanted(path: str, name: str) -> bool:
        is_setting = folder == HOME and path.startswith(".") and path != ".gitignore"
        is_leftover = name.startswith(DRAFT_PREFIX) or TEACHERS_COPY in name
        if not (name in _NEVER or is_setting or is_leftover):
            return True
        is_on_the_way = any(pattern.startswith(f"{path}/") for pattern in also)
        return name not in CACHES and (is_on_the_way or is_named(path))

    found: dict[str, Node] = {}
    level, seen = [""], 0
    for _ in range(MAX_DEPTH):
        parents, level = level, []
        folders = [absolute(folder, parent) for parent in parents]
        async with aclosing(trees.listings(sandbox, folders)) as listings:
            for parent in parents:
                listing = await anext(listings)
                if (seen := seen + len(listing.nodes)) > MAX_ENTRIES or not listing.complete:
                    raise _too_many(f"over {MAX_ENTRIES:,} files")
                for name, node in listing.nodes.items():
                    if name in (".", "..") or not is_wanted(path := parent + name, name):
                        continue
                    if node.type == "directory":
                        level.append(f"{path}/")
                    elif node.type != "other":
                        found[path] = node
        if not level:
            return found
    raise _too_many(f"folders more than {MAX_DEPTH} deep")


def _too_many(what: str) -> Problem:
    advice = "Move data and packages out of its folder."
    return Invalid("project_too_large", f"The project has {what}. {advice}")


async def describe(
    sandbox: Sandbox, folder: str, nodes: Mapping[str, Node], known: Files | None = None
) -> Files:
    files, unread = {}, []
    for path, node in nodes.items():
        stamp = f"{node.mtime_ns}-{node.ctime_ns}"
        entry = Entry(f"->{node.target}", node.size, bool(node.mode & 0o100), stamp)
        if node.type == "file" and known and path in known and known[path][1:] == entry[1:]:
            entry = known[path]
        elif node.type == "file":
            unread.append(path)
        files[path] = entry
    async with aclosing(trees.digests(sandbox, [absolute(folder, p) for p in unread])) as digests:
        for path in unread:
            digest = await anext(digests)
            files[path] = files[path]._replace(content=digest or "")
    return files


def changes(before: Files, after: Files) -> dict[str, Change]:
    found: dict[str, Change] = {}
    for path in sorted(before.keys() | after.keys()):
        if path not in after:
            found[path] = "deleted"
        elif not after[path].is_like(before.get(path)):
            found[path] = "modified" if path in before else "added"
    return found


async def copy(source: Sandbox, path: str, target: Sandbox, to: str) -> None:
    async with trees.opened(source, path) as opened:
        if opened.node and opened.node.type in ("file", "symlink"):
            await trees.put(target, to, opened)


async def read(sandbox: Sandbox, path: str, max_bytes: int) -> tuple[Node | None, bytes | None]:
    """The content is None if it is too large. A link's content is its target."""
    async with trees.opened(sandbox, path) as opened:
        if opened.node and opened.node.target is not None:
            return opened.node, f"{opened.node.target}\n".encode()
        if opened.node and opened.node.size > max_bytes:
            return opened.node, None
        return opened.node, b"".join([data async for data in opened.content()])
