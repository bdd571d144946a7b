"""The desktop, through MCP."""

import base64
import json

from tests.desktop.support import pixels
from tests.mcp.support import connect
from tests.support.server import eventually


async def test_an_agent_sees_and_clicks(desk):
    with desk.recorder() as (window, events):
        x, y = window["x"] + 20, window["y"] + 20
        corner = {"x": x, "y": y, "width": 1, "height": 1}
        eventually(lambda: pixels(desk.get("/screenshot", **corner).content) == [[(255, 128, 0)]])
        async with connect(desk.server, desk.account.key, desk.sandbox["id"]) as call:
            region = {"x": x, "y": y, "width": 40, "height": 20}
            _, part = await call.content("screenshot", region=region, scale=0.5)
            actions = [{"type": "click", "x": x, "y": y}, {"type": "cursor_position"}]
            told, size, whole = await call.content("desktop_actions", actions=actions)
            outside = [{"type": "click", "x": 9000, "y": 0}]
            assert "(off_screen)" in await call.error("desktop_actions", actions=outside)
        eventually(lambda: "down 1 20 20" in events())

    assert pixels(base64.b64decode(part.data)) == [[(255, 128, 0)] * 20] * 10
    assert json.loads(told.text.splitlines()[1]) == {"type": "cursor_position", "x": x, "y": y}
    assert (size.text, whole.mime_type) == ("{}x{} pixels:".format(*desk.size()), "image/png")
