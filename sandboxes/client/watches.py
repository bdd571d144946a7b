"""Hearing of changes in folders."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from sandboxes.client.calls import DEFAULT_USER, Call, Reply, open_call
from sandboxes.models import Sandbox


class Watching(Reply):
    type: Literal["watching"]
    path: str


class Changed(Reply):
    type: Literal["changed"]
    path: str
    names: Annotated[list[str], Field(max_length=1000)] | None
    """None when too much changed to list: read the folder again."""


class WatchFailed(Reply):
    """The folder is not watched, or no longer."""

    type: Literal["watch_failed"]
    path: str
    code: str
    detail: str


Notice = Watching | Changed | WatchFailed
_NOTICE: TypeAdapter[Notice] = TypeAdapter(Notice)


class Watcher:
    """A set of folders, each watched without its subfolders."""

    def __init__(self, call: Call) -> None:
        self._call = call

    async def watch(self, path: str) -> None:
        await self._call.send({"type": "watch", "path": path})

    async def unwatch(self, path: str) -> None:
        await self._call.send({"type": "unwatch", "path": path})

    async def receive(self) -> Notice:
        return await self._call.reply(_NOTICE)

    def close(self) -> None:
        self._call.stream.close()


async def open_watcher(sandbox: Sandbox, user: str = DEFAULT_USER) -> Watcher:
    return Watcher(await open_call(sandbox, "watch", None, user=user))
