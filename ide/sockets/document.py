"""/ws/sandboxes/ID/document: one person in a text file that is edited together."""

from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from guest.tasks import race
from ide.api.base import Body
from ide.sockets.base import Ping, SandboxConsumer, final_if_refused
from sandboxes import activity
from sandboxes.client.calls import Call, open_call
from sandboxes.errors import Problem
from sandboxes.models import Role

Encoding = Annotated[str, Field(min_length=1, max_length=40)]


class Cursor(Body):
    type: Literal["cursor"]
    cursor: str | None = Field(max_length=2000)


class _Request(Body):
    id: int = Field(ge=0, lt=2**53)


class Save(_Request):
    type: Literal["save"]
    overwrite: bool = False


class SetFormat(_Request):
    type: Literal["set_format"]
    encoding: Encoding = "utf-8"
    bom: bool = False
    line_end: Literal["\n", "\r\n"] = "\n"


class Reopen(_Request):
    type: Literal["reopen"]
    encoding: Encoding


_MESSAGE: TypeAdapter[Cursor | Save | SetFormat | Reopen | Ping] = TypeAdapter(
    Annotated[Cursor | Save | SetFormat | Reopen | Ping, Field(discriminator="type")]
)
# These come from the host's own process, not from the guest.
_NEWS = TypeAdapter(dict[str, Any])


class DocumentConsumer(SandboxConsumer):
    role = Role.VIEWER

    async def serve(self) -> None:
        fields = {"path": self.path_argument(), "name": self.user.username}
        with await open_call(self.sandbox, "document.open", None, **fields) as call:
            await race(self._show(call), self._listen(call))

    async def _show(self, call: Call) -> None:
        with final_if_refused():
            while True:
                item = await call.receive(_NEWS)
                await (self.send_bytes(item) if isinstance(item, bytes) else self.send_json(item))

    async def _listen(self, call: Call) -> None:
        while True:
            message = await self.next_message(_MESSAGE)
            if not isinstance(message, Cursor):
                self.require_editor()
            if isinstance(message, bytes):
                activity.note_typing(self.sandbox.id)
            with suppress(Problem):  # `_show` reports it.
                await call.send(
                    message
                    if isinstance(message, bytes)
                    else message.model_dump(exclude_unset=True)
                )
