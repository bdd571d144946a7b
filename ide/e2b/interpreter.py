"""E2B's code interpreter, on Forkyard's code contexts."""

import json
import re
import time
from collections.abc import AsyncIterator
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from guest.paths import HOME
from ide.api.sandbox_schemas import Env
from ide.e2b.http import Answer, Message, Request, as_json, parse
from ide.e2b.rpc import Json
from sandboxes.client import code
from sandboxes.errors import NotFound, Problem
from sandboxes.models import new_id

# Its contexts are its own: as with E2B, they run as root and give extra formats.
_PREFIX = "e2b-"
_DEFAULTS = {f"{_PREFIX}{language}": language for language in ("python", "javascript")}
_SHORT_NAMES = {"js": "javascript", "ts": "typescript", "python3": "python", "sh": "bash"}
# The client ends a run by disconnecting.
_LONGEST_RUN_S = 7 * 86_400
_FORMATS = {
    "text/plain": "text",
    "text/html": "html",
    "text/markdown": "markdown",
    "text/latex": "latex",
    "image/svg+xml": "svg",
    "image/png": "png",
    "image/jpeg": "jpeg",
    "application/pdf": "pdf",
    "application/json": "json",
    "application/javascript": "javascript",
    "e2b/data": "data",
    "e2b/chart": "chart",
}
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_REQUIRE = 'globalThis.require ??= (await import("node:module")).createRequire(process.cwd() + "/")'
_PRELUDES = {
    "python": f"exec({Path(__file__).with_name('prelude.ipy').read_text()!r}, {{}})",
    "javascript": _REQUIRE,
    "typescript": _REQUIRE,
}

Language = Annotated[
    str,
    Field(pattern=r"^[A-Za-z0-9+#._-]{1,40}$"),
    AfterValidator(lambda name: _SHORT_NAMES.get(name.lower(), name.lower())),
]


class _Run(Message):
    model_config = {"alias_generator": None}

    code: str
    context_id: str | None = None
    language: Language | None = None
    env_vars: Env | None = None


class _NewContext(Message):
    language: Language | None = None
    cwd: str | None = Field(None, max_length=4096)


def _shown(context: code.CodeContext) -> Json:
    return {"id": context.name, "language": context.language.lower(), "cwd": context.cwd}


async def _live(request: Request) -> dict[str, code.CodeContext]:
    found = (await code.list_live(request.sandbox)).contexts
    return {context.name: context for context in found if context.name.startswith(_PREFIX)}


def _no_such_context() -> NotFound:
    detail = "There is no such context. Only a microVM keeps contexts through a stop or a fork."
    return NotFound("context_not_found", detail)


def _result(output: code.DisplayOutput | code.ResultOutput) -> Json:
    known = {_FORMATS[kind]: value for kind, value in output.data.items() if kind in _FORMATS}
    text = known.get("text")
    if isinstance(text, str) and len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        known["text"] = text[1:-1]
    return known | {
        "type": "result",
        "is_main_result": isinstance(output, code.ResultOutput),
        "extra": {kind: value for kind, value in output.data.items() if kind not in _FORMATS},
    }


def _text(channel: str, text: str) -> Json:
    return {"type": channel, "text": text, "timestamp": time.time_ns()}


def _translated(event: code.Event) -> list[Json]:
    match event:
        case code.OutputEvent(output=code.StreamOutput() as output):
            return [_text(output.name, output.text)]
        case code.OutputEvent(output=code.ErrorOutput() as error):
            traceback = _COLOURS.sub("", "\n".join(error.traceback))
            return [_error(error.ename, error.evalue, traceback)]
        case code.OutputEvent(
            type="output", output=code.DisplayOutput() | code.ResultOutput() as shown
        ):
            return [_result(shown)]
        case code.CodeEnd():
            lost = _text("stderr", "[Forkyard: some output was too large or not read in time.]\n")
            count = {"type": "number_of_executions", "execution_count": event.execution_count}
            return [*[lost] * event.truncated, count, {"type": "end_of_execution"}]
    return []


def _error(name: str, value: str, traceback: str = "") -> Json:
    return {"type": "error", "name": name, "value": value, "traceback": traceback}


def _line(message: Any) -> bytes:
    return json.dumps(message).encode() + b"\n"


async def _lines(execution: code.CodeExecution) -> AsyncIterator[bytes]:
    try:
        async for event in execution.events():
            if messages := _translated(event):
                yield b"".join(map(_line, messages))
    except Problem as problem:
        # Otherwise the connection is cut, and the SDK asks whether the sandbox still runs.
        if problem.status >= 500:
            raise
        yield _line(_error("KernelDied", problem.detail))


async def execute(request: Request) -> Answer:
    body = parse(_Run, request.body)
    kernel: str | None = body.language or "python"
    name = body.context_id or f"{_PREFIX}{kernel}"
    if body.context_id:
        kernel = _DEFAULTS.get(name)
        if not kernel and name not in await _live(request):
            raise _no_such_context()
    run = code.Code(
        body.code,
        context=name,
        kernel=kernel,
        timeout_s=_LONGEST_RUN_S,
        env=body.env_vars or {},
        preludes=_PRELUDES,
        ends_with_caller=True,
        as_root=True,
    )
    execution = request.cleanup.enter_context(closing(await code.start(request.sandbox, run)))
    return Answer(200, _lines(execution), {"Content-Type": "application/x-ndjson"})


async def create_context(request: Request) -> Answer:
    body = parse(_NewContext, request.body)
    kernel, name = body.language or "python", f"{_PREFIX}{new_id()}"
    context = await code.create_context(request.sandbox, name, kernel, body.cwd, {}, as_root=True)
    return as_json(_shown(context))


async def list_contexts(request: Request) -> Answer:
    """E2B always has the default ones. Here they are listed, but start at their first use."""
    installed = {spec.language.lower() for spec in await code.list_kernels(request.sandbox)}
    defaults = {
        name: {"id": name, "language": language, "cwd": HOME}
        for name, language in _DEFAULTS.items()
        if language in installed
    }
    live = {name: _shown(context) for name, context in (await _live(request)).items()}
    return as_json(list((defaults | live).values()))


async def control_context(request: Request) -> Answer:
    if (name := request.arguments["context"]) in await _live(request):
        action: Any = "delete" if request.method == "DELETE" else "restart"
        await code.control_context(request.sandbox, name, action)
    elif name not in _DEFAULTS:
        raise _no_such_context()
    return Answer()
