"""/ws/sandboxes/ID/terminals/TID: one viewer of a terminal."""

import asyncio
import re
from contextlib import closing, suppress
from typing import Annotated, Literal
from urllib.parse import parse_qsl

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from guest.tasks import race
from ide.api.base import Body
from ide.sockets.base import Ping, SandboxConsumer, bad_message, explain
from sandboxes import activity
from sandboxes.client import terminals
from sandboxes.client.terminals import Columns, Position, Rows, TerminalExit, Viewer
from sandboxes.errors import Problem
from sandboxes.models import Role

INPUT_WINDOW = 128 * 1024
INPUT_ACK_BATCH = 16 * 1024
_REPORTS = re.compile(rb"(?:\x1b\[[?>]?[\d;]*(?:[IORcn]|\$y))+")


class Options(BaseModel):
    cols: Columns | None = None
    rows: Rows | None = None
    offset: Position | None = None
    sizes: bool = False


class Ack(Body):
    type: Literal["ack"]
    bytes: int = Field(ge=0)


class Resize(Body):
    type: Literal["resize"]
    cols: Columns
    rows: Rows


_MESSAGE: TypeAdapter[Ack | Resize | Ping] = TypeAdapter(
    Annotated[Ack | Resize | Ping, Field(discriminator="type")]
)


class TerminalConsumer(SandboxConsumer):
    """Input waits in a queue of its own, so that acks get past a paste that is stuck."""

    role = Role.VIEWER
    admits_readers = True

    async def serve(self) -> None:
        try:
            query = parse_qsl(self.scope["query_string"].decode())
            options = Options.model_validate(dict(query))
        except ValidationError as error:
            raise explain(error) from None
        size = (options.cols, options.rows) if options.cols and options.rows else None
        size = size if self.can_edit else None
        self._id = self.route_argument("terminal_id")
        self._input = bytearray()
        self._input_waiting = asyncio.Event()
        self._input_has_room = asyncio.Event()
        with closing(
            await terminals.attach(self.sandbox, self._id, size, options.offset, options.sizes)
        ) as viewer:
            await race(self._show(viewer), self._listen(viewer), self._type(viewer))

    async def _show(self, viewer: Viewer) -> None:
        while True:
            item = await viewer.receive()
            await (self.send_bytes(item) if isinstance(item, bytes) else self.send_json(item))
            if isinstance(item, TerminalExit):
                return

    async def _listen(self, viewer: Viewer) -> None:
        while True:
            match await self.next_message(_MESSAGE):
                # Not an error: a terminal answers some queries by itself.
                case bytes() | Resize() if not self.can_edit:
                    pass
                case bytes(keys):
                    await self._queue_input(keys)
                case Ack(bytes=size):
                    if size > viewer.unacknowledged:
                        raise bad_message("More bytes were acknowledged than were sent.")
                    viewer.acknowledge(size)
                case Resize(cols=cols, rows=rows):
                    with suppress(Problem):  # `_show` reports it, after the last output.
                        await terminals.resize(self.sandbox, self._id, (cols, rows))

    async def _queue_input(self, keys: bytes) -> None:
        # A terminal sends these by itself: focus changes, and answers to a program's queries.
        if not _REPORTS.fullmatch(keys):
            activity.note_typing(self.sandbox.id)
        self._input += keys
        self._input_waiting.set()
        # A client that ignores its window loses nothing, but is not read for the time being.
        if len(self._input) > INPUT_WINDOW:
            self._input_has_room.clear()
            await self._input_has_room.wait()

    async def _type(self, viewer: Viewer) -> None:
        taken = 0
        while await self._input_waiting.wait():
            self._input_waiting.clear()
            keys, self._input = bytes(self._input), bytearray()
            self._input_has_room.set()
            with suppress(Problem):
                await viewer.send(keys)
            taken += len(keys)
            if taken >= INPUT_ACK_BATCH:
                await self.send_json({"type": "input_ack", "bytes": taken})
                taken = 0
