"""/ws/events: what happens to the user's sandboxes."""

import asyncio
from typing import Any

from django.contrib.auth.models import User
from pydantic import TypeAdapter

from ide.sockets.base import Ping, UserConsumer, bad_message
from sandboxes.errors import Unavailable
from sandboxes.scopes import scope_of

# Events queue up behind a client that does not read.
SEND_PATIENCE_S = 10

_MESSAGE = TypeAdapter(Ping)


class EventsConsumer(UserConsumer):
    _only: str | None = None

    def authorize(self, user: User) -> None:
        self._only = scope.sandbox_id if (scope := scope_of(user)) else None

    async def serve(self) -> None:
        await self.next_message(_MESSAGE)
        raise bad_message("This socket takes only pings.")

    async def on_event(self, event: dict[str, Any]) -> None:
        if self._only not in (None, event.get("id")):
            return
        try:
            async with asyncio.timeout(SEND_PATIENCE_S):
                await self.send_json(event)
        except TimeoutError:
            raise Unavailable("too_slow", "Events were not being read. Connect again.") from None
