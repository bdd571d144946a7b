"""Taking in an image archive, which waits in a file for its build."""

import asyncio
import os
from collections import Counter
from collections.abc import AsyncIterator

from django.contrib.auth.models import User
from django.db import transaction

from forkyard.config import MIB, config
from sandboxes.actions import templates as actions
from sandboxes.actions.checks import require_room
from sandboxes.db import in_db
from sandboxes.errors import Conflict, Invalid, Problem
from sandboxes.models import Build, new_id
from sandboxes.templates import sources

_MAX_AT_ONCE = 2
_CHECK_ROOM_EVERY = 32 * MIB

_arriving = Counter[int]()


async def build_from(user: User, name: str, upload: AsyncIterator[bytes]) -> Build:
    await in_db(actions.require_turn, user, name)
    if _arriving[user.pk] >= _MAX_AT_ONCE:
        raise Conflict("too_many_builds", f"You can upload {_MAX_AT_ONCE} images at a time.")
    config().uploads_dir.mkdir(mode=0o700, exist_ok=True)
    path = config().uploads_dir / new_id()
    _arriving[user.pk] += 1
    try:
        with path.open("xb") as file:
            async for data in _bounded(upload):
                await asyncio.to_thread(file.write, data)
            file.flush()
            await asyncio.to_thread(os.fsync, file.fileno())
        return await in_db(_submit, user, name, path.name)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    finally:
        _arriving[user.pk] -= 1


async def _bounded(upload: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    size, most_mb = 0, config().max_template_mb
    async for data in upload:
        if size // _CHECK_ROOM_EVERY != (size + len(data)) // _CHECK_ROOM_EVERY:
            await in_db(require_room, config().host_name)
        size += len(data)
        if size > most_mb * MIB:
            detail = f"An image archive may have {most_mb} MB (FORKYARD_MAX_TEMPLATE_MB)."
            raise Problem("template_too_large", detail, 413)
        yield data
    if not size:
        raise Invalid("not_a_tar", "The body is empty. Send the file that `docker save` wrote.")


@transaction.atomic
def _submit(user: User, name: str, build_id: str) -> Build:
    template = actions.template_to_build(user, name)
    return actions.build_from_image(user, template, sources.Upload(), id=build_id)
