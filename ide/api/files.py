"""REST: files and folders."""

import base64
import posixpath
import re
from collections.abc import AsyncIterator
from typing import Annotated, Any, cast

from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header, parse_etags
from ninja import Query, Router, Status
from pydantic import AfterValidator, Field

from ide.api.base import ApiRequest, Body, running_sandbox
from ide.api.commands import USER_NAME, UserName
from ide.api.idempotency import idempotent
from ide.api.paging import Cursor, Limit, Page
from ide.api.problems import problem_response
from sandboxes.client import files
from sandboxes.client.calls import DEFAULT_USER
from sandboxes.client.files import ByteRange, DirectoryEntry, Download, FileStatus
from sandboxes.errors import Invalid, Problem
from sandboxes.models import Role

router = Router(tags=["Files"])


def without_nul(path: str) -> str:
    if "\0" in path:
        raise ValueError("must not contain a NUL character")
    return path


_PATH: dict[str, Any] = {
    "min_length": 1,
    "max_length": 4096,
    "description": "Absolute, or relative to `/home/user`.",
}
Path = Annotated[str, Field(**_PATH)]
PathQuery = Annotated[str, AfterValidator(without_nul), Query(**_PATH, example="notes.txt")]
# Beside a validator, Ninja loses a default that is not given to `Query` itself.
FolderQuery = Annotated[str, AfterValidator(without_nul), Query(".", **_PATH)]
UserQuery = Annotated[str, Query(**USER_NAME)]
MaxBytes = Annotated[
    int | None, Query(ge=0, lt=2**63, description="Answer 413 rather than send more than this.")
]
Recursive = Annotated[bool, Query(description="Needed for a folder that is not empty.")]

RAW_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


def _header_docs(descriptions: dict[str, str]) -> list[dict[str, Any]]:
    return [
        {"in": "header", "name": name, "schema": {"type": "string"}, "description": description}
        for name, description in descriptions.items()
    ]


class NewDirectory(Body):
    path: Path = Field(examples=["src"])
    user: UserName = DEFAULT_USER


class Move(Body):
    source: Path = Field(examples=["notes.txt"])
    destination: Path = Field(examples=["docs/notes.txt"])
    overwrite: bool = Field(False, description="Replace a file or an empty folder that is there.")
    user: UserName = DEFAULT_USER


@router.get(
    "/sandboxes/{sandbox_id}/files",
    summary="Download a file",
    openapi_extra={
        "parameters": _header_docs(
            {
                "Range": "One range, such as `bytes=0-1023`.",
                "If-Range": "Send the whole file, not the range, unless it has this ETag.",
                "If-None-Match": "Answer 304 if the file has this ETag.",
            }
        ),
        "responses": {
            200: {"description": "The file.", "content": RAW_BYTES},
            206: {"description": "The range.", "content": RAW_BYTES},
            304: {"description": "The file has not changed."},
        },
    },
)
async def read_file(
    request: ApiRequest,
    sandbox_id: str,
    path: PathQuery,
    user: UserQuery = DEFAULT_USER,
    max_bytes: MaxBytes = None,
) -> HttpResponseBase:
    """Streams a regular file of any size. Its `ETag` changes whenever the file does."""
    download = await files.read(
        await running_sandbox(request, sandbox_id, Role.VIEWER),
        path,
        user=user,
        byte_range=_byte_range(request.headers.get("Range", "")),
        if_range=request.headers.get("If-Range"),
        unless_etags=[tag.removeprefix("W/") for tag in _etags(request, "If-None-Match") or ()],
        max_bytes=max_bytes,
    )
    response = _download_response(download, posixpath.basename(path))
    response["ETag"] = download.header.etag
    if not response.streaming:
        download.close()
    return response


def _download_response(download: Download, name: str) -> HttpResponseBase:
    header = download.header
    if header.outcome == "unchanged":
        return HttpResponse(status=304)
    if header.outcome == "out_of_range":
        detail = f"The range lies outside the file, which has {header.size} bytes."
        refusal = problem_response(Problem("range_not_satisfiable", detail, 416))
        refusal["Content-Range"] = f"bytes */{header.size}"
        return refusal
    # Whatever the file holds, a browser must never run it on this origin.
    response = StreamingHttpResponse(download, content_type="application/octet-stream")
    response["Content-Security-Policy"] = "sandbox; default-src 'none'"
    printable_name = "".join(c if c.isprintable() else "_" for c in name)
    response["Content-Disposition"] = content_disposition_header(True, printable_name) or ""
    response["Content-Length"] = download.length
    response["Accept-Ranges"] = "bytes"
    if header.outcome == "part":
        response.status_code = 206
        response["Content-Range"] = f"bytes {header.start}-{header.stop - 1}/{header.size}"
    return response


def _byte_range(header: str) -> ByteRange | None:
    """HTTP lets a server ignore a Range that it does not support, and send the whole file."""
    if not (match := re.fullmatch(r"bytes=([0-9]{0,19})-([0-9]{0,19})", header.strip())):
        return None
    first, last = (int(number) if number else None for number in match.groups())
    if last is None:
        return None if first is None else (first, None)
    return (first, last) if (first or 0) <= last else None


def _etags(request: ApiRequest, name: str) -> list[str] | None:
    """None without the header. A header that cannot be read matches nothing."""
    return parse_etags(request.headers[name]) if name in request.headers else None


@router.put(
    "/sandboxes/{sandbox_id}/files",
    response=FileStatus,
    summary="Upload a file",
    openapi_extra={
        "parameters": _header_docs(
            {
                "If-Match": "Answer 412 unless the file still has this ETag.",
                "If-None-Match": "`*` answers 412 if the file exists.",
            }
        ),
        "requestBody": {"content": RAW_BYTES},
    },
)
async def write_file(
    request: ApiRequest,
    response: HttpResponse,
    sandbox_id: str,
    path: PathQuery,
    user: UserQuery = DEFAULT_USER,
) -> FileStatus:
    """Replaces the file in one step, keeping its mode and owner, and makes missing folders.

    The answer comes once the file is on disk. An upload that fails changes nothing.
    """
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    if (unless := _etags(request, "If-None-Match")) not in (None, ["*"]):
        raise Invalid("invalid_request", "On an upload, If-None-Match can only be `*`.")
    upload: AsyncIterator[bytes] = cast(ASGIRequest, request).scope["upload"]
    try:
        saved = await files.write(
            sandbox,
            path,
            upload,
            user=user,
            if_match=_etags(request, "If-Match"),
            must_be_new=bool(unless),
        )
    except RequestAborted:
        raise Problem("upload_aborted", "The upload ended too soon.", 400) from None
    except Problem as problem:
        if problem.code == "file_exists":
            problem.status = 412
        raise
    if saved.etag:
        response["ETag"] = saved.etag
    return saved


@router.delete(
    "/sandboxes/{sandbox_id}/files", response={204: None}, summary="Delete a file or folder"
)
async def delete_file(
    request: ApiRequest,
    sandbox_id: str,
    path: PathQuery,
    recursive: Recursive = False,
    user: UserQuery = DEFAULT_USER,
) -> Status[None]:
    """A symbolic link is deleted itself, never what it leads to."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    await files.delete(sandbox, path, recursive=recursive, user=user)
    return Status(204, None)


@router.get("/sandboxes/{sandbox_id}/files/stat", response=FileStatus, summary="Describe a path")
async def stat_file(
    request: ApiRequest, sandbox_id: str, path: PathQuery, user: UserQuery = DEFAULT_USER
) -> FileStatus:
    """Works on anything, including folders, pipes and broken links."""
    return await files.status(
        await running_sandbox(request, sandbox_id, Role.VIEWER), path, user=user
    )


@router.post("/sandboxes/{sandbox_id}/files/move", response=FileStatus, summary="Move or rename")
@idempotent
async def move_file(request: ApiRequest, sandbox_id: str, body: Move) -> FileStatus:
    """`destination` is the new path, not a folder to move into. Missing folders are made."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    return await files.move(
        sandbox, body.source, body.destination, overwrite=body.overwrite, user=body.user
    )


@router.get("/sandboxes/{sandbox_id}/dir", response=Page[DirectoryEntry], summary="List a folder")
async def list_directory(
    request: ApiRequest,
    sandbox_id: str,
    path: FolderQuery = ".",
    user: UserQuery = DEFAULT_USER,
    cursor: Cursor = None,
    limit: Limit = 1000,
) -> Page[DirectoryEntry]:
    """In order of name, hidden files included."""
    sandbox = await running_sandbox(request, sandbox_id, Role.VIEWER)
    try:
        after = base64.b64decode(cursor or "", b"-_", validate=True).decode()
    except ValueError:
        raise Invalid("invalid_cursor", "cursor must be a `next_cursor` of this list.") from None
    items, last = await files.list_directory(sandbox, path, user=user, after=after, limit=limit)
    return Page(items=items, next_cursor=last and base64.urlsafe_b64encode(last.encode()).decode())


@router.post("/sandboxes/{sandbox_id}/dir", response={201: FileStatus}, summary="Make a folder")
@idempotent
async def make_directory(
    request: ApiRequest, sandbox_id: str, body: NewDirectory
) -> Status[FileStatus]:
    """Missing parent folders are made too. If the path exists, the answer is 409."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    return Status(201, await files.make_directory(sandbox, body.path, user=body.user))
