"""Terminals. They belong to the sandbox, so they outlive every connection to it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from guest.protocol import WINDOW
from sandboxes import environment
from sandboxes.client.calls import DEFAULT_USER, NOTHING, Call, Reply, ask, open_call
from sandboxes.models import Sandbox

MAX_READ = 128 * 1024

Columns = Annotated[int, Field(ge=2, le=1000)]
Rows = Annotated[int, Field(ge=1, le=1000)]
Position = Annotated[int, Field(ge=0, lt=2**53)]


class Terminal(Reply):
    id: str = Field(pattern=r"^[0-9a-f]{12}$")
    pid: int = Field(ge=1, lt=2**31, description="The program's process id in the sandbox.")
    cols: Columns
    rows: Rows
    user: str
    command: str | None = Field(description="Null for the user's shell.")
    service: str | None = Field(None, description="The service that runs in it, if one does.")
    run: str | None = Field(None, description="What Run started in it, by name, if it did.")
    name: str | None = Field(None, description="What somebody renamed it to.")
    cwd: str | None = Field(None, description="Its program's present folder, if that is known.")
    created_at: datetime


class Replay(Reply):
    """The next `length` bytes are history. After them, the position is `offset`."""

    type: Literal["replay"]
    reset: bool
    length: int = Field(ge=0, le=4 * WINDOW)
    offset: Position


class TerminalSize(Reply):
    type: Literal["size"]
    cols: Columns
    rows: Rows


class TerminalExit(Reply):
    type: Literal["exit"]
    exit_code: int = Field(ge=0, le=255)


class TerminalOutput(Reply):
    text: str = Field(max_length=MAX_READ, description="With its escape sequences.")
    offset: Position = Field(description="Later than you asked for, if that is no longer kept.")
    next_offset: Position
    exit_code: int | None = Field(ge=0, le=255, description="Null until the last of the output.")


class _Terminals(Reply):
    items: list[Terminal] = Field(max_length=256)


_OUTPUT = TypeAdapter(TerminalOutput)
_TERMINAL = TypeAdapter(Terminal)
_TERMINALS = TypeAdapter(_Terminals)
Notice = Replay | TerminalSize | TerminalExit
_NOTICE: TypeAdapter[Notice] = TypeAdapter(Notice)


class Viewer:
    """One attachment. The program is paced by what the fastest viewer acknowledges."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self.unacknowledged = 0

    async def receive(self) -> bytes | Notice:
        item = await self._call.receive(_NOTICE, hold_credit=True)
        if isinstance(item, bytes):
            self.unacknowledged += len(item)
        return item

    def acknowledge(self, size: int) -> None:
        self.unacknowledged -= size
        self._call.stream.release(size)

    async def send(self, keys: bytes) -> None:
        """Waits while the program is not reading."""
        await self._call.send(keys)

    def close(self) -> None:
        self._call.stream.close()


async def create(
    sandbox: Sandbox,
    *,
    cols: int,
    rows: int,
    command: str | None = None,
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    user: str = DEFAULT_USER,
    run: str | None = None,
) -> Terminal:
    return await ask(
        sandbox,
        "terminal.create",
        _TERMINAL,
        cols=cols,
        rows=rows,
        command=command,
        cwd=cwd,
        env=await environment.fetch(sandbox),
        own_env=dict(env or {}),
        user=user,
        run=run,
    )


async def list_live(sandbox: Sandbox) -> list[Terminal]:
    return (await ask(sandbox, "terminal.list", _TERMINALS)).items


async def attach(
    sandbox: Sandbox,
    terminal_id: str,
    size: tuple[int, int] | None,
    offset: int | None,
    sizes: bool = False,
) -> Viewer:
    """`size` is columns and rows. An unknown id is reported by the first `receive`."""
    return Viewer(
        await open_call(
            sandbox,
            "terminal.attach",
            None,
            terminal_id=terminal_id,
            size=size,
            offset=offset,
            sizes=sizes,
        )
    )


async def resize(sandbox: Sandbox, terminal_id: str, size: tuple[int, int]) -> None:
    await ask(sandbox, "terminal.resize", NOTHING, terminal_id=terminal_id, size=size)


async def rename(sandbox: Sandbox, terminal_id: str, name: str | None) -> Terminal:
    return await ask(sandbox, "terminal.rename", _TERMINAL, terminal_id=terminal_id, name=name)


async def close(sandbox: Sandbox, terminal_id: str) -> None:
    """Return once the terminal's processes have ended."""
    await ask(sandbox, "terminal.close", NOTHING, terminal_id=terminal_id)


async def send_input(sandbox: Sandbox, terminal_id: str, text: str) -> None:
    await ask(sandbox, "terminal.input", NOTHING, terminal_id=terminal_id, text=text)


async def read(
    sandbox: Sandbox, terminal_id: str, *, offset: int | None, max_bytes: int, wait_s: float
) -> TerminalOutput:
    fields = {"offset": offset, "max_bytes": max_bytes, "wait_s": wait_s}
    return await ask(sandbox, "terminal.read", _OUTPUT, terminal_id=terminal_id, **fields)
