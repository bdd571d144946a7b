"""Whether a sandbox could be created and used right now."""

import asyncio
import secrets

from django.db import DatabaseError
from kombu.exceptions import OperationalError
from redis import Redis, RedisError
from redis.asyncio import Redis as AsyncRedis

from forkyard.config import config
from sandboxes import gateways, placement, queues
from sandboxes.client import calls
from sandboxes.db import in_db
from sandboxes.errors import Problem, Unavailable, pool_full
from sandboxes.models import Host

_WORKER_PATIENCE_S = 3


async def check() -> None:
    """Raise the problem that stands in the way, if one does."""
    problem: Problem = Unavailable("no_host", "No host is up and taking work.")
    try:
        hosts = await in_db(placement.usable)
    except DatabaseError:
        raise Unavailable("database_down", "The database is not answering.") from None
    for host in hosts:
        try:
            return await check_host(host)
        except Problem as found:
            problem = found
    raise problem


async def check_host(host: Host) -> None:
    await _check_worker(host)
    try:
        (await gateways.connect(host.gateway_url, calls.new_link)).close()
    except OSError:
        raise Unavailable("gateway_down", "The gateway is not listening.") from None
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
