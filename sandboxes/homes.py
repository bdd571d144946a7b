"""Importing a tar into a sandbox's home, in a way that can be undone."""

import tarfile
from collections.abc import AsyncIterator

from django.contrib.auth.models import User

from sandboxes import actions, waiting
from sandboxes.client import homes
from sandboxes.db import in_db
from sandboxes.errors import Invalid, Problem
from sandboxes.models import Sandbox

CHECKPOINT_NAME = "Before import"

_GZIP = b"\x1f\x8b"
_OTHER_FORMATS = {
    b"PK": "a zip file",
    b"BZh": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"7z\xbc\xaf": "a 7z file",
}
_ADVICE = "Send a plain or gzipped tar as the raw body, such as `tar -czf home.tgz .` makes."


async def import_tar(
    user: User, sandbox: Sandbox, upload: AsyncIterator[bytes]
) -> tuple[homes.Unpacked, str]:
    """What was unpacked, and the id of the checkpoint from just before."""
    # Checked first, so that the wrong kind of file leaves no checkpoint behind.
    archive, gzip = await checked_tar(upload)
    operation = await in_db(
        actions.checkpoint, user, sandbox, CHECKPOINT_NAME, for_undo=True, memory=False
    )
    await waiting.finished([operation])
    checkpoint_id = str(operation.checkpoint_id)
    try:
        return await homes.unpack(sandbox, archive, gzip=gzip), checkpoint_id
    except Problem as problem:
        undo = f"To undo what was imported by then, restore checkpoint {checkpoint_id}."
        raise Problem(problem.code, f"{problem.detail} {undo}", problem.status) from None


async def checked_tar(upload: AsyncIterator[bytes]) -> tuple[AsyncIterator[bytes], bool]:
    """The same bytes, once they are seen to start as a tar does, and whether it is gzipped."""
    head = b""
    while len(head) < tarfile.BLOCKSIZE and (data := await anext(upload, None)):
        head += data

    async def whole() -> AsyncIterator[bytes]:
        yield head
        async for data in upload:
            yield data

    return whole(), _is_gzipped(head)


def _is_gzipped(head: bytes) -> bool:
    """Raises unless `head` may be the start of a tar."""
    if _starts_tar(head[: tarfile.BLOCKSIZE]):
        return False
    if head.startswith(_GZIP):
        return True
    formats = (name for magic, name in _OTHER_FORMATS.items() if head.startswith(magic))
    what = next(formats, "not a tar file") if head else "empty"
    raise Invalid("not_a_tar", f"The body is {what}. {_ADVICE}")


def _starts_tar(block: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return block == bytes(tarfile.BLOCKSIZE)  # An archive of nothing.
    return True
