"""Tools: the desktop, for computer use."""

import asyncio
import base64
import json
from typing import Annotated

from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ImageContent
from pydantic import Field

from ide.mcp.clipping import clip, image
from ide.mcp.rest import Api, SandboxId
from sandboxes.client.desktop_actions import Action, Region, Scale, ScreenshotAction

MAX_SCREENSHOTS = 8
# For the last action to show on the screen.
SETTLE_S = 0.5


async def screenshot(
    api: Api,
    sandbox: SandboxId,
    region: Annotated[Region | None, Field(description="Only this part of the screen.")] = None,
    scale: Scale = 1,
) -> list[str | ImageContent]:
    """See a sandbox's desktop, which starts if need be. It needs the `desktop` template.

    Actions take the screen's own pixels, so allow for `region` and `scale` when you click.
    """
    png = bytearray()
    query = {"scale": scale, **(region.model_dump() if region else {})}
    await api.stream("GET", f"/sandboxes/{sandbox}/desktop/screenshot", png.extend, query)
    return _shown(bytes(png))


async def desktop_actions(
    api: Api,
    sandbox: SandboxId,
    actions: Annotated[list[Action], Field(min_length=1)],
    then_screenshot: Annotated[bool, Field(description="Return the screen afterwards.")] = True,
) -> list[str | ImageContent]:
    """Use the mouse and keyboard of a sandbox's desktop. It needs the `desktop` template.

    The actions are done in order, until one fails. For example:
    [{"type": "open_url", "url": "http://localhost:8000"}, {"type": "click", "x": 640, "y": 400},
    {"type": "type", "text": "hello"}, {"type": "key", "key": "Enter"}]
    """
    if sum(isinstance(action, ScreenshotAction) for action in actions) > MAX_SCREENSHOTS:
        raise ToolError(f"A call may take {MAX_SCREENSHOTS} screenshots. Split the actions up.")
    steps = [action.model_dump(exclude_unset=True) for action in actions]
    results = (await api.post(f"/sandboxes/{sandbox}/desktop/actions", actions=steps))["results"]
    pngs = [base64.b64decode(result.pop("png")) for result in results if "png" in result]
    told = [json.dumps(result, ensure_ascii=False) for result in results if len(result) > 1]
    shown = [part for png in pngs for part in _shown(png)]
    if then_screenshot and not isinstance(actions[-1], ScreenshotAction):
        await asyncio.sleep(SETTLE_S)
        try:
            shown += await screenshot(api, sandbox)
        except ToolError as error:  # The actions are done, and must not look as if they failed.
            shown.append(f"[No screenshot: {error}]")
    return [clip("\n".join([f"Done: {len(results)} of {len(actions)}.", *told])), *shown]


def _shown(png: bytes) -> list[str | ImageContent]:
    if not (picture := image(png)):
        return ["[The screenshot is too large. Take one with a smaller `scale` or a `region`.]"]
    return [f"{int.from_bytes(png[16:20])}x{int.from_bytes(png[20:24])} pixels:", picture]
