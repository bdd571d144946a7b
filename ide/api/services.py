"""REST: the commands that start whenever a sandbox does."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from django.http import HttpResponse
from ninja import Path, Router, Status
from pydantic import Field

from ide.api.base import ApiRequest, running_sandbox, visible_sandbox
from ide.api.network_schemas import LABEL, DeclaredService, ServiceOptions
from ide.api.paging import Page
from sandboxes import actions, waiting
from sandboxes.actions.services import get_service
from sandboxes.client import services
from sandboxes.db import in_db
from sandboxes.models import AWAKE, Role, Sandbox, State

router = Router(tags=["Services"])

ALL = "/sandboxes/{sandbox_id}/services"
ONE = ALL + "/{name}"
TEXT = {"text/plain": {"schema": {"type": "string"}}}

Name = Annotated[str, Path(pattern=LABEL)]


class Service(DeclaredService):
    state: Literal["running", "exited", "failed", "asleep"]
    terminal_id: str | None = Field(description="The terminal that it is running in.")
    exit_code: int | None
    problem: str | None = Field(description="Why it could not be started.")

    @classmethod
    def of(cls, declared: Mapping[str, Any], runs: Mapping[str, services.Run] | None) -> Self:
        """`runs` is None while the sandbox is not running."""
        run = (runs or {}).get(declared["name"])
        facts = dict(run) if run else dict.fromkeys(services.Run.model_fields)
        if runs is None:
            state = "asleep"
        elif run is None or run.problem:
            state = "failed"
        else:
            state = "running" if run.terminal_id else "exited"
        return cls.model_validate({**declared, **facts, "state": state})


async def _restart(sandbox: Sandbox, declared: Mapping[str, Any]) -> Service:
    await services.restart(sandbox, declared)
    return Service.of(declared, await services.runs(sandbox))


@router.get(ALL, response=Page[Service], summary="List services")
async def list_services(request: ApiRequest, sandbox_id: str) -> Page[Service]:
    """On one page. This does not wake the sandbox."""
    sandbox = await visible_sandbox(request, sandbox_id, Role.EDITOR)
    can_ask = sandbox.services and sandbox.state == State.RUNNING
    runs = await services.runs(sandbox) if can_ask else None
    return Page(items=[Service.of(each, runs) for each in sandbox.services], next_cursor=None)


@router.put(ONE, response=Service, summary="Declare a service")
async def put_service(
    request: ApiRequest, sandbox_id: str, name: Name, body: ServiceOptions
) -> Service:
    """Starts it now, in place of any of that name, and again whenever the sandbox starts."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    declared = {"name": name, **body.model_dump()}
    await in_db(actions.declare_service, request.auth, sandbox, declared)
    return await _restart(sandbox, declared)


@router.post(ONE + "/restart", response=Service, summary="Restart a service")
async def restart_service(request: ApiRequest, sandbox_id: str, name: Name) -> Service:
    """It gets the sandbox's present variables and secrets."""
    declared = get_service(await visible_sandbox(request, sandbox_id, Role.EDITOR), name)
    return await _restart(await running_sandbox(request, sandbox_id, Role.EDITOR), declared)


@router.get(
    ONE + "/log",
    summary="Read a service's output",
    openapi_extra={"responses": {200: {"description": "The output.", "content": TEXT}}},
)
async def read_service_log(request: ApiRequest, sandbox_id: str, name: Name) -> HttpResponse:
    """At least the last 256 KiB of its latest run. It is kept in memory, and goes with that."""
    get_service(await visible_sandbox(request, sandbox_id, Role.EDITOR), name)
    log = await services.log(await running_sandbox(request, sandbox_id, Role.EDITOR), name)
    return HttpResponse(log, content_type="text/plain; charset=utf-8")


@router.delete(ONE, response={204: None}, summary="Remove a service")
async def remove_service(request: ApiRequest, sandbox_id: str, name: Name) -> Status[None]:
    """Ends its processes."""
    sandbox = await visible_sandbox(request, sandbox_id, Role.EDITOR)
    await in_db(actions.remove_service, request.auth, sandbox, name)
    if sandbox.state in AWAKE:
        await services.stop(await waiting.wake(request.auth, sandbox), name)
    return Status(204, None)
