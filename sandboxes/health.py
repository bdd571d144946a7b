"""Whether a sandbox could be created and used right now."""

import asyncio
import secrets

from kombu.exceptions import OperationalError
from redis import Redis, RedisError
from redis.asyncio import Redis as AsyncRedis

from forkyard.config import config
from sandboxes import queues
from sandboxes.db import in_db
from sandboxes.errors import Unavailable, pool_full
from sandboxes.models import Host

_WORKER_PATIENCE_S = 3


async def check() -> None:
    """Raise the problem that stands in the way, if one does."""
    host = await in_db(Host.objects.get, name=config().host_name)
    await _check_worker(host)
    try:
        _, writer = await asyncio.open_unix_connection(host.gateway_url.removeprefix("unix://"))
    except OSError:
        raise Unavailable("gateway_down", "The gateway is not listening.") from None
    writer.close()
    if not host.pool_has_room:
        raise pool_full()


async def _check_worker(host: Host) -> None:
    token = secrets.token_hex(8)
    queue = queues.interactive_queue(host.name)
    try:
        await asyncio.to_thread(
            queues.app.send_task, queues.PING, [token], queue=queue, expires=_WORKER_PATIENCE_S
        )
        async with AsyncRedis.from_url(config().redis_url) as redis:
            answer = await redis.blpop([_reply_key(token)], _WORKER_PATIENCE_S)
    except (OperationalError, RedisError):
        raise Unavailable("redis_down", "Redis is not answering.") from None
    if answer is None:
        raise Unavailable("worker_down", "No worker is taking tasks.")


def answer_ping(token: str) -> None:
    key = _reply_key(token)
    with Redis.from_url(config().redis_url) as redis:
        redis.pipeline().lpush(key, 1).expire(key, _WORKER_PATIENCE_S).execute()


def _reply_key(token: str) -> str:
    return f"forkyard.ping.{token}"
