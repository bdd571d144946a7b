"""Processes that outlive their caller, with output that can be read again and rejoined."""

from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from sandboxes import environment
from sandboxes.client.calls import (
    DEFAULT_USER,
    NOTHING,
    PATIENCE_S,
    Call,
    Reply,
    ask,
    bad_reply,
    open_call,
)
from sandboxes.client.commands import CHANNELS, Channel
from sandboxes.client.terminals import Position
from sandboxes.models import Sandbox

Ref = str | int
"""A process's id, its name, or its pid as a number. The latest one that matches is meant."""
Signal = Literal["INT", "TERM", "KILL", "HUP", "QUIT", "USR1", "USR2", "STOP", "CONT", "WINCH"]
MAX_NOTE = 8192
_MAX_LISTED = 256


class Process(Reply):
    id: str = Field(pattern=r"^[0-9a-f]{12}$")
    name: str | None
    pid: int = Field(ge=1, lt=2**31, description="In the sandbox.")
    command: str = Field(description="Its first 4,000 characters.")
    user: str
    cwd: str | None
    pty: bool
    state: Literal["running", "exited"]
    exit_code: int | None = Field(ge=0, le=255, description="128 + N if signal N ended it.")
    timed_out: bool
    out_of_memory: bool
    started_at: datetime
    exited_at: datetime | None
    log_start: Position = Field(description="The offset of the oldest output that is kept.")
    log_end: Position


class NotedProcess(Process):
    note: str = Field(max_length=MAX_NOTE)
    """Whatever its starter gave."""
    was_signalled: bool = Field(False, exclude=True)
    """Rather than exiting with 128 + N by itself."""


@dataclass(frozen=True)
class Output:
    channel: Channel
    data: bytes
    """It never ends inside a character, unless the process's output does."""
    next_offset: int


class Gap(Reply):
    """The output before `offset` is no longer kept."""

    type: Literal["gap"]
    offset: Position


class Heartbeat(Reply):
    type: Literal["heartbeat"]


class End(Reply):
    """When following, the process has exited."""

    type: Literal["end"]
    process: NotedProcess


class _Start(Reply):
    offset: Position
    process: NotedProcess


class _EndOfList(Reply):
    type: Literal["end"]


_PROCESS = TypeAdapter(NotedProcess)
_START = TypeAdapter(_Start)
_LISTED: TypeAdapter[NotedProcess | _EndOfList] = TypeAdapter(NotedProcess | _EndOfList)
_NOTICE: TypeAdapter[Gap | Heartbeat | End] = TypeAdapter(
    Annotated[Gap | Heartbeat | End, Field(discriminator="type")]
)


class Log:
    """Closing this stops listening; the process carries on."""

    def __init__(self, call: Call, start: _Start, max_bytes: int | None) -> None:
        self.process = start.process
        self.offset = start.offset
        self._call = call
        self._room = max_bytes

    async def items(self) -> AsyncIterator[Output | Gap | Heartbeat | End]:
        while not isinstance(item := await self._call.receive(_NOTICE), End):
            if isinstance(item, bytes):
                yield self._output(item)
                continue
            if isinstance(item, Gap):
                self.offset = item.offset
            yield item
        self.process = item.process
        yield item

    def _output(self, item: bytes) -> Output:
        if not (channel := CHANNELS.get(item[:1])) or len(item) == 1:
            raise bad_reply("output had the wrong form")
        self.offset += len(item) - 1
        if self._room is not None:
            self._room -= len(item) - 1
            if self._room < 0:
                raise bad_reply("there was more output than was asked for")
        return Output(channel, item[1:], self.offset)

    def close(self) -> None:
        self._call.stream.close()


async def start(
    sandbox: Sandbox,
    command: str,
    *,
    name: str | None = None,
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    user: str = DEFAULT_USER,
    pty: tuple[int, int] | None = None,
    stdin: bool = True,
    timeout_s: float | None = None,
    expect_reader: bool = False,
    lossless: bool = False,
    note: str = "",
) -> NotedProcess:
    """`pty` is columns and rows. With `expect_reader`, a flood waits for the first `follow`."""
    return await ask(
        sandbox,
        "background.start",
        _PROCESS,
        command=command,
        name=name,
        user=user,
        cwd=cwd,
        env=await environment.fetch(sandbox),
        own_env=dict(env or {}),
        pty=pty,
        stdin=stdin,
        timeout_s=timeout_s,
        expect_reader=expect_reader,
        lossless=lossless,
        note=note,
    )


async def list_all(sandbox: Sandbox) -> list[NotedProcess]:
    """Oldest first, with those that exited lately."""
    found: list[NotedProcess] = []
    with await open_call(sandbox, "background.list") as call:
        while isinstance(item := await call.reply(_LISTED), NotedProcess):
            found.append(item)
            if len(found) > _MAX_LISTED:
                raise bad_reply("it listed too many processes")
    return found


async def describe(sandbox: Sandbox, process: Ref, wait_s: float = 0) -> NotedProcess:
    """After its exit, or after `wait_s`."""
    with await open_call(
        sandbox, "background.describe", wait_s + PATIENCE_S, process=process, wait_s=wait_s
    ) as call:
        return await call.reply(_PROCESS)


async def follow(
    sandbox: Sandbox, process: Ref, offset: int | None = 0, max_bytes: int | None = None
) -> Log:
    """Until the exit, or with `max_bytes` only what is there now.

    A negative offset counts back from the end, and None is the end.
    """
    call = await open_call(
        sandbox,
        "background.read",
        process=process,
        offset=offset,
        follow=max_bytes is None,
        max_bytes=max_bytes,
    )
    try:
        return Log(call, await call.reply(_START), max_bytes)
    except BaseException:
        call.stream.close()
        raise


async def send_input(
    sandbox: Sandbox, process: Ref, data: bytes, *, end: bool = False, wait_s: float = 30
) -> None:
    """Returns once the kernel has taken it all. On a pty, `end` is Ctrl-D."""
    with await open_call(
        sandbox,
        "background.input",
        wait_s + PATIENCE_S,
        process=process,
        size=len(data),
        end=end,
        wait_s=wait_s,
    ) as call:
        if data:
            await call.send(data)
        await call.reply(NOTHING)


async def send_signal(sandbox: Sandbox, process: Ref, name: Signal) -> None:
    await ask(sandbox, "background.signal", NOTHING, process=process, name=name)


async def resize(sandbox: Sandbox, process: Ref, size: tuple[int, int]) -> None:
    await ask(sandbox, "background.resize", NOTHING, process=process, size=size)


async def remove(sandbox: Sandbox, process: Ref) -> None:
    """End it and its children, and forget its log."""
    await ask(sandbox, "background.remove", NOTHING, process=process)
