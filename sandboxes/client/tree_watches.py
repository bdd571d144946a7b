"""Hearing what happens to each file under a folder."""

from collections.abc import AsyncIterator
from typing import Literal

from pydantic import Field, TypeAdapter

from sandboxes import revoking
from sandboxes.client.background import Heartbeat
from sandboxes.client.calls import (
    DEFAULT_USER,
    NOTHING,
    PATIENCE_S,
    Call,
    Reply,
    ask,
    bad_reply,
    open_call,
)
from sandboxes.models import Sandbox

_MAX_POLLED = 10_001


class FileEvent(Reply):
    """A rename is `moved_away` and `created`. After `overflow`, some events were lost."""

    type: Literal["created", "modified", "attributes", "deleted", "moved_away", "overflow"]
    path: str = Field(description="Absolute.")
    is_directory: bool


class Polled(Reply):
    id: str = Field(pattern=r"^[0-9a-f]{12}$")
    path: str


class _Batch(Reply):
    events: list[FileEvent] = Field(max_length=100)


_BATCH = TypeAdapter(_Batch)
_POLLED = TypeAdapter(Polled)


class Watch:
    def __init__(self, call: Call) -> None:
        self._call = call

    async def events(self) -> AsyncIterator[FileEvent | Heartbeat]:
        """Endless. Raises `file_not_found` once the folder itself goes."""
        while True:
            batch = await self._call.reply(_BATCH)
            for event in batch.events:
                yield event
            if not batch.events:
                yield Heartbeat(type="heartbeat")

    def close(self) -> None:
        self._call.stream.close()


async def follow(
    sandbox: Sandbox,
    path: str,
    *,
    recursive: bool,
    user: str = DEFAULT_USER,
    itemises: bool = False,
) -> Watch:
    """Returns once changes are being heard. A watch does not keep the sandbox awake.

    With `itemises`, a save also reports that it set the file's attributes.
    """
    fields = {"path": path, "recursive": recursive, "user": user, "itemises": itemises}
    call = await open_call(sandbox, "tree_watch.follow", None, **fields)
    revoking.end_with_access(sandbox, call.stream)
    try:
        call.patience_s = PATIENCE_S
        await call.reply(_BATCH)
        call.patience_s = None
    except BaseException:
        call.stream.close()
        raise
    return Watch(call)


async def open_polled(
    sandbox: Sandbox,
    path: str,
    *,
    recursive: bool,
    user: str = DEFAULT_USER,
    itemises: bool = False,
) -> Polled:
    fields = {"path": path, "recursive": recursive, "user": user, "itemises": itemises}
    return await ask(sandbox, "tree_watch.open", _POLLED, **fields)


async def poll(sandbox: Sandbox, watch_id: str) -> list[FileEvent]:
    """What happened since the last poll."""
    events: list[FileEvent] = []
    with await open_call(sandbox, "tree_watch.poll", watch_id=watch_id) as call:
        while batch := (await call.reply(_BATCH)).events:
            events += batch
            if len(events) > _MAX_POLLED:
                raise bad_reply("it had too many events")
    return events


async def close_polled(sandbox: Sandbox, watch_id: str) -> None:
    await ask(sandbox, "tree_watch.close", NOTHING, watch_id=watch_id)
