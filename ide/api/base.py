"""What every REST route builds on."""

from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest
from pydantic import BaseModel, ConfigDict, field_validator

from ide.api.auth import FETCHED
from sandboxes import access
from sandboxes.db import in_db
from sandboxes.errors import Conflict
from sandboxes.models import Role, Sandbox, State
from sandboxes.waiting import wake


class ApiRequest(HttpRequest):
    auth: User


class Body(BaseModel):
    """A request body. A misspelt field is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    @field_validator("*")
    @classmethod
    def _storable(cls, value: Any) -> Any:
        _check_text(value)
        return value


def _check_text(value: object) -> None:
    if isinstance(value, str):
        if "\0" in value:
            raise ValueError("must not contain a NUL character")
        try:
            value.encode()
        except UnicodeEncodeError:
            raise ValueError("must not contain half of a surrogate pair") from None
    elif isinstance(value, dict):
        _check_text([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            _check_text(item)


async def visible_sandbox(
    request: ApiRequest, sandbox_id: str, role: Role | None = Role.OWNER
) -> Sandbox:
    """`role` is what the caller needs. With None, any will do."""
    sandbox: Sandbox | None = vars(request).pop(FETCHED, None)
    if not sandbox or sandbox.id != sandbox_id:
        sandbox = await in_db(access.find_sandbox, request.auth, sandbox_id)
    return access.require(sandbox, role) if role else sandbox


async def undoable_sandbox(request: ApiRequest, sandbox_id: str) -> Sandbox:
    sandbox = await visible_sandbox(request, sandbox_id, None)
    return sandbox if sandbox.can_undo else access.require(sandbox, Role.OWNER)


async def running_sandbox(request: ApiRequest, sandbox_id: str, role: Role = Role.OWNER) -> Sandbox:
    sandbox = await visible_sandbox(request, sandbox_id, role)
    # A page hears of a stop only afterwards. Its calls already under way must not undo the stop.
    if request.headers.get("Forkyard-Wake") == "false":
        if sandbox.state != State.RUNNING or sandbox.may_be_leaving:
            state = "going to sleep" if sandbox.state == State.RUNNING else sandbox.state
            raise Conflict("sandbox_not_running", f"The sandbox is {state}. Start it first.")
        # A page also reads by itself, whenever a file changes. That is not use.
        if request.method == "GET":
            return sandbox
    return await wake(request.auth, sandbox)
