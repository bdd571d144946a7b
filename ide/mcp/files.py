"""Tools: files."""

import posixpath
import re
from functools import partial
from itertools import groupby
from typing import Annotated

from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ImageContent
from pydantic import Field

from ide.mcp.clipping import MAX_IMAGE_BYTES, first_lines, image, image_type
from ide.mcp.lines import Lines
from ide.mcp.rest import Api, Enough, Json, Refused, SandboxId

MAX_NAMES = 1000
MAX_MATCHES = 200

Path = Annotated[str, Field(description="Absolute, or relative to /home/user.")]
Folder = Annotated[str | None, Field(description="A folder. The default is /home/user.")]
Glob = Annotated[str | None, Field(description="Such as `*.py` or `src/**/*.{ts,tsx}`.")]
Ignored = Annotated[bool, Field(description="Also take what .gitignore leaves out.")]


async def read_file(
    api: Api,
    sandbox: SandboxId,
    path: Path,
    start_line: Annotated[int, Field(ge=1)] = 1,
    max_lines: Annotated[int, Field(ge=1)] = 2000,
) -> str | ImageContent:
    """Read a text file, or see a PNG, JPEG, GIF or WebP image.

    Each line starts with its number and a tab, which are not part of the file. A long file is cut,
    and the answer says where to go on.
    """
    lines, picture, start = Lines(start_line, max_lines), bytearray(), bytearray()

    def read(data: bytes) -> None:
        if not start:
            start.extend(data[:8000])
        if image_type(bytes(start[:12])):
            picture.extend(data)
            if len(picture) > MAX_IMAGE_BYTES:
                raise Enough
        elif b"\0" in start:
            raise ToolError(f"{path} is not text or an image. Use exec, with file, od or unzip.")
        else:
            lines.feed(data)

    headers = await api.stream("GET", f"/sandboxes/{sandbox}/files", read, {"path": path})
    if not picture:
        return lines.text(int(headers["content-length"]))
    if shown := image(bytes(picture)):
        return shown
    raise ToolError(f"An image may have {MAX_IMAGE_BYTES:,} bytes. Make a smaller copy to see it.")


async def write_file(api: Api, sandbox: SandboxId, path: Path, content: str) -> str:
    """Create a text file, or replace all of one. Missing folders are made."""
    saved = await api.call("PUT", f"/sandboxes/{sandbox}/files", {"path": path}, content.encode())
    return f"Wrote {saved['size']:,} bytes to {saved['path']}."


async def edit_file(
    api: Api,
    sandbox: SandboxId,
    path: Path,
    old_text: Annotated[str, Field(description="Exactly as in the file, without line numbers.")],
    new_text: str,
    replace_all: Annotated[bool, Field(description="Otherwise old_text must occur once.")] = False,
) -> str:
    """Replace exact text in a file. If it is missing or ambiguous, nothing is changed."""
    edit = {"old_text": old_text, "new_text": new_text, "replace_all": replace_all}
    saved = await api.post(f"/sandboxes/{sandbox}/files/edit", path=path, edits=[edit])
    count = saved["replacements"]
    return f"Replaced {count} {'place' if count == 1 else 'places'} in {saved['path']}."


async def list_files(
    api: Api, sandbox: SandboxId, path: Folder = None, glob: Glob = None, ignored: Ignored = False
) -> str:
    """List a folder, with sizes in bytes. With `glob`, find matching files at any depth instead."""
    if glob is None:
        page = await api.get(f"/sandboxes/{sandbox}/dir", path=path, limit=MAX_NAMES)
        names = [_entry(each) for each in page["items"]]
        return _listing(names, bool(page["next_cursor"]), "Pass a `glob`.", "The folder is empty.")
    found = await api.get(
        f"/sandboxes/{sandbox}/glob", path=path, include=glob, ignored=ignored, limit=MAX_NAMES
    )
    names = sorted(found["items"])
    nothing = f"No file in {found['folder']} matches.{_unless_ignored(ignored)}"
    listing = _listing(names, found["truncated"], "Narrow `path` or `glob`.", nothing)
    return f"In {found['folder']}:\n{listing}" if names else listing


async def search_files(
    api: Api,
    sandbox: SandboxId,
    query: str,
    path: Annotated[str | None, Field(description="The default is /home/user.")] = None,
    glob: Glob = None,
    regex: Annotated[bool, Field(description="`query` is a Python regular expression.")] = False,
    case_sensitive: bool = False,
    ignored: Ignored = False,
) -> str:
    """Search the text of a file, or of all under a folder. Returns `path:line: text` a match."""
    route = f"/sandboxes/{sandbox}/search"
    search = partial(api.post, route, query=query, regex=regex, case=case_sensitive)
    try:
        include = [glob] if glob else None
        found = await search(path=path, include=include, ignored=ignored, limit=MAX_MATCHES)
    except Refused as refusal:
        if refusal.code != "not_a_directory":
            raise
        # The route takes only folders. Fails as it should if the file is not there.
        whole = (await api.get(f"/sandboxes/{sandbox}/files/stat", path=path))["path"]
        folder, name = posixpath.split(whole)
        only = {"include": ["/" + re.sub(r"[^\w.-]", "?", name)], "exclude": ["*/*"]}
        found = await search(path=folder, ignored=(ignored := True), limit=MAX_MATCHES, **only)
        found["items"] = [file for file in found["items"] if file["path"].endswith(f"/{name}")]
    lines = [
        f"{file['path']}:{line}: {match['before']}{match['text']}{match['after']}"
        for file in found["items"]
        for line, (match, *_) in groupby(file["matches"], lambda match: match["line"])
    ]
    nothing = f"No match.{_unless_ignored(ignored)}"
    listing = _listing(lines, bool(found["cut"]), "Narrow `query`, `path` or `glob`.", nothing)
    if found["too_large"]:
        listing += (
            f"\n[Files above 8 MiB are not searched: {found['too_large']}. Use exec with grep.]"
        )
    return listing


def _entry(entry: Json) -> str:
    name = entry["name"] + "/" * ("directory" in (entry["type"], entry["target_type"]))
    notes = {"file": f"\t{entry['size']}", "symlink": "\t(link)", "other": "\t(special)"}
    return str(name + notes.get(entry["type"], ""))


def _unless_ignored(ignored: bool) -> str:
    return "" if ignored else " Pass ignored=true to include what .gitignore leaves out."


def _listing(lines: list[str], has_more: bool, advice: str, nothing: str) -> str:
    shown = first_lines(lines)
    if has_more or len(shown) < len(lines):
        shown.append(f"[Cut after {len(shown):,}. {advice}]")
    return "\n".join(shown) or f"[{nothing}]"
