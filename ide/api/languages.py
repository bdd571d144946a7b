"""REST: what an editor needs besides a language server's socket."""

from ninja import Query, Router, Status
from pydantic import Field

from ide.api.base import ApiRequest, Body, running_sandbox
from ide.api.files import Path
from sandboxes.client import languages
from sandboxes.models import Role

router = Router(tags=["Languages"])

LANGUAGE = "/sandboxes/{sandbox_id}/language"


class ToFormat(Body):
    path: Path = Field(description="Chooses the formatter and its settings.", examples=["main.py"])
    text: str = Field(examples=["x=1"])


class FileEdits(Body):
    path: Path
    edits: list[languages.NameEdit] = Field(min_length=1)


class Renaming(Body):
    old_name: str = Field(min_length=1, max_length=1000)
    files: list[FileEdits] = Field(max_length=1000)


@router.get(LANGUAGE, response=languages.FoundServer, summary="Find a file's language server")
async def find_language_server(
    request: ApiRequest, sandbox_id: str, path: Query[Path]
) -> languages.FoundServer:
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    return await languages.find_server(sandbox, path)


@router.post(f"{LANGUAGE}/format", response=languages.Formatted, summary="Format a text")
async def format_text(request: ApiRequest, sandbox_id: str, body: ToFormat) -> languages.Formatted:
    """No file changes. The answer may be 404 `no_formatter` or 422 `format_failed`."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    return await languages.format_text(sandbox, body.path, body.text)


@router.post(f"{LANGUAGE}/rename", response={204: None}, summary="Replace a name in files")
async def rename_in_files(request: ApiRequest, sandbox_id: str, body: Renaming) -> Status[None]:
    """Files keep their encoding and line ends.

    Each edit replaces `old_name` or nothing. If not, the answer is 412 and no file changes.
    """
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    await languages.rename(sandbox, body.old_name, [(f.path, f.edits) for f in body.files])
    return Status(204, None)
