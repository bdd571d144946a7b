"""REST: deleting with undo."""

from ninja import Router, Status
from pydantic import Field

from ide.api.base import ApiRequest, Body, running_sandbox
from ide.api.files import Path
from ide.api.idempotency import idempotent
from ide.api.paging import Page
from sandboxes.client import trash
from sandboxes.client.files import FileStatus
from sandboxes.models import Role

router = Router(tags=["Files"])

TRASH = "/sandboxes/{sandbox_id}/trash"


class ToTrash(Body):
    path: Path = Field(examples=["notes.txt"])


class FromTrash(Body):
    id: str = Field(pattern=trash.ITEM_ID)


@router.post(TRASH, response={201: trash.Trashed}, summary="Move a file or folder to the trash")
@idempotent
async def move_to_trash(
    request: ApiRequest, sandbox_id: str, body: ToTrash
) -> Status[trash.Trashed]:
    """It is kept for a week, or less if the trash passes a tenth of the disk.

    On a full disk the trash is emptied. If it stays full, the answer is 409 `cannot_trash`.
    """
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    return Status(201, await trash.put(sandbox, body.path))


@router.get(TRASH, response=Page[trash.Trashed], summary="List the trash")
async def list_trash(request: ApiRequest, sandbox_id: str) -> Page[trash.Trashed]:
    """The newest 200 items."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    return Page(items=await trash.list_items(sandbox), next_cursor=None)


@router.post(f"{TRASH}/restore", response=FileStatus, summary="Restore from the trash")
@idempotent
async def restore_from_trash(request: ApiRequest, sandbox_id: str, body: FromTrash) -> FileStatus:
    """If something else has taken its path, the answer is 409 and it stays in the trash."""
    return await trash.restore(await running_sandbox(request, sandbox_id, Role.EDITOR), body.id)


@router.delete(TRASH, response={204: None}, summary="Empty the trash")
async def empty_trash(request: ApiRequest, sandbox_id: str) -> Status[None]:
    await trash.empty(await running_sandbox(request, sandbox_id, Role.EDITOR))
    return Status(204, None)
