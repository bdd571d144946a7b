"""Ending a guest's long calls, such as a streamed command or an upload, when their role goes.

Sockets, previews and SSH watch for that themselves.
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
    if sandbox.guest_id is not None:
        run_in_background(_watch(sandbox, sandbox.guest_id, stream))


async def _watch(sandbox: Sandbox, guest_id: int, stream: Stream) -> None:
    while True:
        await asyncio.sleep(RECHECK_S)
        if stream.closed:
            return
        with suppress(DatabaseError):
            if not await in_db(shared_roles, guest_id, sandbox.id) >= sandbox.roles:
                stream.close(StreamError("role_required", "Your access to the sandbox has ended."))
