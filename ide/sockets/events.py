"""/ws/events: what happens to the user's sandboxes."""

import asyncio
from typing import Any

from pydantic import TypeAdapter

from ide.sockets.base import Ping, UserConsumer, bad_message
from sandboxes.errors import Unavailable

# Events queue up behind a client that does not read.
SEND_PATIENCE_S = 10

_MESSAGE = TypeAdapter(Ping)


class EventsConsumer(UserConsumer):
    async def serve(self) -> None:
        await self.next_message(_MESSAGE)
        raise bad_message("This socket takes only pings.")

    async def on_event(self, event: dict[str, Any]) -> None:
        try:
            async with asyncio.timeout(SEND_PATIENCE_S):
                await self.send_json(event)
        except TimeoutError:
            raise Unavailable("too_slow", "Events were not being read. Connect again.") from None
