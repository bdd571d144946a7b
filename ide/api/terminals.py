"""REST: a sandbox's terminals."""

from typing import Annotated

from ninja import Query, Router, Status
from pydantic import Field

from ide.api.base import ApiRequest, Body, running_sandbox
from ide.api.commands import ProcessOptions, ShellText
from ide.api.idempotency import idempotent
from ide.api.paging import Page
from sandboxes.client import terminals
from sandboxes.client.terminals import Columns, Rows, Terminal
from sandboxes.models import Role

router = Router(tags=["Terminals"])


class NewTerminal(ProcessOptions):
    cols: Columns = 80
    rows: Rows = 24
    command: ShellText | None = None


class TerminalChanges(Body):
    name: str | None = Field(min_length=1, max_length=60, description="Null takes the name away.")


class TerminalInput(Body):
    text: str = Field(
        max_length=65_536, description="As typed: `\\r` is Enter, and `\\u0003` is Ctrl-C."
    )


class Dimensions(Body):
    cols: Columns
    rows: Rows


Offset = Annotated[
    int | None, Query(ge=0, lt=2**53, description="A `next_offset`. Without it, the latest output.")
]
MaxBytes = Annotated[int, Query(ge=4, le=terminals.MAX_READ)]
Wait = Annotated[
    float, Query(ge=0, le=60, description="Wait this long at most for output and then a lull.")
]

ONE = "/sandboxes/{sandbox_id}/terminals/{terminal_id}"
A_SHELL = NewTerminal.model_validate({})


@router.post(
    "/sandboxes/{sandbox_id}/terminals", response={201: Terminal}, summary="Open a terminal"
)
@idempotent
async def create_terminal(
    request: ApiRequest, sandbox_id: str, body: NewTerminal = A_SHELL
) -> Status[Terminal]:
    """Runs `command`, or else the user's shell, until it exits or the terminal is closed.

    Use its `input` and `output`, or attach at `/ws/sandboxes/{sandbox_id}/terminals/{id}`.
    """
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    return Status(201, await terminals.create(sandbox, **body.model_dump()))


@router.get("/sandboxes/{sandbox_id}/terminals", response=Page[Terminal], summary="List terminals")
async def list_terminals(request: ApiRequest, sandbox_id: str) -> Page[Terminal]:
    """Those whose program is still running, oldest first, on one page."""
    sandbox = await running_sandbox(request, sandbox_id, Role.VIEWER)
    return Page(items=await terminals.list_live(sandbox), next_cursor=None)


@router.patch(ONE, response=Terminal, summary="Name a terminal")
async def rename_terminal(
    request: ApiRequest, sandbox_id: str, terminal_id: str, body: TerminalChanges
) -> Terminal:
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    return await terminals.rename(sandbox, terminal_id, body.name)


@router.delete(
    ONE,
    response={204: None},
    summary="Close a terminal",
)
async def close_terminal(request: ApiRequest, sandbox_id: str, terminal_id: str) -> Status[None]:
    """Ends every process in it, background jobs included."""
    await terminals.close(await running_sandbox(request, sandbox_id, Role.EDITOR), terminal_id)
    return Status(204, None)


@router.post(f"{ONE}/input", response={204: None}, summary="Type in a terminal")
@idempotent
async def type_in_terminal(
    request: ApiRequest, sandbox_id: str, terminal_id: str, body: TerminalInput
) -> Status[None]:
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    await terminals.send_input(sandbox, terminal_id, body.text)
    return Status(204, None)


@router.get(f"{ONE}/output", response=terminals.TerminalOutput, summary="Read a terminal")
async def read_terminal(
    request: ApiRequest,
    sandbox_id: str,
    terminal_id: str,
    offset: Offset = None,
    max_bytes: MaxBytes = 65_536,
    wait_s: Wait = 0,
) -> terminals.TerminalOutput:
    """The last 256 KiB or more are kept, until a minute after its program exits."""
    sandbox = await running_sandbox(request, sandbox_id, Role.VIEWER)
    return await terminals.read(
        sandbox, terminal_id, offset=offset, max_bytes=max_bytes, wait_s=wait_s
    )


@router.post(f"{ONE}/resize", response={204: None}, summary="Resize a terminal")
async def resize_terminal(
    request: ApiRequest, sandbox_id: str, terminal_id: str, body: Dimensions
) -> Status[None]:
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    await terminals.resize(sandbox, terminal_id, (body.cols, body.rows))
    return Status(204, None)
