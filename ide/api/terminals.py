"""REST: a sandbox's terminals. Their input and output go over a WebSocket."""

from ninja import Router, Status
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


A_SHELL = NewTerminal.model_validate({})


@router.post(
    "/sandboxes/{sandbox_id}/terminals", response={201: Terminal}, summary="Open a terminal"
)
@idempotent
async def create_terminal(
    request: ApiRequest, sandbox_id: str, body: NewTerminal = A_SHELL
) -> Status[Terminal]:
    """Runs `command`, or else the user's shell, until it exits or the terminal is closed.

    Attach at `/ws/sandboxes/{sandbox_id}/terminals/{id}`.
    """
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    return Status(201, await terminals.create(sandbox, **body.model_dump()))


@router.get("/sandboxes/{sandbox_id}/terminals", response=Page[Terminal], summary="List terminals")
async def list_terminals(request: ApiRequest, sandbox_id: str) -> Page[Terminal]:
    """Those whose program is still running, oldest first, on one page."""
    sandbox = await running_sandbox(request, sandbox_id, Role.VIEWER)
    return Page(items=await terminals.list_live(sandbox), next_cursor=None)


@router.patch(
    "/sandboxes/{sandbox_id}/terminals/{terminal_id}", response=Terminal, summary="Name a terminal"
)
async def rename_terminal(
    request: ApiRequest, sandbox_id: str, terminal_id: str, body: TerminalChanges
) -> Terminal:
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    return await terminals.rename(sandbox, terminal_id, body.name)


@router.delete(
    "/sandboxes/{sandbox_id}/terminals/{terminal_id}",
    response={204: None},
    summary="Close a terminal",
)
async def close_terminal(request: ApiRequest, sandbox_id: str, terminal_id: str) -> Status[None]:
    """Ends every process in it, background jobs included."""
    await terminals.close(await running_sandbox(request, sandbox_id, Role.EDITOR), terminal_id)
    return Status(204, None)
