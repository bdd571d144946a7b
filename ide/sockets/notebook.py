"""/ws/sandboxes/ID/notebook: one viewer of a notebook."""

from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from guest.tasks import race
from ide.sockets.base import Ping, SandboxConsumer, final_if_refused
from sandboxes import activity
from sandboxes.client import notebooks
from sandboxes.client.calls import Call
from sandboxes.errors import Problem
from sandboxes.models import Role

_PING = TypeAdapter(Ping)


class NotebookConsumer(SandboxConsumer):
    """Relays bytes unread, so that an output of any size costs this process no memory."""

    role = Role.VIEWER
    admits_readers = True
    _call: Call | None = None

    async def serve(self) -> None:
        with await notebooks.connect(self.sandbox, self.path_argument()) as self._call:
            await race(self._show(self._call), self._listen(self._call))

    def affects_access(self, event: dict[str, Any]) -> bool:
        return super().affects_access(event) or event["type"] == "secrets.changed"

    async def on_event(self, event: dict[str, Any]) -> None:
        if self._call and self.affects_access(event):
            with suppress(Problem):  # `_show` reports it.
                await notebooks.refresh_environment(self.sandbox, self._call)

    async def _show(self, call: Call) -> None:
        with final_if_refused():
            while data := await call.read():
                await self.send_bytes(data)

    async def _listen(self, call: Call) -> None:
        while isinstance(data := await self.next_message(_PING), bytes):
            self.require_editor()
            activity.note_typing(self.sandbox.id)
            with suppress(Problem):
                await call.send(data)
