"""Forking somebody else's sandbox, which goes through publishing."""

from contextlib import suppress

from django.contrib.auth.models import User

from sandboxes import waiting
from sandboxes.actions import sharing
from sandboxes.db import in_db
from sandboxes.errors import Problem
from sandboxes.models import Operation, Sandbox


async def fork(
    person: User, source: Sandbox, count: int, name: str | None, runtime: str | None
) -> tuple[list[str], list[Operation]]:
    """The ids of the copies, and their starts."""
    build_id, work = await in_db(sharing.publish_copy, person, source, count, runtime)
    with suppress(Problem):  # The build's own record says how it ended.
        await waiting.finished(work)
    return await in_db(sharing.fork_copy, person, source.id, build_id, count, name, runtime)
