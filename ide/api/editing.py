"""REST: editing a file by exact text."""

from ninja import Router
from pydantic import Field

from ide.api.base import ApiRequest, Body, running_sandbox
from ide.api.commands import UserName
from ide.api.files import Path
from ide.api.idempotency import idempotent
from sandboxes import editing
from sandboxes.client.calls import DEFAULT_USER
from sandboxes.client.files import FileStatus
from sandboxes.models import Role

router = Router(tags=["Files"])


class TextEdit(Body):
    old_text: str = Field(min_length=1, description="It must be in the file exactly once.")
    new_text: str
    replace_all: bool = Field(False, description="Replace it wherever it is.")


class TextEdits(Body):
    path: Path = Field(examples=["notes.txt"])
    edits: list[TextEdit] = Field(min_length=1, max_length=100)
    etag: str | None = Field(None, max_length=128, description="Answer 412 unless it has this.")
    user: UserName = DEFAULT_USER


class EditedFile(FileStatus):
    replacements: int


@router.post("/sandboxes/{sandbox_id}/files/edit", response=EditedFile, summary="Edit a file")
@idempotent
async def edit_file(request: ApiRequest, sandbox_id: str, body: TextEdits) -> EditedFile:
    """The edits apply in order, all or none, to a text file of up to 8 MiB.

    In a file with CRLF line ends, a plain line feed stands for one.
    """
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    edits = [editing.Edit(**edit.model_dump()) for edit in body.edits]
    saved, count = await editing.edit(sandbox, body.path, edits, user=body.user, etag=body.etag)
    return EditedFile(**dict(saved), replacements=count)
