"""Running shell commands."""

import codecs
from collections.abc import AsyncIterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field, TypeAdapter

from sandboxes import environment
from sandboxes.client.calls import DEFAULT_USER, PATIENCE_S, Call, Reply, bad_reply, open_call
from sandboxes.models import Sandbox

DEFAULT_TIMEOUT_S = 300.0
MAX_COLLECTED_BYTES = 4 * 1024 * 1024
MAX_CLIPPED_BYTES = 64 * 1024 * 1024

Channel = Literal["stdout", "stderr"]
CHANNELS: dict[bytes, Channel] = {b"\x01": "stdout", b"\x02": "stderr"}
_Decoder = codecs.getincrementaldecoder("utf-8")


@dataclass(frozen=True)
class Command:
    command: str
    cwd: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    user: str = DEFAULT_USER
    stdin: bytes = b""
    timeout_s: float = DEFAULT_TIMEOUT_S


class CommandStart(Reply):
    type: Literal["start"]
    pid: int = Field(ge=1, lt=2**31, description="The shell's, which is also its process group.")


class CommandOutput(BaseModel):
    type: Channel
    data: str


class _Outcome(Reply):
    exit_code: int = Field(ge=0, le=255, description="128 + N if signal N ended the command.")
    timed_out: bool
    out_of_memory: bool = Field(
        description="The command failed, and the memory limit killed a process while it ran."
    )
    truncated: bool = Field(description="Output past the limit was left out.")


class CommandExit(_Outcome):
    type: Literal["exit"]


class CommandResult(_Outcome):
    model_config = {"str_max_length": MAX_COLLECTED_BYTES}

    stdout: str
    stderr: str


_START = TypeAdapter(CommandStart)
_EXIT = TypeAdapter(CommandExit)


class Execution:
    """A command that has started. Closing this stops listening; the command carries on."""

    def __init__(self, call: Call, max_output: int | None) -> None:
        self._call = call
        self._max_output = max_output
        self._sizes = dict.fromkeys(CHANNELS.values(), 0)

    async def chunks(self) -> AsyncIterator[tuple[Channel, bytes] | CommandExit]:
        """Output as it was written, and then the exit."""
        while isinstance(item := await self._call.receive(_EXIT), bytes):
            if not (channel := CHANNELS.get(item[:1])) or len(item) == 1:
                raise bad_reply("output had the wrong form")
            self._sizes[channel] += len(item) - 1
            if self._max_output and self._sizes[channel] > self._max_output:
                raise bad_reply("there was more output than was asked for")
            yield channel, item[1:]
        yield item

    async def events(self) -> AsyncIterator[CommandOutput | CommandExit]:
        """Output as text, with no character split between events, and then the exit."""
        decoders = {channel: _Decoder("replace") for channel in CHANNELS.values()}
        async for item in self.chunks():
            if isinstance(item, tuple):
                if text := decoders[item[0]].decode(item[1]):
                    yield CommandOutput(type=item[0], data=text)
                continue
            for channel, decoder in decoders.items():
                # Half a character is the command's own fault, unless the limit cut it.
                is_whole = self._sizes[channel] != self._max_output
                if is_whole and (text := decoder.decode(b"", final=True)):
                    yield CommandOutput(type=channel, data=text)
            yield item

    def close(self) -> None:
        self._call.stream.close()


async def start(
    sandbox: Sandbox, command: Command, max_output: int | None = None
) -> tuple[CommandStart, Execution]:
    call = await open_call(
        sandbox,
        "exec",
        command.timeout_s + PATIENCE_S,
        command=command.command,
        user=command.user,
        cwd=command.cwd,
        env=await environment.fetch(sandbox),
        own_env=dict(command.env),
        stdin_size=len(command.stdin),
        timeout_s=command.timeout_s,
        max_output=max_output,
    )
    try:
        if command.stdin:
            await call.send(command.stdin)
        return await call.reply(_START), Execution(call, max_output)
    except BaseException:
        call.stream.close()
        raise


async def run(sandbox: Sandbox, command: Command) -> CommandResult:
    """Wait for the command, keeping the first MAX_COLLECTED_BYTES of each kind of output."""
    output = {channel: bytearray() for channel in CHANNELS.values()}
    _, execution = await start(sandbox, command, MAX_COLLECTED_BYTES)
    with closing(execution):
        async for event in execution.events():
            if isinstance(event, CommandOutput):
                output[event.type] += event.data.encode()
    return CommandResult(
        stdout=output["stdout"].decode(),
        stderr=output["stderr"].decode(),
        **event.model_dump(exclude={"type"}),
    )


async def run_clipped(sandbox: Sandbox, command: Command, max_bytes: int) -> CommandResult:
    """Keep the start and the end of each kind of output, since a summary tends to come last."""
    heads, tails = ({channel: bytearray() for channel in CHANNELS.values()} for _ in range(2))
    sizes, half = dict.fromkeys(CHANNELS.values(), 0), max_bytes // 2
    _, execution = await start(sandbox, command, MAX_CLIPPED_BYTES)
    with closing(execution):
        async for item in execution.chunks():
            if isinstance(item, tuple):
                channel, data = item
                room = half - len(heads[channel])
                heads[channel] += data[:room]
                tails[channel] += data[room:]
                del tails[channel][:-half]
                sizes[channel] += len(data)
    assert isinstance(item, CommandExit)
    outcome = item.model_dump(exclude={"type"})
    for channel, size in sizes.items():
        if (left_out := size - 2 * half) > 0:
            heads[channel] += b"\n[%d bytes left out]\n" % left_out
            outcome["truncated"] = True
        outcome[channel] = (heads[channel] + tails[channel]).decode(errors="replace")
    return CommandResult(**outcome)
