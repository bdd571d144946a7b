"""/ws/sandboxes/ID/notebook: one viewer of a notebook."""

from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from pydantic import TypeAdapter

from ide.sockets.base import Ping, SandboxConsumer, bad_message, race
from sandboxes import activity
from sandboxes.access import require
from sandboxes.client import notebooks
from sandboxes.client.calls import Call
from sandboxes.errors import Problem
from sandboxes.models import Role

_PING = TypeAdapter(Ping)


class NotebookConsumer(SandboxConsumer):
    """Relays bytes unread, so that an output of any size costs this process no memory."""

    role = Role.VIEWER
    _call: Call | None = None

    async def serve(self) -> None:
        path = dict(parse_qsl(self.scope["query_string"].decode("latin1"))).get("path", "")
        if not 0 < len(path) <= 4096 or "\0" in path:
            raise bad_message("The query needs the notebook's `path`.")
        with await notebooks.connect(self.sandbox, path) as self._call:
            await race(self._show(self._call), self._listen(self._call))

    def affects_access(self, event: dict[str, Any]) -> bool:
        return super().affects_access(event) or event["type"] == "secrets.changed"

    async def on_event(self, event: dict[str, Any]) -> None:
        if self._call and self.affects_access(event):
            with suppress(Problem):  # `_show` reports it.
                await notebooks.refresh_environment(self.sandbox, self._call)

    async def _show(self, call: Call) -> None:
        try:
            while data := await call.read():
                await self.send_bytes(data)
        except Problem as problem:
            # Any other close code would invite a client to try again and again.
            is_final = problem.status in (403, 413, 422)
            raise Problem(
                problem.code, problem.detail, 400 if is_final else problem.status
            ) from None

    async def _listen(self, call: Call) -> None:
        while isinstance(data := await self.next_message(_PING), bytes):
            require(self.sandbox, Role.EDITOR)
            activity.note_typing(self.sandbox.id)
            with suppress(Problem):
                await call.send(data)
