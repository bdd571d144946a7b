"""REST: the workbench's Run button."""

from typing import Annotated

from ninja import Query, Router, Status
from pydantic import Field

from ide.api.base import ApiRequest, Body, running_sandbox
from ide.api.idempotency import idempotent
from ide.api.projects import Name
from sandboxes.client.terminals import Columns, Rows, Terminal
from sandboxes.models import Role
from sandboxes.running import runs, settings
from sandboxes.running.runs import RunChoices
from sandboxes.running.settings import RunSettings

router = Router(tags=["Run"])

RUN = "/sandboxes/{sandbox_id}/run"
_FILE = "The file in front of the user. Its project comes first, and it can be run by itself."


class NewRun(Body):
    name: Name | None = Field(None, description="One of the choices. The default is the first.")
    file: Name | None = Field(None, description=_FILE)
    cols: Columns = 80
    rows: Rows = 24


THE_FIRST = NewRun.model_validate({})


@router.get(RUN, response=RunChoices, summary="Find out how to run the project")
async def list_run_choices(
    request: ApiRequest,
    sandbox_id: str,
    file: Annotated[Name | None, Query(description=_FILE)] = None,
) -> RunChoices:
    """What the project has configured, then guesses from its files. This runs nothing."""
    return await runs.choices(await running_sandbox(request, sandbox_id, Role.EDITOR), file)


@router.post(RUN, response={201: Terminal}, summary="Run the project")
@idempotent
async def start_run(
    request: ApiRequest, sandbox_id: str, body: NewRun = THE_FIRST
) -> Status[Terminal]:
    """In a terminal, which everyone in the workbench sees. It ends the run before it."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    return Status(201, await runs.start(sandbox, body.name, body.file, (body.cols, body.rows)))


@router.delete(RUN, response={204: None}, summary="Stop the run")
async def stop_run(request: ApiRequest, sandbox_id: str) -> Status[None]:
    await runs.stop(await running_sandbox(request, sandbox_id, Role.EDITOR))
    return Status(204, None)


@router.put(f"{RUN}/settings", response={204: None}, summary="Configure Run")
async def set_run_settings(request: ApiRequest, sandbox_id: str, body: RunSettings) -> Status[None]:
    """Writes `.forkyard-run.json` in the project's folder."""
    await settings.write(await running_sandbox(request, sandbox_id, Role.EDITOR), body)
    return Status(204, None)
