"""/ws/sandboxes/ID/language/SERVER: one language server, for as long as the socket lasts."""

from contextlib import suppress

from pydantic import TypeAdapter

from guest.languages import PACKAGES_CHANGED
from guest.tasks import race
from ide.sockets.base import Ping, SandboxConsumer, final_if_refused
from sandboxes.client import languages
from sandboxes.client.processes import Process, ProcessExit
from sandboxes.errors import Problem
from sandboxes.models import Role

LOG_BYTES = 2000
_PING = TypeAdapter(Ping)


class LanguageConsumer(SandboxConsumer):
    """Relays bytes unread, so that a message of any size costs this process no memory."""

    role = Role.EDITOR

    async def serve(self) -> None:
        name, root = self.route_argument("server")[:100], self.path_argument()
        with final_if_refused():
            server = await languages.start_server(self.sandbox, name, root)
        with server.call:
            await self.send_json({"type": "started"})
            await race(self._show(server), self._listen(server))

    async def _show(self, server: Process) -> None:
        log = b""
        while not isinstance(item := await server.receive(), ProcessExit):
            channel, data = item
            if channel == "stdout":
                await self.send_bytes(data)
            else:
                log = (log + data)[-LOG_BYTES:]
        outdated = item.exit_code == PACKAGES_CHANGED
        details = {"packages_changed": outdated, "log": log.decode(errors="replace")}
        await self.send_json(item.model_dump() | details)

    async def _listen(self, server: Process) -> None:
        while isinstance(data := await self.next_message(_PING), bytes):
            with suppress(Problem):  # `_show` reports it.
                await server.call.send(data)
