"""Many files at once: listing, searching, replacing and zipping."""

from collections.abc import AsyncIterator, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from guest.protocol import Message
from sandboxes.client.calls import DEFAULT_USER, NOTHING, Call, Reply, bad_reply, open_call
from sandboxes.client.files import ETag, Size
from sandboxes.models import Sandbox

MAX_NAMES = 200_000
MAX_MATCHES = 10_000
_MAX_CHARACTERS = 32 * 1024 * 1024
_FILES_PER_CALL = 100

Snippet = Annotated[str, Field(max_length=200)]


class Paths(Reply):
    folder: str = Field(description="Absolute. The items are relative to it.")
    items: list[str]
    truncated: bool = Field(description="There were more than the limit, or ten seconds passed.")


class Names(Reply):
    folders: list[str]
    files: list[str] = Field(description="All that is not a folder.")
    links: list[str] = Field(description="Those of both lists that are symbolic links.")
    truncated: bool = Field(description=f"The folder has more than {MAX_NAMES:,} entries.")


class Match(Reply):
    line: Size = Field(description="From 1.")
    column: Size = Field(description="From 1, in UTF-16 code units, as editors count.")
    length: Size = Field(description="In the same units. A line end counts as one.")
    before: Snippet = Field(description="The end of what precedes it on its line.")
    text: Snippet = Field(description="Its first 200 characters.")
    after: Snippet
    replacement: Snippet | None = Field(description="What it would become, if that was asked.")


class FileMatches(Reply):
    path: str = Field(description="Absolute.")
    etag: ETag
    matches: list[Match]


class _SearchEnd(Reply):
    cut: Literal["limit", "timeout"] | None = Field(description="Why there may be more matches.")
    too_large: Size = Field(description="How many files were passed over for being above 8 MiB.")


class SearchResult(_SearchEnd):
    items: list[FileMatches]


class SkipReason(Reply):
    code: str = Field(examples=["stale_file"])
    detail: str


class Replaced(Reply):
    path: str
    replaced: Size = Field(description="How many matches.")
    etag: ETag | None = Field(description="The file's present one. Null if it was skipped.")
    skipped: SkipReason | None


class _NameBatch(Reply):
    items: list[Annotated[str, Field(min_length=1)]] = Field(min_length=1)


class _NamesEnd(Reply):
    folder: str
    truncated: bool


class _End(Reply):
    type: Literal["end"]


_NAMES = TypeAdapter[_NameBatch | _NamesEnd](_NameBatch | _NamesEnd)
_MATCHES = TypeAdapter[FileMatches | _SearchEnd](FileMatches | _SearchEnd)
_REPLACED = TypeAdapter[Replaced | _End](Replaced | _End)


async def glob(
    sandbox: Sandbox, path: str, *, limit: int, user: str = DEFAULT_USER, **scope: Any
) -> Paths:
    """`scope` is `include`, `exclude` and `ignored`."""
    items, end = await _names(sandbox, "project.glob", limit, path=path, user=user, **scope)
    return Paths.model_construct(folder=end.folder, items=items, truncated=end.truncated)


async def names(
    sandbox: Sandbox, path: str, *, only: Sequence[str] | None = None, user: str = DEFAULT_USER
) -> Names:
    items, end = await _names(sandbox, "project.names", MAX_NAMES, path=path, user=user, only=only)
    return Names.model_construct(
        folders=[item[1:] for item in items if item[0] in "dD"],
        files=[item[1:] for item in items if item[0] in "fF"],
        links=[item[1:] for item in items if item[0] in "DF"],
        truncated=end.truncated,
    )


async def _names(
    sandbox: Sandbox, op: str, limit: int, **fields: Any
) -> tuple[list[str], _NamesEnd]:
    items: list[str] = []
    with await open_call(sandbox, op, limit=limit, **fields) as call:
        while isinstance(batch := await call.reply(_NAMES), _NameBatch):
            items += batch.items
            if len(items) > limit:
                raise bad_reply("the listing was longer than was asked for")
            if call.stream.received_bytes > _MAX_CHARACTERS:
                return items, _NamesEnd(folder=fields["path"], truncated=True)
    return items, batch


async def search(
    sandbox: Sandbox,
    path: str,
    pattern: Message,
    *,
    limit: int,
    timeout_s: float,
    user: str = DEFAULT_USER,
    **scope: Any,
) -> SearchResult:
    """`pattern` is `query`, `regex`, `case`, `word` and `replacement`. `scope` is as for `glob`."""
    files: list[FileMatches] = []
    fields: Message = {"path": path, "pattern": pattern, "limit": limit, "timeout_s": timeout_s}
    with await open_call(sandbox, "project.search", user=user, **fields, **scope) as call:
        while isinstance(item := await call.reply(_MATCHES), FileMatches):
            if (limit := limit - max(len(item.matches), 1)) < 0:
                raise bad_reply("there were more matches than were asked for")
            if files and files[-1].path == item.path:
                files[-1].matches.extend(item.matches)
            else:
                files.append(item)
    return SearchResult(items=files, **dict(item))


async def replace(
    sandbox: Sandbox, pattern: Message, files: Sequence[Message], *, user: str = DEFAULT_USER
) -> list[Replaced]:
    """Each file is `path`, `etag` and `matches`, and is saved whole or skipped."""
    outcomes: list[Replaced] = []
    for start in range(0, len(files), _FILES_PER_CALL):
        batch = files[start : start + _FILES_PER_CALL]
        with await open_call(
            sandbox, "project.replace", user=user, pattern=pattern, files=batch
        ) as call:
            while isinstance(outcome := await call.reply(_REPLACED), Replaced):
                outcomes.append(outcome)
                if len(outcomes) > start + len(batch):
                    raise bad_reply("there were more outcomes than files")
    return outcomes


class Zip:
    """Yields a whole archive, or raises before its table of contents. Close it in any case."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self.close = call.stream.close

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while isinstance(data := await self._call.receive(NOTHING), bytes):
            yield data


async def pack_zip(
    sandbox: Sandbox, path: str, names: Sequence[str], *, user: str = DEFAULT_USER
) -> Zip:
    """Returns once the agent has found that `user` may read everything."""
    archive = Zip(
        call := await open_call(sandbox, "project.zip", path=path, names=names, user=user)
    )
    try:
        await call.reply(NOTHING)
    except BaseException:
        archive.close()
        raise
    return archive
