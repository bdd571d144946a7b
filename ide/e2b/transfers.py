"""E2B's `/files`: downloads and uploads."""

import posixpath
import re
from collections.abc import AsyncIterator
from contextlib import closing

from django.utils.http import content_disposition_header

from ide.e2b import rpc, uploads
from ide.e2b.filesystem import METADATA, absolute, file_user
from ide.e2b.http import Answer, Request, as_json, unsupported
from sandboxes.client import file_details, files
from sandboxes.errors import Invalid

MAX_FILES = 10_000
_MAX_METADATA_BYTES = 3000  # A file's attributes must fit in one block of its disk.
_RANGE = re.compile(r"bytes=(?=.*[0-9])([0-9]{0,18})-([0-9]{0,18})")


def _checked(path: str, user: str) -> str:
    if not path or "\0" in path or len(path) > 4096:
        raise Invalid("invalid_path", "Give a `path` of 1 to 4,096 characters, with no NUL.")
    return absolute(path, user)


async def download(request: Request) -> Answer:
    user = file_user(request)
    path, byte_range = _checked(request.query.get("path", ""), user), None
    if asked := _RANGE.fullmatch(request.header("range")):
        byte_range = (int(asked[1]) if asked[1] else None, int(asked[2]) if asked[2] else None)
    content = await files.read(request.sandbox, path, user=user, byte_range=byte_range)
    found = request.cleanup.enter_context(closing(content)).header
    if found.outcome == "out_of_range":
        return Answer(416, b"", {"Content-Range": f"bytes */{found.size}"})
    name = re.sub(r"[\x00-\x1f\x7f]", "_", posixpath.basename(path))
    # A signed URL is on the app's own origin, where a sandbox's content must never run.
    headers = {
        "Content-Type": "application/octet-stream",
        "Content-Disposition": content_disposition_header(True, name) or "attachment",
        "Content-Security-Policy": "sandbox; default-src 'none'",
        "Content-Length": str(content.length),
        "Accept-Ranges": "bytes",
    }
    if found.outcome == "part":
        headers["Content-Range"] = f"bytes {found.start}-{found.stop - 1}/{found.size}"
    return Answer(206 if found.outcome == "part" else 200, content, headers)


async def upload(request: Request) -> Answer:
    user, path, body = file_user(request), request.query.get("path", ""), request.chunks()
    metadata = {
        name.removeprefix("x-metadata-"): value
        for name, value in request.headers.items()
        if name.startswith("x-metadata-")
    }
    sizes = [len(name) + len(value) + 24 for name, value in metadata.items()]
    if sum(sizes) > _MAX_METADATA_BYTES or not all(0 < len(name) <= 200 for name in metadata):
        detail = f"Metadata may have about {_MAX_METADATA_BYTES} bytes, and 200 in a key."
        raise Invalid("invalid_request", detail)
    if (encoding := request.header("content-encoding")) == "gzip":
        body = uploads.gunzipped(body)
    elif encoding not in ("", "identity"):
        raise unsupported(f"the encoding {encoding[:40]!a}", "Use gzip.")

    async def save(path: str, content: AsyncIterator[bytes]) -> rpc.Json:
        saved = await files.write(request.sandbox, _checked(path, user), content, user=user)
        await file_details.set_attributes(request.sandbox, saved.path, METADATA, metadata, user)
        return {"name": saved.name, "type": "file", "path": saved.path, "metadata": metadata}

    if not request.header("content-type").startswith("multipart/"):
        return as_json([await save(path, body)])
    parts, written = uploads.Parts(request.header("content-type"), body), list[rpc.Json]()
    async for name in parts.names():
        if written and path:
            detail = "Only the first file was written: with a `path`, send just one."
            raise Invalid("invalid_request", detail)
        if len(written) == MAX_FILES:
            raise Invalid("invalid_request", f"Only the first {MAX_FILES} files were written.")
        written.append(await save(path or name, parts.content()))
    return as_json(written)
