"""/ws/sandboxes/ID/watch: changes in the folders that the client names."""

from contextlib import closing
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from guest.tasks import race
from ide.api.base import Body
from ide.sockets.base import Ping, SandboxConsumer, bad_message
from sandboxes.client.watches import Watcher, open_watcher
from sandboxes.models import Role


class WatchRequest(Body):
    type: Literal["watch", "unwatch"]
    path: str = Field(min_length=1, max_length=4096)


_MESSAGE: TypeAdapter[WatchRequest | Ping] = TypeAdapter(
    Annotated[WatchRequest | Ping, Field(discriminator="type")]
)


class WatchConsumer(SandboxConsumer):
    role = Role.VIEWER

    async def serve(self) -> None:
        with closing(await open_watcher(self.sandbox)) as watcher:
            await race(self._relay_notices(watcher), self._relay_requests(watcher))

    async def _relay_notices(self, watcher: Watcher) -> None:
        while True:
            await self.send_json(await watcher.receive())

    async def _relay_requests(self, watcher: Watcher) -> None:
        while isinstance(request := await self.next_message(_MESSAGE), WatchRequest):
            await (watcher.watch if request.type == "watch" else watcher.unwatch)(request.path)
        raise bad_message("This socket takes only text frames.")
