"""REST: many files at once. Listing, searching, replacing, copying and zipping."""

import posixpath
from typing import Annotated

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from guest.paths import HOME
from guest.protocol import Message
from ide.api.base import ApiRequest, Body, running_sandbox
from ide.api.commands import UserName
from ide.api.files import Path, UserQuery
from ide.api.idempotency import idempotent
from sandboxes.client import files, projects
from sandboxes.client.calls import DEFAULT_USER
from sandboxes.client.files import FileStatus
from sandboxes.errors import Invalid
from sandboxes.models import Role, Sandbox

router = Router(tags=["Files"])

BOX = "/sandboxes/{sandbox_id}"
ZIP = "application/zip"
_FOLDER = "A folder. The default is `/home/user`, or for a viewer the shared folder."
_GLOBS = "Globs, such as `*.py`, `src/**/*.{ts,tsx}` or `docs`."
_IGNORED = "Also take what .gitignore leaves out."

Glob = Annotated[str, Field(min_length=1, max_length=1000)]
Name = Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
Folder = Annotated[Name | None, Query(description=_FOLDER)]
Globs = Annotated[list[Glob], Query([], max_length=100, description=f"{_GLOBS} May be repeated.")]


class Pattern(Body):
    query: str = Field(min_length=1, max_length=10_000, examples=["TODO"])
    regex: bool = Field(False, description="`query` is a regular expression, in Python's syntax.")
    case: bool = Field(False, description="Tell capitals from small letters.")
    word: bool = Field(False, description="Match only whole words.")
    replacement: str | None = Field(None, max_length=10_000, description="Only for a preview.")

    def pattern(self) -> Message:
        return self.model_dump(include=set(Pattern.model_fields))


class Search(Pattern):
    path: Path | None = Field(None, description=_FOLDER)
    include: list[Glob] = Field([], max_length=100, description=_GLOBS)
    exclude: list[Glob] = Field([], max_length=100, description=_GLOBS)
    ignored: bool = Field(False, description=_IGNORED)
    limit: int = Field(1000, ge=1, le=projects.MAX_MATCHES, description="The most matches.")
    timeout_s: float = Field(10, gt=0, le=60, description="Then it answers with what it has.")
    user: UserName = DEFAULT_USER


class FileToChange(Body):
    path: Path
    etag: str = Field(max_length=102, description="From the search. If it is stale, it is skipped.")
    matches: list[Annotated[int, Field(ge=0)]] | None = Field(
        None, max_length=projects.MAX_MATCHES, description="Which, from 0. The default is all."
    )


class Replace(Pattern):
    replacement: str = Field(
        max_length=10_000,
        description=r"With `regex`, `$1`, `${name}`, `$&`, `$$`, `\n`, `\t` and `\\` are special.",
    )
    files: list[FileToChange] = Field(max_length=projects.MAX_MATCHES)
    user: UserName = DEFAULT_USER


class Replacements(BaseModel):
    items: list[projects.Replaced]


class Copy(Body):
    source: Path = Field(examples=["notes.txt"])
    destination: Path = Field(examples=["notes copy.txt"])
    user: UserName = DEFAULT_USER


def _folder(sandbox: Sandbox, path: str | None) -> str:
    return path or (HOME if Role.EDITOR in sandbox.roles else sandbox.project_folder)


def _as_json(answer: BaseModel) -> HttpResponse:
    """Ninja would check and copy every item of a long list once more."""
    return HttpResponse(answer.model_dump_json(), content_type="application/json")


def _entry_names(names: list[str]) -> list[str]:
    if any({"", ".", ".."} & set(name.split("/")) for name in names):
        raise Invalid("invalid_request", "name: must lie in the folder, with no `.` or `..`.")
    return names


@router.get(f"{BOX}/glob", response=projects.Paths, summary="Find files by name")
async def glob_files(
    request: ApiRequest,
    sandbox_id: str,
    include: Globs,
    exclude: Globs,
    path: Folder = None,
    ignored: Annotated[bool, Query(description=_IGNORED)] = False,
    limit: Annotated[int, Query(ge=1, le=projects.MAX_NAMES)] = 10_000,
    user: UserQuery = DEFAULT_USER,
) -> HttpResponse:
    """The files under a folder, at any depth, less those that .gitignore leaves out."""
    sandbox = await running_sandbox(request, sandbox_id, Role.VIEWER)
    scope = {"include": include, "exclude": exclude, "ignored": ignored}
    folder = _folder(sandbox, path)
    return _as_json(await projects.glob(sandbox, folder, limit=limit, user=user, **scope))


@router.get(f"{BOX}/dir/names", response=projects.Names, summary="List a folder's names")
async def list_names(
    request: ApiRequest,
    sandbox_id: str,
    name: Annotated[list[Name], Query([], description="Only these, if they exist.")],
    path: Folder = None,
    user: UserQuery = DEFAULT_USER,
) -> HttpResponse:
    """In one answer and in no order. For a large folder it is far quicker than `/dir`."""
    sandbox = await running_sandbox(request, sandbox_id, Role.VIEWER)
    only = _entry_names(name) or None
    return _as_json(await projects.names(sandbox, _folder(sandbox, path), only=only, user=user))


@router.post(f"{BOX}/search", response=projects.SearchResult, summary="Search the text of files")
async def search_files(request: ApiRequest, sandbox_id: str, body: Search) -> HttpResponse:
    """Changes nothing. Binary files, links and what .gitignore leaves out are passed over."""
    sandbox = await running_sandbox(request, sandbox_id, Role.VIEWER)
    options = body.model_dump(exclude={"path", *Pattern.model_fields})
    folder = _folder(sandbox, body.path)
    return _as_json(await projects.search(sandbox, folder, body.pattern(), **options))


@router.post(f"{BOX}/replace", response=Replacements, summary="Replace what a search found")
@idempotent
async def replace_in_files(request: ApiRequest, sandbox_id: str, body: Replace) -> Replacements:
    """Each file is saved whole or skipped. It keeps its line ends, BOM, encoding and mode."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    chosen = [file.model_dump() for file in body.files]
    outcomes = await projects.replace(sandbox, body.pattern(), chosen, user=body.user)
    return Replacements(items=outcomes)


@router.post(f"{BOX}/files/copy", response={201: FileStatus}, summary="Copy a file or folder")
@idempotent
async def copy_file(request: ApiRequest, sandbox_id: str, body: Copy) -> Status[FileStatus]:
    """`destination` is the new path, and must be free. The copy appears whole or not at all."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    return Status(201, await files.copy(sandbox, body.source, body.destination, user=body.user))


@router.get(
    f"{BOX}/files/zip",
    summary="Download a folder as a zip",
    openapi_extra={
        "responses": {
            200: {
                "description": "The archive.",
                "content": {ZIP: {"schema": {"type": "string", "format": "binary"}}},
            }
        }
    },
)
async def download_zip(
    request: ApiRequest,
    sandbox_id: str,
    name: Annotated[list[Name], Query([], description="Only these, relative to the folder.")],
    path: Folder = None,
    user: UserQuery = DEFAULT_USER,
) -> StreamingHttpResponse:
    """Streams what is in the folder, links as links. If not all can be read, the answer is 403."""
    sandbox = await running_sandbox(request, sandbox_id, Role.VIEWER)
    folder = _folder(sandbox, path)
    archive = await projects.pack_zip(sandbox, folder, _entry_names(name), user=user)
    response = StreamingHttpResponse(archive, content_type=ZIP)
    named = name[0] if len(name) == 1 else posixpath.normpath(posixpath.join(HOME, folder))
    stem = "".join(c if c.isprintable() else "_" for c in posixpath.basename(named)) or "files"
    response["Content-Disposition"] = content_disposition_header(True, f"{stem}.zip") or ""
    return response
