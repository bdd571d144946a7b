"""Database access from async code."""

import asyncio
import logging
import select
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import ParamSpec, TypeVar

from django.db import DatabaseError, InterfaceError, OperationalError, connection

from forkyard.logs import request_id

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

# Django's async ORM opens a thread and a connection for each request. These threads keep theirs.
_threads = ThreadPoolExecutor(max_workers=8, thread_name_prefix="db")


async def in_db(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    call = partial(_on_behalf_of, request_id.get(), partial(function, *args, **kwargs))
    return await asyncio.get_running_loop().run_in_executor(_threads, reconnecting, call)


def _on_behalf_of(request: str, call: Callable[[], T]) -> T:
    request_id.set(request)
    return call()


def reconnecting(call: Callable[[], T]) -> T:
    """Run `call`, and drop this thread's connection if it may have broken."""
    if _was_hung_up():
        connection.close()
    try:
        return call()
    except (DatabaseError, InterfaceError):
        connection.close()
        raise


@contextmanager
def carrying_on(doing: str) -> Iterator[None]:
    """For one round of a loop that must outlast whatever goes wrong in it."""
    try:
        yield
    except OperationalError as error:
        logger.warning("Could not %s. The database is away: %s", doing, error)
    except Exception:
        logger.exception("Could not %s", doing)


def _was_hung_up() -> bool:
    """PostgreSQL says nothing to an idle connection but goodbye. So its restart fails no call."""
    link = connection.connection
    if connection.vendor != "postgresql" or link is None or connection.in_atomic_block:
        return False
    if link.closed:
        return True
    poller = select.poll()
    poller.register(link.fileno(), select.POLLIN)
    return bool(poller.poll(0))
