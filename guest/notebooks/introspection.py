"""Asking a kernel about code and variables."""

import json

from guest.notebooks.kernel import Kernel, quietly
from guest.notebooks.outputs import mapping
from guest.protocol import Message, StreamError

MAX_MATCHES = 500
MAX_HELP = 100_000

# Runs in the kernel, in a namespace of its own. A value's own repr may be huge or slow.
_LIST_VARIABLES = """
import json, reprlib, types
from IPython import get_ipython
shell, brief, items = get_ipython(), reprlib.Repr(), []
brief.maxstring = brief.maxother = 120
kinds_left_out = (types.ModuleType, types.FunctionType, types.BuiltinFunctionType, type)
for name, value in list(shell.user_ns.items()):
    if name.startswith("_") or shell.user_ns_hidden.get(name, items) is value:
        continue
    if issubclass(type(value), kinds_left_out) or len(items) >= 500:
        continue
    item = {"name": name, "type": type(value).__name__, "size": "", "value": ""}
    try:
        shape = value.shape if hasattr(type(value), "shape") else None
        if isinstance(shape, tuple):
            item["size"] = " \\u00d7 ".join(map(str, shape))
        elif isinstance(value, (str, bytes, bytearray, list, tuple, set, frozenset, dict, range)):
            item["size"] = str(len(value))
        if item["type"] == "DataFrame":
            text = "Columns: " + ", ".join(map(str, value.columns[:30]))
        else:
            text = brief.repr(value[:200] if type(value) in (bytes, bytearray) else value)
        item["value"] = " ".join(text.split())[:200]
    except Exception:
        pass
    items.append(item)
class Answer:
    def __repr__(self):
        return json.dumps(items)
"""
_EXPRESSION = f"(lambda space: exec({_LIST_VARIABLES!r}, space) or space['Answer']())({{}})"


async def complete(kernel: Kernel, code: str, cursor: int) -> Message:
    reply = await kernel.ask("complete_request", {"code": code, "cursor_pos": cursor})
    typed = mapping(reply.get("metadata")).get("_jupyter_types_experimental") or []
    types = {item.get("text"): item.get("type") for item in map(mapping, typed)}
    matches = (reply.get("matches") or [])[:MAX_MATCHES]
    return {
        "matches": [{"text": str(text), "type": str(types.get(text) or "")} for text in matches],
        "start": reply.get("cursor_start", cursor),
        "end": reply.get("cursor_end", cursor),
    }


async def inspect(kernel: Kernel, code: str, cursor: int) -> Message:
    request = {"code": code, "cursor_pos": cursor, "detail_level": 0}
    text = mapping((await kernel.ask("inspect_request", request)).get("data")).get("text/plain")
    return {"text": str(text)[:MAX_HELP] if text else None}


async def variables(kernel: Kernel) -> Message:
    if kernel.state in ("off", "dead"):
        return {"items": []}
    if kernel.state != "idle":
        raise StreamError("kernel_busy", "The kernel is busy.")
    if kernel.info.get("implementation") != "ipython":
        raise StreamError("not_python", "Only a Python kernel can list its variables.")
    reply = await kernel.ask("execute_request", quietly("", {"items": _EXPRESSION}))
    result = mapping(mapping(reply.get("user_expressions")).get("items"))
    try:
        return {"items": json.loads(result["data"]["text/plain"])}
    except (KeyError, TypeError, ValueError):
        cause = result.get("evalue") or "It gave no answer."
        raise StreamError("kernel_error", f"The kernel could not list them: {cause}") from None
