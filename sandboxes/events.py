"""Notifications over the channel layer. They are hints: the database stays the truth."""

import asyncio
import logging
import os
import threading
from functools import cache, partial
from typing import Any

from channels.layers import get_channel_layer
from django.db import transaction
from redis import RedisError

from sandboxes.models import Sandbox, Share
from sandboxes.prepared import Prepared

logger = logging.getLogger(__name__)

_shares = Prepared(lambda pk: Share.objects.filter(sandbox=pk), "id")


def group_name(user_id: int) -> str:
    return f"user.{user_id}"


def publish(user_id: int, event: dict[str, Any]) -> None:
    """Tell a user's open pages, once the current transaction commits."""
    send(group_name(user_id), {"type": "user.event", "event": event})


def sandbox_changed(sandbox: Sandbox) -> None:
    if sandbox.deleted_at is None:
        about(sandbox, "sandbox.changed")


def about(sandbox: Sandbox, event_type: str) -> None:
    if sandbox.owner_id is not None:
        for user_id in {sandbox.owner_id, *(share.user_id for share in _shares(sandbox.id))}:
            publish(user_id, {"type": event_type, "id": sandbox.id})


def send(group: str, message: dict[str, Any]) -> None:
    transaction.on_commit(partial(_send_in_background, group, message))


def _send_in_background(group: str, message: dict[str, Any]) -> None:
    asyncio.run_coroutine_threadsafe(_send(group, message), _sender_loop(os.getpid()))


async def _send(group: str, message: dict[str, Any]) -> None:
    layer = get_channel_layer()
    assert layer is not None
    try:
        await layer.group_send(group, message)
    except (RedisError, OSError) as error:
        logger.info("A notification was dropped: %s", error)


@cache
def _sender_loop(_pid: int) -> asyncio.AbstractEventLoop:
    """The layer connects once for each event loop, so every process keeps one loop to send on."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="events", daemon=True).start()
    return loop
