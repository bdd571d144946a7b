"""A folder, by default the home, as a tar stream, which the agent itself packs and unpacks."""

from collections.abc import AsyncIterable, AsyncIterator

from pydantic import Field, TypeAdapter

from guest.paths import HOME
from sandboxes.client.calls import DEFAULT_USER, NOTHING, Call, Reply, open_call
from sandboxes.client.files import Size
from sandboxes.errors import Problem
from sandboxes.models import Sandbox

# tar takes an archive that stops between two members for a whole one, but not this for a header.
_SPOILER = b"This export failed part way, and is not complete.".ljust(64, b"!") * 16


class Skipped(Reply):
    path: str = Field(description="As the archive spells it.")
    reason: str


class Unpacked(Reply):
    files: Size = Field(description="How many files and links were written.")
    bytes: Size = Field(description="The size of those files.")
    skipped: list[Skipped] = Field(max_length=100, description="The first 100 that were left out.")
    skipped_count: Size


_UNPACKED = TypeAdapter(Unpacked)


class Export:
    """Yields a whole archive, or raises. Close it, whether or not it was read."""

    def __init__(self, call: Call) -> None:
        self._call = call

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            while isinstance(data := await self._call.receive(NOTHING), bytes):
                yield data
        except Problem:
            yield _SPOILER
            raise

    def close(self) -> None:
        self._call.stream.close()


async def pack(
    sandbox: Sandbox, *, gzip: bool, user: str = DEFAULT_USER, path: str = HOME
) -> Export:
    """Returns once the agent has found that `user` may read everything."""
    call = await open_call(sandbox, "home.pack", user=user, gzip=gzip, path=path)
    try:
        await call.reply(NOTHING)
    except BaseException:
        call.stream.close()
        raise
    return Export(call)


async def unpack(
    sandbox: Sandbox,
    archive: AsyncIterable[bytes],
    *,
    gzip: bool,
    user: str = DEFAULT_USER,
    path: str = HOME,
) -> Unpacked:
    """Returns once everything is on disk. After a failure, the members before it stay."""
    with await open_call(sandbox, "home.unpack", user=user, gzip=gzip, path=path) as call:
        async for data in archive:
            await call.send(data)
        call.stream.end()
        return await call.reply(_UNPACKED)
