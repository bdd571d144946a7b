"""/ws/sandboxes/ID/desktop: one viewer of the desktop."""

import asyncio
from contextlib import suppress
from typing import Annotated, Literal
from urllib.parse import parse_qsl

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from guest.protocol import Message
from guest.tasks import race
from ide.api.base import Body
from ide.sockets import rfb
from ide.sockets.base import Ping, SandboxConsumer, bad_message, explain
from sandboxes import activity
from sandboxes.client import desktop
from sandboxes.client.calls import Call
from sandboxes.client.desktop_actions import Side
from sandboxes.errors import Problem
from sandboxes.models import Role


class Options(BaseModel):
    # A misspelt `view_only` must not give control.
    model_config = ConfigDict(extra="forbid")

    view_only: bool = False


class Turn(Body):
    type: Literal["take_over", "hand_back"]


class Resize(Body):
    type: Literal["resize"]
    width: Side
    height: Side


_MESSAGE: TypeAdapter[Turn | Resize | Ping] = TypeAdapter(
    Annotated[Turn | Resize | Ping, Field(discriminator="type")]
)


class DesktopConsumer(SandboxConsumer):
    role = Role.VIEWER
    admits_readers = True

    def is_view_only(self) -> bool:
        try:
            query = parse_qsl(self.scope["query_string"].decode("latin1"), keep_blank_values=True)
            return Options.model_validate(dict(query)).view_only
        except ValidationError as error:
            raise explain(error) from None

    async def serve(self) -> None:
        self._view_only = self.is_view_only() or not self.can_edit
        self._filter = rfb.Filter(view_only=self._view_only)
        self._sending = asyncio.Lock()
        with await desktop.view(self.sandbox) as call:
            await self._obey(call, await call.reply(desktop.CONTROL))
            await race(self._show(call), self._listen(call))

    async def _show(self, call: Call) -> None:
        while True:
            if isinstance(item := await call.receive(desktop.CONTROL), bytes):
                await self.send_bytes(item)
            else:
                await self._obey(call, item)

    async def _obey(self, call: Call, control: desktop.Control) -> None:
        if released := self._filter.allow(control.may_drive):
            await self._pass(call, released)
        may_drive = control.may_drive and not self._view_only
        await self.send_json(dict(control, may_drive=may_drive, view_only=self._view_only))

    async def _listen(self, call: Call) -> None:
        while True:
            if isinstance(message := await self.next_message(_MESSAGE), bytes):
                if passed := self._filter.feed(message):
                    await self._pass(call, passed)
                if self._filter.drove:
                    activity.note_typing(self.sandbox.id)
            elif self._view_only:
                raise bad_message(f"This socket is view-only, and takes no `{message.type}`.")
            else:
                await self._pass(call, message.model_dump())

    async def _pass(self, call: Call, item: bytes | Message) -> None:
        # Locked, or a release could land between the chunks of a long clipboard.
        async with self._sending:
            with suppress(Problem):  # `_show` reports it.
                await call.send(item)
