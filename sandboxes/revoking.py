"""Ending long calls, such as a watch or an upload, when the caller's role or key goes.

Sockets, previews, E2B and SSH watch for that themselves.
"""

import asyncio
from contextlib import suppress

from django.db import DatabaseError

from guest.protocol import Stream, StreamError
from guest.tasks import run_in_background
from sandboxes.access import shared_roles
from sandboxes.db import in_db
from sandboxes.models import Sandbox

RECHECK_S = 1


def end_with_access(sandbox: Sandbox, stream: Stream) -> None:
    if sandbox.guest_id is not None or sandbox.key_holds:
        run_in_background(_watch(sandbox, stream))


async def _watch(sandbox: Sandbox, stream: Stream) -> None:
    while True:
        await asyncio.sleep(RECHECK_S)
        if stream.closed:
            return
        with suppress(DatabaseError):
            if refusal := await in_db(_refusal, sandbox):
                stream.close(refusal)


def _refusal(sandbox: Sandbox) -> StreamError | None:
    if sandbox.key_holds and not sandbox.key_holds():
        return StreamError("key_ended", "The API key expired or was revoked during this call.")
    guest_id = sandbox.guest_id
    if guest_id is not None and not shared_roles(guest_id, sandbox.id) >= sandbox.roles:
        return StreamError("role_required", "Your access to the sandbox has ended.")
    return None
