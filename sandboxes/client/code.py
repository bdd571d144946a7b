"""Running code on Jupyter kernels, in contexts whose state lasts."""

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from sandboxes import environment
from sandboxes.client.calls import NOTHING, PATIENCE_S, Call, Reply, ask, bad_reply, open_call
from sandboxes.models import Purpose, Sandbox

DEFAULT_TIMEOUT_S = 300.0
# What the agent allows itself, with room for JSON's escapes.
_MAX_BYTES = 48 * 1024 * 1024
# An output is held whole until its caller has read it, and anybody can be an embed's reader.
_MAX_ANONYMOUS_OUTPUT = 2 * 1024 * 1024
_MAX_OUTPUTS = 4000
# An empty list takes 2 bytes to send and 56 to hold.
_MAX_CONTAINERS = 2_000_000
# A kernel may take this long to start.
_START_S = 125.0

KernelState = Literal["off", "starting", "idle", "busy", "dead"]


class _Large(Reply):
    model_config = {"str_max_length": _MAX_BYTES}


class StreamOutput(_Large):
    output_type: Literal["stream"]
    name: Literal["stdout", "stderr"]
    text: str


class DisplayOutput(_Large):
    output_type: Literal["display_data"]
    data: dict[str, Any] = Field(description="By MIME type. Images other than SVG are base64.")
    metadata: dict[str, Any]


class ResultOutput(_Large):
    output_type: Literal["execute_result"]
    data: dict[str, Any]
    metadata: dict[str, Any]
    execution_count: int | None


class ErrorOutput(_Large):
    output_type: Literal["error"]
    ename: str
    evalue: str
    traceback: list[str] = Field(description="With ANSI colours.")


Output = Annotated[
    StreamOutput | DisplayOutput | ResultOutput | ErrorOutput, Field(discriminator="output_type")
]


class OutputEvent(Reply):
    type: Literal["output", "update_display"]
    output: Output
    display_id: str | None = None


class ClearEvent(Reply):
    type: Literal["clear_output"]
    wait: bool


class _Ending(Reply):
    status: Literal["ok", "error", "died", "running"] = Field(
        description="`died`: the kernel and its state are gone, and the last output says why. "
        "`running`: the code ignored the interrupts that followed its timeout."
    )
    context: str | None = Field(description="Null for a notebook's kernel.")
    execution_count: int | None
    timed_out: bool
    truncated: bool = Field(description="Output past the limit was left out.")


class CodeEnd(_Ending):
    type: Literal["result"]


class CodeResult(_Ending):
    outputs: list[Output] = Field(description="As in nbformat 4.")


class KernelSpec(Reply):
    name: str
    display_name: str
    language: str


class CodeContext(Reply):
    name: str
    kernel: str
    language: str
    cwd: str
    state: KernelState
    problem: str | None = Field(description="Why it is dead. The next run starts it afresh.")


class NotebookKernel(Reply):
    path: str
    kernel: str
    state: KernelState


class _Specs(Reply):
    items: list[KernelSpec] = Field(max_length=100)


class LiveKernels(Reply):
    contexts: list[CodeContext] = Field(max_length=64)
    notebooks: list[NotebookKernel] = Field(max_length=64)


Event = OutputEvent | ClearEvent | CodeEnd
_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])
_STRING = re.compile(rb'"(?:[^"\\]++|\\.?)*+"?')
_LEFT_OUT = OutputEvent(
    type="output",
    output=StreamOutput(
        output_type="stream", name="stderr", text="[An output that cannot be sent is left out.]\n"
    ),
)
_SPECS = TypeAdapter(_Specs)
_LIVE = TypeAdapter(LiveKernels)
_CONTEXT = TypeAdapter(CodeContext)


@dataclass(frozen=True)
class Code:
    code: str
    context: str | None = None
    kernel: str | None = None
    notebook: str | None = None
    timeout_s: float = DEFAULT_TIMEOUT_S
    env: Mapping[str, str] = field(default_factory=dict)
    """For this run alone."""
    preludes: Mapping[str, str] = field(default_factory=dict)
    """By language, code that each kernel runs once, unseen."""
    ends_with_caller: bool = False
    """Whether closing the execution interrupts the code."""
    as_root: bool = False
    """For a context that this run makes."""


class CodeExecution:
    """Code that is queued. Closing this stops listening; the code carries on until its timeout."""

    def __init__(self, call: Call, is_streamed: bool, max_output: int) -> None:
        self._call = call
        self._is_streamed = is_streamed
        self._max_output = max_output
        self._max_containers = _MAX_CONTAINERS * max_output // _MAX_BYTES

    async def events(self) -> AsyncIterator[Event]:
        """The last is a CodeEnd."""
        unfinished = bytearray()
        size = containers = 0
        while data := await self._call.read():
            size += len(data)
            if size > _MAX_BYTES:
                raise bad_reply("there was more output than is allowed")
            *ends, rest = data.split(b"\n")
            for end in ends:
                line, unfinished = unfinished + end, bytearray()
                more = _count_containers(line)
                fits = len(line) <= self._max_output and containers + more <= self._max_containers
                containers += more * fits
                event = _parse(line) if fits else _LEFT_OUT
                yield event
                if isinstance(event, CodeEnd):
                    return
                if self._is_streamed:
                    size = containers = 0
            unfinished += rest
            del unfinished[self._max_output + 1 :]
        raise bad_reply("it ended too soon")

    def close(self) -> None:
        self._call.stream.close()


def _count_containers(line: bytearray) -> int:
    """An upper bound, which is exact when it matters."""
    if (count := line.count(b"[") + line.count(b"{")) < _MAX_CONTAINERS // _MAX_OUTPUTS:
        return count
    return sum(map(_STRING.sub(b"", line).count, (b"[", b"{")))


def _parse(line: bytearray) -> Event:
    try:
        return _EVENT.validate_json(line)
    except ValidationError:
        if line.startswith(b'{"type":"output"'):  # Such as one with half of a surrogate pair.
            return _LEFT_OUT
        raise bad_reply("an output had the wrong form") from None


async def _submit(sandbox: Sandbox, code: Code, is_streamed: bool) -> CodeExecution:
    text = code.code.encode()
    call = await open_call(
        sandbox,
        "context.run",
        code.timeout_s + _START_S + PATIENCE_S,
        code_size=len(text),
        context=code.context,
        kernel=code.kernel,
        notebook=code.notebook,
        env=await environment.fetch(sandbox),
        timeout_s=code.timeout_s,
        streamed=is_streamed,
        own_env=dict(code.env),
        preludes=dict(code.preludes),
        ends_with_caller=code.ends_with_caller,
        as_root=code.as_root,
    )
    try:
        if text:
            await call.send(text)
        if is_streamed:
            await call.reply(NOTHING)
        most = _MAX_ANONYMOUS_OUTPUT if sandbox.purpose == Purpose.EMBED else _MAX_BYTES
        return CodeExecution(call, is_streamed, most)
    except BaseException:
        call.stream.close()
        raise


async def start(sandbox: Sandbox, code: Code) -> CodeExecution:
    return await _submit(sandbox, code, is_streamed=True)


async def run(sandbox: Sandbox, code: Code) -> CodeResult:
    """The outputs as they stand at the end, with clears and display updates applied."""
    outputs = []
    with closing(await _submit(sandbox, code, is_streamed=False)) as execution:
        async for event in execution.events():
            if isinstance(event, OutputEvent):
                outputs.append(event.output)
            if len(outputs) > _MAX_OUTPUTS:
                raise bad_reply("there were more outputs than are allowed")
    return CodeResult(outputs=outputs, **event.model_dump(exclude={"type"}))


async def list_kernels(sandbox: Sandbox) -> list[KernelSpec]:
    return (await ask(sandbox, "kernel.list", _SPECS, env=await environment.fetch(sandbox))).items


async def list_live(sandbox: Sandbox) -> LiveKernels:
    return await ask(sandbox, "context.list", _LIVE)


async def create_context(
    sandbox: Sandbox,
    name: str,
    kernel: str | None,
    cwd: str | None,
    env: Mapping[str, str],
    *,
    as_root: bool = False,
) -> CodeContext:
    """Returns once its kernel is ready."""
    fields = {"name": name, "kernel": kernel, "cwd": cwd, "own_env": env, "as_root": as_root}
    return await _ask_patiently(sandbox, "context.create", fields)


async def control_context(
    sandbox: Sandbox, name: str, action: Literal["interrupt", "restart", "delete"]
) -> CodeContext:
    return await _ask_patiently(sandbox, "context.control", {"name": name, "action": action})


async def _ask_patiently(sandbox: Sandbox, op: str, fields: dict[str, Any]) -> CodeContext:
    env = await environment.fetch(sandbox)
    return await ask(sandbox, op, _CONTEXT, patience_s=_START_S, env=env, **fields)
