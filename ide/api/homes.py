"""REST: the home folder as a tar file."""

from typing import Annotated, cast

from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIRequest
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from ninja import Query, Router
from pydantic import Field

from ide.api.base import ApiRequest, running_sandbox
from ide.api.files import UserQuery
from sandboxes.client import homes
from sandboxes.client.calls import DEFAULT_USER
from sandboxes.errors import Problem
from sandboxes.homes import import_tar
from sandboxes.models import Role

router = Router(tags=["Files"])

HOME = "/sandboxes/{sandbox_id}/home"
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
    export = await homes.pack(sandbox, gzip=gzip, user=user)
    response = StreamingHttpResponse(export, content_type=GZIP if gzip else TAR)
    stem = "".join(c if c.isalnum() else "-" for c in sandbox.name)
    name = f"{stem}-home.tar{'.gz' if gzip else ''}"
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response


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
    upload = cast(ASGIRequest, request).scope["upload"]
    try:
        unpacked, checkpoint_id = await import_tar(request.auth, sandbox, upload)
    except RequestAborted:
        raise Problem("upload_aborted", "The upload ended too soon.", 400) from None
    return HomeImport(**dict(unpacked), checkpoint_id=checkpoint_id)
