"""E2B's commands and PTYs, which are Forkyard's background processes."""

import base64
import shlex
import signal
from collections.abc import AsyncIterator
from contextlib import closing, suppress
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ide.e2b import rpc
from ide.e2b.filesystem import absolute
from ide.e2b.http import Message, Request, parse
from ide.e2b.rpc import Events, Json
from sandboxes.client import background
from sandboxes.errors import Invalid, Problem

_SIGNALS: dict[str | int, background.Signal] = {
    **dict.fromkeys(("SIGNAL_SIGTERM", 15), "TERM"),
    **dict.fromkeys(("SIGNAL_SIGKILL", 9), "KILL"),
}
_INPUT_PIECE = 512 * 1024


def _decoded(text: object) -> bytes:
    if not isinstance(text, str):
        raise ValueError("must be base64")
    return base64.urlsafe_b64decode(f"{text}==")  # Protobuf allows either alphabet.


Bytes = Annotated[bytes, BeforeValidator(_decoded)]
Variable = Annotated[str, Field(pattern=r"^[^=]+$")]


class _Config(Message):
    cmd: str = Field(min_length=1)
    args: list[str] = []
    envs: dict[Variable, str] = {}
    cwd: str | None = None


class _Size(Message):
    cols: int = Field(80, ge=1, le=65_535)
    rows: int = Field(24, ge=1, le=65_535)


class _Pty(Message):
    size: _Size


class _Start(Message):
    process: _Config
    pty: _Pty | None = None
    tag: str | None = Field(None, max_length=200)
    stdin: bool = True


class _Selector(Message):
    pid: int = Field(0, ge=0, lt=2**32)
    tag: str = Field("", max_length=200)


class _Selection(Message):
    process: _Selector

    @property
    def ref(self) -> background.Ref:
        return self.process.tag or self.process.pid


class _Update(_Selection):
    pty: _Pty | None = None


class _Input(Message):
    stdin: Bytes = b""
    pty: Bytes = b""


class _Data(Message):
    input: _Input


class _SendInput(_Selection, _Data):
    pass


class _InputEvent(Message):
    start: _Selection | None = None
    data: _Data | None = None


class _Signal(_Selection):
    signal: Literal["SIGNAL_SIGTERM", "SIGNAL_SIGKILL", 15, 9]


def _ending(process: background.NotedProcess) -> Json:
    if process.timed_out:
        raise rpc.timed_out()
    code = process.exit_code or 0
    if process.was_signalled and code - 128 in signal.valid_signals():
        status = f"signal: {(signal.strsignal(code - 128) or '').lower()}"
        end = {"exitCode": -1, "exited": False, "status": status}
    else:
        end = {"exitCode": code, "exited": True, "status": (status := f"exit status {code}")}
    cause = " (the sandbox ran out of memory)" if process.out_of_memory else ""
    return end | ({"error": status + cause} if code else {})


async def _events(log: background.Log) -> Events:
    yield {"event": {"start": {"pid": log.process.pid}}}
    async for item in log.items():
        match item:
            case background.Output():
                channel = "pty" if log.process.pty else item.channel
                yield {"event": {"data": {channel: base64.b64encode(item.data).decode()}}}
            case background.Gap():
                notice = b"\n[Forkyard: some output was lost, because it was not read in time.]\n"
                channel = "pty" if log.process.pty else "stderr"
                yield {"event": {"data": {channel: base64.b64encode(notice).decode()}}}
            case background.Heartbeat():
                yield {"event": {"keepalive": {}}}
            case background.End():
                yield {"event": {"end": _ending(item.process)}}


@rpc.streams_out(_Start)
async def start(request: Request, body: _Start) -> Events:
    config, user = body.process, rpc.unix_user(request)
    note = config.model_dump_json()
    process = await background.start(
        request.sandbox,
        f"exec {shlex.join([config.cmd, *config.args])}",
        name=body.tag,
        cwd=absolute(config.cwd or "", user),
        env=config.envs,
        user=user,
        pty=(body.pty.size.cols, body.pty.size.rows) if body.pty else None,
        stdin=body.stdin,
        timeout_s=rpc.timeout_s(request),
        expect_reader=True,
        note=note if len(note) <= background.MAX_NOTE else "",
    )
    log = await background.follow(request.sandbox, process.id)
    async for event in _events(request.cleanup.enter_context(closing(log))):
        yield event


@rpc.streams_out(_Selection)
async def connect(request: Request, body: _Selection) -> Events:
    log = await background.follow(request.sandbox, body.ref, offset=None)
    request.cleanup.enter_context(closing(log))
    if log.process.state != "running":
        raise Problem("process_exited", f"The process has exited, with {log.process.exit_code}.")
    async for event in rpc.until_timeout(request, _events(log)):
        yield event


def _listed(process: background.NotedProcess) -> Json:
    config = {"cmd": "/bin/bash", "args": ["-c", process.command], "cwd": process.cwd}
    with suppress(Invalid):  # It was started some other way, or its command was too long to note.
        config = parse(_Config, process.note.encode()).model_dump()
    return {"pid": process.pid, "tag": process.name, "config": config}


@rpc.unary(Message)
async def list_running(request: Request, body: Message) -> Json:
    found = await background.list_all(request.sandbox)
    return {"processes": [_listed(process) for process in found if process.state == "running"]}


@rpc.unary(_Update)
async def update(request: Request, body: _Update) -> Json:
    if body.pty:
        await background.resize(request.sandbox, body.ref, (body.pty.size.cols, body.pty.size.rows))
    return {}


async def _feed(request: Request, process: background.Ref, given: _Input) -> None:
    data = given.stdin or given.pty
    for start in range(0, len(data) or 1, _INPUT_PIECE):
        await background.send_input(request.sandbox, process, data[start : start + _INPUT_PIECE])


@rpc.unary(_SendInput)
async def send_input(request: Request, body: _SendInput) -> Json:
    await _feed(request, body.ref, body.input)
    return {}


@rpc.streams_in(_InputEvent)
async def stream_input(request: Request, events: AsyncIterator[_InputEvent]) -> Json:
    process = None
    async for event in events:
        if event.start:
            process = await background.describe(request.sandbox, event.start.ref)
        elif event.data and process:
            await _feed(request, process.id, event.data.input)
        elif event.data:
            raise Invalid("invalid_request", "The first event must be `start`.")
    return {}


@rpc.unary(_Selection)
async def close_stdin(request: Request, body: _Selection) -> Json:
    await background.send_input(request.sandbox, body.ref, b"", end=True)
    return {}


@rpc.unary(_Signal)
async def send_signal(request: Request, body: _Signal) -> Json:
    await background.send_signal(request.sandbox, body.ref, _SIGNALS[body.signal])
    return {}
