"""REST: the home, or any other folder, as a tar file."""

import posixpath
from collections.abc import AsyncIterator
from typing import Annotated, cast

from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIRequest
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from ninja import Query, Router
from pydantic import Field

from ide.api.base import ApiRequest, running_sandbox
from ide.api.files import FolderQuery, UserQuery
from sandboxes.client import homes
from sandboxes.client.calls import DEFAULT_USER
from sandboxes.errors import Problem
from sandboxes.homes import checked_tar, import_tar
from sandboxes.models import Role

router = Router(tags=["Files"])

HOME = "/sandboxes/{sandbox_id}/home"
FOLDER = "/sandboxes/{sandbox_id}/tar"
TAR, GZIP = "application/x-tar", "application/gzip"
ARCHIVE = {kind: {"schema": {"type": "string", "format": "binary"}} for kind in (TAR, GZIP)}

Gzip = Annotated[bool, Query(description="Compress the archive.")]


class HomeImport(homes.Unpacked):
    checkpoint_id: str = Field(description="Taken just before. Restore it to undo the import.")


@router.get(
    HOME,
    summary="Export the home folder",
    openapi_extra={"responses": {200: {"description": "The archive.", "content": ARCHIVE}}},
)
async def export_home(
    request: ApiRequest, sandbox_id: str, gzip: Gzip = False, user: UserQuery = DEFAULT_USER
) -> StreamingHttpResponse:
    """Streams `/home/user` as a tar. If `user` may not read all of it, the answer is 403."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    return _download(await homes.pack(sandbox, gzip=gzip, user=user), f"{sandbox.name}-home", gzip)


@router.put(
    HOME,
    response=HomeImport,
    summary="Import into the home folder",
    openapi_extra={"requestBody": {"content": ARCHIVE}},
)
async def import_home(request: ApiRequest, sandbox_id: str) -> HomeImport:
    """Takes a checkpoint, then unpacks a plain or gzipped tar into `/home/user`.

    Files of the same name are replaced, and the rest stay. Nothing is written outside the home.
    """
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    unpacked, checkpoint_id = await import_tar(request.auth, sandbox, _upload(request))
    return HomeImport(**dict(unpacked), checkpoint_id=checkpoint_id)


@router.get(
    FOLDER,
    summary="Download a folder as a tar",
    openapi_extra={"responses": {200: {"description": "The archive.", "content": ARCHIVE}}},
)
async def download_folder(
    request: ApiRequest,
    sandbox_id: str,
    path: FolderQuery = ".",
    gzip: Gzip = False,
    user: UserQuery = DEFAULT_USER,
) -> StreamingHttpResponse:
    """Names in it are relative to the folder. Links, modes and times are kept."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    export = await homes.pack(sandbox, gzip=gzip, user=user, path=path)
    return _download(export, posixpath.basename(path.rstrip("/.")) or sandbox.name, gzip)


@router.put(
    FOLDER,
    response=homes.Unpacked,
    summary="Upload a tar into a folder",
    openapi_extra={"requestBody": {"content": ARCHIVE}},
)
async def upload_folder(
    request: ApiRequest, sandbox_id: str, path: FolderQuery = ".", user: UserQuery = DEFAULT_USER
) -> homes.Unpacked:
    """Unpacks a plain or gzipped tar, and makes the folder if need be. It takes no checkpoint.

    Files of the same name are replaced, and the rest stay. Nothing is written outside the folder.
    """
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    archive, gzip = await checked_tar(_upload(request))
    return await homes.unpack(sandbox, archive, gzip=gzip, user=user, path=path)


def _download(export: homes.Export, title: str, gzip: bool) -> StreamingHttpResponse:
    response = StreamingHttpResponse(export, content_type=GZIP if gzip else TAR)
    stem = "".join(c if c.isalnum() else "-" for c in title)
    name = f"{stem}.tar{'.gz' if gzip else ''}"
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response


async def _upload(request: ApiRequest) -> AsyncIterator[bytes]:
    try:
        async for data in cast(ASGIRequest, request).scope["upload"]:
            yield data
    except RequestAborted:
        raise Problem("upload_aborted", "The upload ended too soon.", 400) from None
