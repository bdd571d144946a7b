"""Running blocking file calls as a user. The kernel then makes every permission check."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar, TypeVarTuple

from guest import libc
from guest.protocol import StreamError
from guest.users import User

T = TypeVar("T")
Args = TypeVarTuple("Args")

_threads = ThreadPoolExecutor(max_workers=4)


async def as_user(user: User, function: Callable[[*Args], T], *args: *Args) -> T:
    submitted = threading.Lock()
    abandoned = False

    def job() -> T:
        with submitted:
            if abandoned:
                raise asyncio.CancelledError
        libc.set_thread_identity(user.uid, user.gid, user.groups, user.is_unchecked)
        return function(*args)

    with submitted:
        try:
            future = _threads.submit(job)
        except RuntimeError:  # No thread could be started, but the job stays in the queue.
            abandoned = True
            raise StreamError(
                "too_many_processes", "The sandbox is at its process limit. Restart it."
            ) from None
    return await asyncio.wrap_future(future)


@contextmanager
def briefly_as_root(user: User) -> Iterator[None]:
    """For use inside `as_user`."""
    libc.set_thread_identity(0, 0, [])
    try:
        yield
    finally:
        libc.set_thread_identity(user.uid, user.gid, user.groups, user.is_unchecked)
