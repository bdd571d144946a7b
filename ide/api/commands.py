"""REST: running commands."""

from typing import Annotated, Any

from django.http import StreamingHttpResponse
from ninja import Router
from pydantic import Field

from ide.api import streaming
from ide.api.base import ApiRequest, Body, running_sandbox
from ide.api.idempotency import idempotent
from ide.api.sandbox_schemas import Env
from sandboxes.client import commands
from sandboxes.client.calls import DEFAULT_USER
from sandboxes.client.commands import Command, CommandResult
from sandboxes.models import Role

router = Router(tags=["Commands"])

USER_NAME: dict[str, Any] = {
    "min_length": 1,
    "max_length": 64,
    "description": "An account in the sandbox, such as `root`.",
}
UserName = Annotated[str, Field(**USER_NAME)]
ShellText = Annotated[str, Field(max_length=128 * 1024, description="Given to `bash -c`.")]


class ProcessOptions(Body):
    cwd: str | None = Field(
        None, max_length=4096, description="Where to start. The default is `/home/user`."
    )
    env: Env | None = Field(None, description="Added to the sandbox's own variables.")
    user: UserName = DEFAULT_USER


class NewCommand(ProcessOptions):
    command: ShellText = Field(examples=["echo hello"])
    stdin: str | None = Field(None, description="Written to the command's input, which then ends.")
    timeout_s: float = Field(
        commands.DEFAULT_TIMEOUT_S,
        gt=0,
        le=86_400,
        description="After this, the command and the processes that it started are ended.",
    )

    def to_command(self) -> Command:
        stdin = (self.stdin or "").encode()
        return Command(self.command, self.cwd, self.env or {}, self.user, stdin, self.timeout_s)


@router.post("/sandboxes/{sandbox_id}/exec", response=CommandResult, summary="Run a command")
@idempotent
async def run_command(request: ApiRequest, sandbox_id: str, body: NewCommand) -> CommandResult:
    """Answers when the shell exits, with the first 4 MiB of each kind of output.

    A command that fails is still a 200. Jobs put in the background with `&` keep running.
    """
    return await commands.run(
        await running_sandbox(request, sandbox_id, Role.EDITOR), body.to_command()
    )


@router.post(
    "/sandboxes/{sandbox_id}/exec/stream",
    summary="Run a command and stream its output",
    openapi_extra=streaming.DOCUMENTATION,
)
async def stream_command(
    request: ApiRequest, sandbox_id: str, body: NewCommand
) -> StreamingHttpResponse:
    """Each line has a `type`: `start` (`pid`), then any number of `stdout` and `stderr` (`data`).

    The last is `exit` (`exit_code`, `timed_out`, `out_of_memory`) or `error` (`code`, `detail`).
    Output has no limit, and the command waits for a slow reader. If you disconnect, it runs on.
    """
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    start, execution = await commands.start(sandbox, body.to_command())
    return streaming.event_lines(execution, start)
