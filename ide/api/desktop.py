"""REST: the desktop, for computer use."""

import base64
from datetime import datetime
from typing import Annotated

from django.http import HttpResponse
from ninja import Body as InBody
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from ide.api.base import ApiRequest, Body, running_sandbox
from ide.api.idempotency import idempotent
from ide.api.paging import Page
from ide.sockets import devtools
from sandboxes.client import desktop
from sandboxes.client.desktop import ActionFailed, DesktopStatus, DesktopWindow, Outcome
from sandboxes.client.desktop_actions import Action, QueryAction, Region, ScreenshotAction
from sandboxes.errors import Invalid, Problem
from sandboxes.models import Role

router = Router(tags=["Desktop"])

DESKTOP = "/sandboxes/{sandbox_id}/desktop"
_PNG = {"description": "A PNG.", "content": {"image/png": {"schema": {"type": "string"}}}}


class ActionBatch(Body):
    actions: list[Action] = Field(
        min_length=1,
        max_length=200,
        examples=[[{"type": "click", "x": 640, "y": 400}, {"type": "type", "text": "hello"}]],
    )
    wait_for_control_s: float = Field(
        0, ge=0, le=600, description="If a person has taken over, how long to wait for them."
    )


class ActionResult(Outcome):
    """Has only the fields that its type of action gives."""

    model_config = {"json_schema_serialization_defaults_required": False}

    type: str
    png: str | None = Field(None, max_length=2**28, description="From `screenshot`, in Base64.")


class ActionResults(BaseModel):
    results: list[ActionResult]


class Cursor(BaseModel):
    x: int | None
    y: int | None


class DevToolsAddress(BaseModel):
    url: str = Field(description="For `connect_over_cdp`. It holds a token, so keep it secret.")
    expires_at: datetime = Field(description="The last moment to connect. Connections outlast it.")


def _result(action: Action, outcome: Outcome, picture: bytes) -> ActionResult:
    png = base64.b64encode(picture).decode() if picture else None
    return ActionResult(type=action.type, png=png, **dict(outcome))


async def _do(request: ApiRequest, sandbox_id: str, action: Action) -> tuple[Outcome, bytes]:
    return (await desktop.act(await running_sandbox(request, sandbox_id, Role.EDITOR), [action]))[0]


@router.get(DESKTOP, response=DesktopStatus, summary="Read the desktop's state")
async def get_desktop(request: ApiRequest, sandbox_id: str) -> DesktopStatus:
    """This does not start the desktop. Every other call here does."""
    return await desktop.status(await running_sandbox(request, sandbox_id, Role.VIEWER))


@router.get(
    f"{DESKTOP}/screenshot", summary="Take a screenshot", openapi_extra={"responses": {200: _PNG}}
)
async def take_screenshot(
    request: ApiRequest,
    sandbox_id: str,
    x: int | None = None,
    y: int | None = None,
    width: Annotated[int | None, Query(ge=1)] = None,
    height: Annotated[int | None, Query(ge=1)] = None,
    scale: Annotated[float, Query(ge=0.05, le=1)] = 1,
) -> HttpResponse:
    """Of the whole screen, or of the region `x`, `y`, `width`, `height`, without the pointer."""
    region = None
    if x is not None and y is not None and width and height:
        region = Region(x=x, y=y, width=width, height=height)
    elif (x, y, width, height) != (None,) * 4:
        raise Invalid("invalid_request", "A region needs all of `x`, `y`, `width` and `height`.")
    action = ScreenshotAction(type="screenshot", region=region, scale=scale)
    return HttpResponse((await _do(request, sandbox_id, action))[1], content_type="image/png")


@router.post(
    f"{DESKTOP}/actions", response=ActionResults, exclude_none=True, summary="Do several actions"
)
@idempotent
async def do_actions(request: ApiRequest, sandbox_id: str, body: ActionBatch) -> ActionResults:
    """In order, until one fails. Forms, keys and coordinates are all checked before any is done.

    The problem document of an action that fails has `failed_action`, counted from 0, and
    `actions_done`. While a person has taken over, input gets 409 `desktop_taken_over`.
    """
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    try:
        done = await desktop.act(sandbox, body.actions, body.wait_for_control_s)
    except ActionFailed as failure:
        where = f"actions.{failure.index} ({body.actions[failure.index].type})"
        detail = f"{where}: {failure.detail} Actions done: {failure.done} of {len(body.actions)}."
        problem = Problem(failure.code, detail, failure.status)
        problem.extra = {"failed_action": failure.index, "actions_done": failure.done}
        raise problem from None
    pairs = zip(body.actions, done, strict=True)
    return ActionResults(results=[_result(action, *each) for action, each in pairs])


@router.post(f"{DESKTOP}/action", response=ActionResult, exclude_none=True, summary="Do one action")
@idempotent
async def do_action(request: ApiRequest, sandbox_id: str, body: InBody[Action]) -> ActionResult:
    return _result(body, *await _do(request, sandbox_id, body))


@router.get(f"{DESKTOP}/cursor", response=Cursor, summary="Read the pointer's position")
async def get_cursor(request: ApiRequest, sandbox_id: str) -> Cursor:
    outcome, _ = await _do(request, sandbox_id, QueryAction(type="cursor_position"))
    return Cursor(x=outcome.x, y=outcome.y)


@router.get(f"{DESKTOP}/windows", response=Page[DesktopWindow], summary="List windows")
async def list_windows(request: ApiRequest, sandbox_id: str) -> Page[DesktopWindow]:
    """From the top of the stack down, on one page."""
    outcome, _ = await _do(request, sandbox_id, QueryAction(type="windows"))
    return Page(items=outcome.windows or [], next_cursor=None)


@router.post(f"{DESKTOP}/cdp", response={201: DevToolsAddress}, summary="Get a CDP address")
async def create_cdp_address(request: ApiRequest, sandbox_id: str) -> Status[DevToolsAddress]:
    """Starts the desktop's Chromium. The address ends with the key or session that asked for it."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    await desktop.start_browser(sandbox)
    url, expires_at = devtools.address(request, sandbox.id)
    return Status(201, DevToolsAddress(url=url, expires_at=expires_at))
