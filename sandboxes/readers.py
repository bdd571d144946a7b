"""Reading a checkpoint, through a throwaway fork of it."""

from django.contrib.auth.models import User

from sandboxes import actions, waiting
from sandboxes.db import in_db
from sandboxes.errors import Unavailable
from sandboxes.models import Sandbox


async def reader_for(user: User, sandbox: Sandbox, checkpoint_id: str) -> Sandbox:
    """A running sandbox on the checkpoint's disk, for `sandboxes.client` calls that only read.

    It has `sandbox`'s host name. Later calls share it, and it goes after a minute without use.
    """
    reader_id, start = await in_db(actions.open_reader, user, sandbox, checkpoint_id)
    if start:
        await waiting.finished(start)
    if reader := await in_db(Sandbox.objects.select_related("host").filter(pk=reader_id).first):
        return reader
    raise Unavailable("reader_busy", "Too many checkpoints are being read at once. Try again.")
