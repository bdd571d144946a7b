"""Deleting with undo."""

from datetime import datetime

from pydantic import Field, TypeAdapter

from sandboxes.client.calls import DEFAULT_USER, NOTHING, Reply, ask
from sandboxes.client.files import FileStatus
from sandboxes.models import Sandbox

ITEM_ID = r"^[0-9a-f]{24}$"


class Trashed(Reply):
    id: str = Field(pattern=ITEM_ID)
    path: str = Field(description="Where it was, and where restoring puts it.")
    deleted_at: datetime


class _Items(Reply):
    items: list[Trashed] = Field(max_length=200)


_TRASHED = TypeAdapter(Trashed)
_ITEMS = TypeAdapter(_Items)
_STATUS = TypeAdapter(FileStatus)


async def put(sandbox: Sandbox, path: str) -> Trashed:
    return await ask(sandbox, "trash.put", _TRASHED, path=path, user=DEFAULT_USER)


async def restore(sandbox: Sandbox, item: str) -> FileStatus:
    return await ask(sandbox, "trash.restore", _STATUS, item=item, user=DEFAULT_USER)


async def list_items(sandbox: Sandbox) -> list[Trashed]:
    return (await ask(sandbox, "trash.list", _ITEMS, user=DEFAULT_USER)).items


async def empty(sandbox: Sandbox) -> None:
    await ask(sandbox, "trash.empty", NOTHING, user=DEFAULT_USER)
