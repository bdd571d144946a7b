"""Owners, link targets and extended attributes. `prefix` says which attributes are meant."""

from collections.abc import AsyncIterator, Mapping
from datetime import datetime

from pydantic import Field, TypeAdapter

from sandboxes.client.calls import NOTHING, Reply, ask, open_call
from sandboxes.client.files import Size
from sandboxes.errors import Problem
from sandboxes.models import Sandbox

# The agent stops at 50,000 entries, which as a rule take less than half of this.
_MAX_LISTING_BYTES = 32 * 1024 * 1024


class Details(Reply):
    """A link has its target's `mode`, size and time, if it has a target."""

    path: str
    own_mode: int = Field(ge=0, le=0o177777)
    mode: int = Field(ge=0, le=0o177777)
    size: Size
    modified_at: datetime
    owner: str
    group: str
    target: str | None
    attributes: dict[str, str]


class _Batch(Reply):
    items: list[Details]


_DETAILS = TypeAdapter(Details)
_BATCH = TypeAdapter(_Batch)


async def describe(sandbox: Sandbox, path: str, prefix: str, user: str) -> Details:
    return await ask(sandbox, "details.describe", _DETAILS, path=path, prefix=prefix, user=user)


async def walk(
    sandbox: Sandbox, path: str, depth: int, prefix: str, user: str
) -> AsyncIterator[Details]:
    """What is in a folder, down to `depth` levels."""
    with await open_call(
        sandbox, "details.walk", path=path, depth=depth, prefix=prefix, user=user
    ) as call:
        while batch := (await call.reply(_BATCH)).items:
            if call.stream.received_bytes > _MAX_LISTING_BYTES:
                raise Problem("too_large", "The listing is too long. Choose less depth.", 413)
            for details in batch:
                yield details


async def set_attributes(
    sandbox: Sandbox, path: str, prefix: str, attributes: Mapping[str, str], user: str
) -> None:
    """In place of all that have the prefix."""
    fields = {"path": path, "prefix": prefix, "attributes": dict(attributes), "user": user}
    await ask(sandbox, "details.set_attributes", NOTHING, **fields)
