"""Processes that last as long as the caller listens, with raw bytes both ways."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Literal, Self

from pydantic import Field, TypeAdapter

from sandboxes import environment
from sandboxes.client.calls import DEFAULT_USER, NOTHING, Call, Reply, ask, bad_reply, open_call
from sandboxes.client.commands import CHANNELS, Channel, CommandStart
from sandboxes.models import Sandbox


@dataclass(frozen=True)
class Pty:
    size: tuple[int, int]
    """Columns and rows."""
    modes: Sequence[tuple[int, int]] = ()
    """Numbers and values, as in RFC 4254, section 8."""


class ProcessExit(Reply):
    type: Literal["exit"]
    exit_code: int = Field(ge=0, le=255, description="128 + N if signal N ended the process.")
    out_of_memory: bool


_START = TypeAdapter(CommandStart)
_EXIT = TypeAdapter(ProcessExit)


class Process:
    """Closing the call hangs the process up, and kills it if it has not ended 2 s later."""

    def __init__(self, sandbox: Sandbox, call: Call, pid: int) -> None:
        self.call = call
        """What is sent on it is the input, and its `end` is the input's end."""
        self.pid = pid
        self._sandbox = sandbox

    @classmethod
    async def started(cls, sandbox: Sandbox, call: Call) -> Self:
        try:
            return cls(sandbox, call, (await call.reply(_START)).pid)
        except BaseException:
            call.stream.close()
            raise

    async def receive(self) -> tuple[Channel, bytes] | ProcessExit:
        if not isinstance(item := await self.call.receive(_EXIT), bytes):
            return item
        if not (channel := CHANNELS.get(item[:1])):
            raise bad_reply("output had the wrong form")
        return channel, item[1:]

    async def send_signal(self, name: str) -> None:
        """To the process's group. The name is as in `INT`."""
        await ask(self._sandbox, "process.signal", NOTHING, pid=self.pid, name=name)

    async def resize(self, size: tuple[int, int]) -> None:
        await ask(self._sandbox, "process.resize", NOTHING, pid=self.pid, size=size)


async def start(
    sandbox: Sandbox,
    command: str | None,
    *,
    env: Mapping[str, str],
    pty: Pty | None = None,
    program: Literal["sftp", "scp"] | None = None,
    cwd: str | None = None,
    user: str = DEFAULT_USER,
) -> Process:
    """With no command, the user's shell.

    `program` is one of the agent's own. It runs if there is no command, and otherwise stands in
    for a missing program of that name.
    """
    call = await open_call(
        sandbox,
        "process.run",
        None,
        command=command,
        user=user,
        cwd=cwd,
        env=await environment.fetch(sandbox),
        own_env=dict(env),
        terminal=pty and asdict(pty),
        program=program,
    )
    return await Process.started(sandbox, call)
