"""Long operations that are written as blocking code, each in a thread of its own."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar, TypeVarTuple

from guest import libc
from guest.protocol import WINDOW, Message, Stream, StreamError
from guest.users import User

T = TypeVar("T")
Args = TypeVarTuple("Args")


class BlockingStream:
    """A stream as such a thread uses it. Every method raises once the stream is closed."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._loop = asyncio.get_running_loop()
        self._unread = bytearray()

    def require_open(self) -> None:
        if self._stream.closed:
            raise StreamError("closed", "The other side closed the stream.")

    def send(self, item: bytes | Message) -> None:
        stream = self._stream
        self._wait(stream.send_chunked(item) if isinstance(item, bytes) else stream.send(item))

    def read(self, size: int) -> bytes:
        """Fewer bytes than `size` only if the other side has said that it sent everything."""
        if len(self._unread) < size:
            self._wait(self._fill(max(size, WINDOW)))
        self.require_open()
        data = bytes(self._unread[:size])
        del self._unread[:size]
        return data

    async def _fill(self, size: int) -> None:
        while len(self._unread) < size and isinstance(data := await self._stream.receive(), bytes):
            self._unread += data

    def _wait(self, step: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(step, self._loop).result()


async def in_thread(
    stream: Stream, user: User, function: Callable[[BlockingStream, *Args], T], *args: *Args
) -> T:
    """Not in the pool of `as_user`, which a few slow peers would take from all other calls."""
    blocking = BlockingStream(stream)
    outcome: Future[T] = Future()

    def job() -> None:
        try:
            libc.set_thread_identity(user.uid, user.gid, user.groups)
            outcome.set_result(function(blocking, *args))
        except BaseException as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=job).start()
    except RuntimeError:
        raise StreamError(
            "too_many_processes", "The sandbox is at its process limit. Restart it."
        ) from None
    try:
        return await asyncio.wrap_future(outcome)
    finally:
        libc.release_free_memory()
