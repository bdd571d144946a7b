"""Taking in an image archive, which waits in a file on the host of its build."""

from collections import Counter
from collections.abc import AsyncIterator

from django.contrib.auth.models import User
from django.db import transaction

from forkyard.config import MIB, config
from sandboxes import placement, tickets
from sandboxes.actions import templates as actions
from sandboxes.actions.checks import require_room
from sandboxes.client import calls
from sandboxes.db import in_db
from sandboxes.errors import Conflict, Invalid, Problem
from sandboxes.models import Build, Host, new_id
from sandboxes.templates import sources

_MAX_AT_ONCE = 2
_CHECK_ROOM_EVERY = 32 * MIB

_arriving = Counter[int]()


async def build_from(user: User, name: str, upload: AsyncIterator[bytes]) -> Build:
    await in_db(actions.require_turn, user, name)
    if _arriving[user.pk] >= _MAX_AT_ONCE:
        raise Conflict("too_many_builds", f"You can upload {_MAX_AT_ONCE} images at a time.")
    name_of_host, build_id = await in_db(placement.choose, config().default_runtime), new_id()
    link = await calls.link_to(await in_db(Host.objects.get, name=name_of_host))
    request = {"op": "upload.put", "ticket": tickets.issue(config().secret_key, build_id)}
    _arriving[user.pk] += 1
    try:
        with calls.Call(link.open(request), calls.PATIENCE_S) as call:
            async for data in _bounded(upload, name_of_host):
                await call.send(data)
            await call.send({})
            await call.reply(calls.NOTHING)
            build = await in_db(_submit, user, name, build_id, name_of_host)
            await call.send({"is_wanted": True})
        return build
    finally:
        _arriving[user.pk] -= 1


async def _bounded(upload: AsyncIterator[bytes], host: str) -> AsyncIterator[bytes]:
    size, most_mb = 0, config().max_template_mb
    async for data in upload:
        if size // _CHECK_ROOM_EVERY != (size + len(data)) // _CHECK_ROOM_EVERY:
            await in_db(require_room, host)
        size += len(data)
        if size > most_mb * MIB:
            detail = f"An image archive may have {most_mb} MB (FORKYARD_MAX_TEMPLATE_MB)."
            raise Problem("template_too_large", detail, 413)
        yield data
    if not size:
        raise Invalid("not_a_tar", "The body is empty. Send the file that `docker save` wrote.")


@transaction.atomic
def _submit(user: User, name: str, build_id: str, host: str) -> Build:
    template = actions.template_to_build(user, name)
    return actions.build_from_image(user, template, sources.Upload(), host=host, id=build_id)
