"""Tool: code on a Jupyter kernel."""

import base64
import secrets
from typing import Annotated

from mcp.types import ImageContent
from pydantic import Field

from ide.mcp.clipping import MAX_CHARACTERS, clip, image, plain
from ide.mcp.commands import DEFAULT_WAIT_S
from ide.mcp.rest import Api, Json, Refused, Rest, SandboxId

MAX_IMAGES = 8
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_TEXTS = ("text/markdown", "text/plain", "text/html", "text/latex", "image/svg+xml")


async def run_code(
    api: Api,
    sandbox: SandboxId,
    code: str,
    language: Annotated[
        str | None, Field(description="Python, unless you name another installed kernel.")
    ] = None,
    context: Annotated[
        str | None, Field(description="Any name. Each context has variables of its own.")
    ] = None,
    timeout_s: Annotated[
        float, Field(description="Then the code is interrupted, and its variables are kept.")
    ] = DEFAULT_WAIT_S,
) -> list[str | ImageContent]:
    """Run code as in a notebook cell. Variables and imports last between calls.

    Returns what it printed, the value of its last expression and any traceback. Plots and other
    images that it displays come back as images. `%pip install NAME` adds a package.
    """
    result = await api.post(
        f"/sandboxes/{sandbox}/code",
        code=code,
        kernel=language,
        context=context,
        timeout_s=timeout_s,
    )
    images: list[ImageContent] = []
    text = plain("".join(_words(output, images) for output in result["outputs"])).rstrip("\n")
    if len(text) > MAX_CHARACTERS:
        text = clip(text, rest=await _save(api, sandbox, text))
    notes = []
    if result["truncated"]:
        notes.append("[The sandbox dropped output past its limit. Write large results to a file.]")
    if result["timed_out"]:
        outcome = "ignored the interrupt" if result["status"] == "running" else "was interrupted"
        notes.append(f"[After {timeout_s:g} s the code {outcome}. A larger timeout_s allows more.]")
    if result["status"] == "died":
        notes.append("[The kernel died, and its variables are lost. The next call starts another.]")
    return ["\n".join(filter(None, [text, *notes])) or "[No output.]", *images]


def _words(output: Json, images: list[ImageContent]) -> str:
    """An output as text. An image is added to `images`, and leaves a mark in its place."""
    if output["output_type"] == "stream":
        return str(output["text"])
    if output["output_type"] == "error":
        return "\n".join(output["traceback"] or [f"{output['ename']}: {output['evalue']}"]) + "\n"
    data = {kind: value for kind, value in output["data"].items() if isinstance(value, str)}
    if encoded := next((data[kind] for kind in _IMAGES if kind in data), None):
        if len(images) == MAX_IMAGES:
            return f"[An image is left out: a call returns {MAX_IMAGES}. Display it again.]\n"
        try:
            picture = image(base64.b64decode(encoded))
        except ValueError:
            picture = None
        if picture is None:
            return "[An image is left out: it is damaged or too large. Draw it smaller.]\n"
        images.append(picture)
        return f"[Image {len(images)}]\n"
    kinds = [kind for kind in _TEXTS if kind in data]
    if len(kinds) > 1 and data[kinds[0]].startswith("<IPython.core.display."):
        del kinds[0]
    return f"{data[kinds[0]]}\n" if kinds else f"[An output of {', '.join(output['data'])}]\n"


async def _save(api: Rest, sandbox: str, text: str) -> str:
    """Running the code again to see the rest might not be harmless."""
    path = f"/tmp/code-output-{secrets.token_hex(4)}.txt"
    try:
        content = text.encode(errors="replace")
        await api.call("PUT", f"/sandboxes/{sandbox}/files", {"path": path}, content)
    except Refused:
        return "Print less at a time to see them."
    return f"The whole output is in {path}, for read_file or search_files."
