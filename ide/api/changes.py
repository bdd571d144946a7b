"""REST: what changed since a checkpoint."""

import asyncio
import posixpath
import stat
from typing import Annotated, Self
from weakref import WeakValueDictionary

from ninja import Query, Router
from pydantic import BaseModel, Field

from guest.paths import HOME
from ide.api.base import ApiRequest, Body, running_sandbox, undoable_sandbox
from ide.api.files import Path, PathQuery
from ide.api.idempotency import idempotent
from ide.api.paging import Cursor, Limit, Page
from ide.api.sandbox_schemas import CheckpointId
from sandboxes.access import get_checkpoint
from sandboxes.client.files import FileStatus
from sandboxes.client.trees import FileType, Node
from sandboxes.db import in_db
from sandboxes.errors import Invalid
from sandboxes.history import changes, files, pages
from sandboxes.models import Role, Sandbox
from sandboxes.readers import reader_for

router = Router(tags=["Checkpoints"])

# For each user. One can take a minute, and much of the web process's memory.
COMPARISONS_AT_ONCE = 2
_turns = WeakValueDictionary[int, asyncio.Semaphore]()

Since = Annotated[str, Query(max_length=64, description="The id of one of its checkpoints.")]
Scope = Annotated[
    str,
    Query(max_length=4096, description="A folder or file: absolute, or relative to `/home/user`."),
]


class Change(BaseModel):
    path: str = Field(description="Absolute.")
    change: changes.Kind
    type: FileType = Field(description="What it is now, or what it was if it is deleted.")


class ChangePage(Page[Change]):
    truncated: bool = Field(
        description="There was too much to compare, and changes may be missing. Narrow `path`."
    )


class FileVersion(BaseModel):
    type: FileType
    size: int = Field(description="In bytes.")
    mode: int = Field(description="Permission bits: 420 is 0644.")
    uid: int
    gid: int

    @classmethod
    def of(cls, node: Node) -> Self:
        mode = stat.S_IMODE(node.mode)
        return cls(type=node.type, size=node.size, mode=mode, uid=node.uid, gid=node.gid)


class FileDiff(BaseModel):
    path: str = Field(description="Absolute.")
    change: changes.Kind | None = Field(description="Null if it is the same.")
    kind: files.Content = Field(
        description="`too_large` is over 1 MiB. `other` is a folder, pipe, device or socket."
    )
    diff: str | None = Field(
        description="A unified diff, for `text` only. A symbolic link's text is its target."
    )
    before: FileVersion | None
    after: FileVersion | None


class RestoreFile(Body):
    checkpoint: CheckpointId
    path: Path = Field(examples=["notes.txt"])


@router.get("/sandboxes/{sandbox_id}/changes", response=ChangePage, summary="List what changed")
async def list_changes(
    request: ApiRequest,
    sandbox_id: str,
    since: Since,
    path: Scope = "/",
    cursor: Cursor = None,
    limit: Limit = 1000,
) -> ChangePage:
    """Anywhere on the disk, or at and under `path`, in order of path.

    `modified` means another type, mode, owner, link target or content. Times do not count.
    """
    sandbox, folder = await undoable_sandbox(request, sandbox_id), absolute(path)

    async def compare() -> changes.Changes:
        async with _turn(request):
            return await changes.find(*await _then_and_now(request, sandbox_id, since), folder)

    found, next_cursor = await pages.page((sandbox.id, since, folder), compare, cursor, limit)
    items = [Change(**change._asdict()) for change in found.items]
    return ChangePage(items=items, next_cursor=next_cursor, truncated=found.truncated)


@router.get("/sandboxes/{sandbox_id}/diff", response=FileDiff, summary="Show a file's diff")
async def diff_file(
    request: ApiRequest, sandbox_id: str, since: Since, path: PathQuery
) -> FileDiff:
    """From the checkpoint's version to the present one."""
    path = absolute(path)
    async with _turn(request):
        found = await files.compare(*await _then_and_now(request, sandbox_id, since), path)
    return FileDiff(
        path=path,
        change=found.change,
        kind=found.kind,
        diff=found.diff,
        before=FileVersion.of(found.before) if found.before else None,
        after=FileVersion.of(found.after) if found.after else None,
    )


@router.post(
    "/sandboxes/{sandbox_id}/files/restore", response=FileStatus, summary="Bring back a file"
)
@idempotent
async def restore_file(request: ApiRequest, sandbox_id: str, body: RestoreFile) -> FileStatus:
    """Puts the checkpoint's file or symbolic link in place in one step, with its mode and owner.

    Missing folders are made as they were. The version that it replaces is not kept.
    """
    sides = await _then_and_now(request, sandbox_id, body.checkpoint)
    return await files.bring_back(*sides, absolute(body.path))


def _turn(request: ApiRequest) -> asyncio.Semaphore:
    return _turns.setdefault(request.auth.pk, asyncio.Semaphore(COMPARISONS_AT_ONCE))


async def _then_and_now(
    request: ApiRequest, sandbox_id: str, checkpoint_id: str
) -> tuple[Sandbox, Sandbox]:
    # A wrong checkpoint is no reason to wake the sandbox.
    await in_db(get_checkpoint, await undoable_sandbox(request, sandbox_id), checkpoint_id)
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    return await reader_for(request.auth, sandbox, checkpoint_id), sandbox


def absolute(path: str) -> str:
    if "\0" in path:
        raise Invalid("invalid_request", "path: must not contain a NUL character.")
    # normpath keeps two leading slashes.
    return "/" + posixpath.normpath(posixpath.join(HOME, path)).lstrip("/")
