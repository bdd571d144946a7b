"""One path, then and now."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from guest.paths import NOT_ON_DISK
from sandboxes.client import trees
from sandboxes.client.files import FileStatus
from sandboxes.client.trees import Node
from sandboxes.errors import Invalid, NotFound
from sandboxes.history import changes, unified
from sandboxes.models import Sandbox

MAX_DIFFED_BYTES = 1024 * 1024

Content = Literal["text", "binary", "too_large", "other"]

_NO_LINKS = "Symbolic links in the path are not followed."
# One, because each thread that computes takes turns with the event loop.
_differ = ThreadPoolExecutor(max_workers=1, thread_name_prefix="diff")


@dataclass(frozen=True)
class Difference:
    before: Node | None
    after: Node | None
    change: changes.Kind | None
    kind: Content
    diff: str | None = None


async def compare(before: Sandbox, after: Sandbox, path: str) -> Difference:
    _require_on_disk(path)
    (old, old_data), (new, new_data) = await _read(before, path), await _read(after, path)
    if not (old or new):
        raise NotFound(
            "file_not_found", f"{path} is in neither the checkpoint nor the sandbox. {_NO_LINKS}"
        )
    change = changes.evident_change(old, new)
    if any(node and node.type in ("directory", "other") for node in (old, new)):
        return Difference(old, new, change, "other")
    if old_data is None or new_data is None:
        if not change and old and new and changes.may_differ(old, new):
            differing = [p async for p in changes.with_other_content(before, after, [path])]
            change = "modified" if differing else None
        return Difference(old, new, change, "too_large")

    change = change or ("modified" if old_data != new_data else None)
    old_text, new_text = _as_text(old_data), _as_text(new_data)
    if old_text is None or new_text is None:
        return Difference(old, new, change, "binary")
    names = (_label(f"a{path}") if old else "/dev/null", _label(f"b{path}") if new else "/dev/null")
    diff = await asyncio.wrap_future(_differ.submit(unified.diff, old_text, new_text, *names))
    return Difference(old, new, change, "text", diff)


async def bring_back(before: Sandbox, after: Sandbox, path: str) -> FileStatus:
    _require_on_disk(path)
    async with trees.opened(before, path) as source:
        if source.node is None:
            raise NotFound("file_not_found", f"The checkpoint has no {path}. {_NO_LINKS}")
        if source.node.type == "directory":
            raise Invalid(
                "is_a_directory",
                f"{path} is a folder. Bring back its files, or restore the whole checkpoint.",
            )
        if source.node.type == "other":
            raise Invalid("not_a_file", f"{path} is a pipe, device or socket, not a regular file.")
        return await trees.put(after, path, source)


def _require_on_disk(path: str) -> None:
    for folder in NOT_ON_DISK:
        if f"{path}/".startswith(f"{folder}/"):
            raise Invalid("invalid_path", f"{folder} is not on the disk, so no checkpoint has it.")


async def _read(sandbox: Sandbox, path: str) -> tuple[Node | None, bytes | None]:
    """The content is None if it is too large. As in git, a link's content is its target."""
    async with trees.opened(sandbox, path) as found:
        node = found.node
        if node and node.target is not None:
            return node, f"{node.target}\n".encode()
        if node and node.size > MAX_DIFFED_BYTES:
            return node, None
        return node, b"".join([data async for data in found.content()])


def _as_text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def _label(name: str) -> str:
    """Quoted if need be, so that a newline in a name cannot pass for a line of the diff."""
    return name if name.isprintable() else json.dumps(name, ensure_ascii=False)
