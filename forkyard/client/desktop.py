"""`sandbox.desktop`: computer use. Any of these calls starts the desktop."""

from typing import Any

from forkyard.client.connection import Call
from forkyard.client.modes import Mode, Remote, either
from forkyard.client.records import ActionResult, DesktopWindow


class Desktop(Remote[Mode]):
    @either
    async def screenshot(self, *, scale: float = 1) -> bytes:
        """A PNG."""
        call = Call("GET", f"{self._path}/screenshot", query={"scale": scale})
        return (await self._connection.send(call)).content

    @either
    async def act(
        self, *actions: dict[str, Any], wait_for_control_s: float = 0
    ) -> list[ActionResult]:
        """Does actions such as `{"type": "scroll", "dy": 3}` in order, until one fails."""
        body = {"actions": actions, "wait_for_control_s": wait_for_control_s}
        call = Call("POST", f"{self._path}/actions", body, takes_s=wait_for_control_s)
        return list(map(ActionResult, (await self._connection.json(call))["results"]))

    @either
    async def click(self, x: int, y: int, *, button: str = "left", count: int = 1) -> None:
        await Desktop.act(self, {"type": "click", "x": x, "y": y, "button": button, "count": count})

    @either
    async def type(self, text: str) -> None:
        await Desktop.act(self, {"type": "type", "text": text})

    @either
    async def press(self, key: str) -> None:
        """Such as `Enter` or `ctrl+s`."""
        await Desktop.act(self, {"type": "key", "key": key})

    @either
    async def windows(self) -> list[DesktopWindow]:
        return (await Desktop.act(self, {"type": "windows"}))[0].windows or []

    @either
    async def cdp_url(self) -> str:
        """For Playwright's `connect_over_cdp`. It holds a token."""
        call = Call("POST", f"{self._path}/cdp", repeat="safe")
        return str((await self._connection.json(call))["url"])
