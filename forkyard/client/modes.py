"""One definition serves both the blocking client and the asyncio one.

Every call is written as a coroutine. The blocking client's connection never suspends, so there a
single `send` runs the coroutine to its end, with no event loop and no thread.
"""

from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine
from functools import wraps
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    Self,
    TypeVar,
    cast,
    overload,
)

if TYPE_CHECKING:
    import typing_extensions

    from forkyard.client.connection import Connection


class Sync:
    """Marks the objects of a `Forkyard`, whose calls block."""


class Async:
    """Marks the objects of an `AsyncForkyard`, whose calls are awaited."""


if TYPE_CHECKING:
    Mode = typing_extensions.TypeVar("Mode", default=Sync)
else:
    Mode = TypeVar("Mode")
T = TypeVar("T")
P = ParamSpec("P")


def finish(call: Awaitable[T]) -> T:
    try:
        call.__await__().send(None)
    except StopIteration as end:
        return cast(T, end.value)
    raise RuntimeError("A blocking call tried to wait for an event loop.")


class Remote(Generic[Mode]):
    """Something on the server, at `path`."""

    def __init__(self, connection: "Connection", path: str) -> None:
        self._connection = connection
        self._path = path


class either(Generic[P, T]):  # noqa: N801
    """Makes a coroutine method block when its object belongs to the blocking client.

    On the class it is still the coroutine, which is how one such method calls another.
    """

    def __init__(self, method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> None:
        self._method = method

        @wraps(method)
        def blocking(remote: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
            return finish(method(remote, *args, **kwargs))

        self._blocking = blocking

    @overload
    def __get__(
        self, remote: None, owner: type
    ) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]: ...
    @overload
    def __get__(self, remote: Remote[Sync], owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(
        self, remote: Remote[Async], owner: type
    ) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, remote: Remote[Any] | None, owner: type) -> Any:
        if remote is None:
            return self._method
        return (self._blocking if remote._connection.blocks else self._method).__get__(remote)


class Scoped:
    """Works in `with` for the blocking client, and in `async with` for the other."""

    _connection: "Connection"

    async def _leave(self) -> None:
        raise NotImplementedError

    def _expect(self, *, blocks: bool, word: str) -> None:
        if self._connection.blocks != blocks:
            client, right = ("AsyncForkyard", f"async {word}") if blocks else ("Forkyard", word)
            raise TypeError(f"This belongs to {client}, so use `{right}`.")

    def __enter__(self) -> Self:
        self._expect(blocks=True, word="with")
        return self

    def __exit__(self, *error: object) -> None:
        finish(self._leave())

    async def __aenter__(self) -> Self:
        self._expect(blocks=False, word="with")
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._leave()


class Stream(Scoped, Generic[T]):
    """Items as they come, for `for` or `async for`. To leave early, put it in a `with`."""

    def __init__(
        self,
        connection: "Connection",
        items: AsyncGenerator[T, None],
        hang_up: Callable[[], Awaitable[None]],
    ) -> None:
        self._connection = connection
        self._items = items
        self._hang_up = hang_up

    async def _leave(self) -> None:
        await self._items.aclose()
        # A generator that was never started has nothing of its own to undo.
        await self._hang_up()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        self._expect(blocks=True, word="for")
        try:
            return finish(anext(self._items))
        except StopAsyncIteration:
            raise StopIteration from None

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        self._expect(blocks=False, word="for")
        return await anext(self._items)
