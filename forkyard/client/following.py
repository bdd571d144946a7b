"""Answers of one JSON event a line, as streams."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import TypeVar

from forkyard.client.connection import Call, Connection, Json, backoff_s
from forkyard.client.errors import ConnectionFailed, ForkyardError
from forkyard.client.modes import Stream

T = TypeVar("T")

_PASSING = ("connection_lost", "timed_out", "gateway_unreachable", "sandbox_unreachable")


async def open_events(
    connection: Connection,
    call: Call,
    make: Callable[[Json], T | None],
    *,
    last: str | None = None,
    rejoin: Call | None = None,
) -> Stream[T]:
    """What `make` gives for each line, until one of the type `last`.

    After a break, `rejoin` is sent. `make` keeps the position in its query up to date.
    """
    response = await connection.send(call, stream=True)
    lines = connection.lines(response)
    if rejoin and (opening := await anext(lines, None)):
        make(opening)  # It gives the position, which must be known before any break.

    async def made() -> AsyncGenerator[T, None]:
        nonlocal response, lines
        failures = 0
        while True:
            try:
                if failures and rejoin:
                    response = await connection.send(rejoin, stream=True)
                    lines = connection.lines(response)
                    await anext(lines, None)
                is_whole = False
                async with aclosing(lines):
                    async for line in lines:
                        failures, is_whole = 0, is_whole or line.get("type") == last
                        if (item := make(line)) is not None:
                            yield item
                if is_whole:
                    return
                raise ConnectionFailed("connection_lost", "The stream ended too soon.")
            except ForkyardError as error:
                if not rejoin or error.code not in _PASSING or failures >= connection.retries:
                    raise
            await connection.sleep(backoff_s(failures))
            failures += 1

    async def hang_up() -> None:
        await lines.aclose()
        await connection.hang_up(response)

    return Stream(connection, made(), hang_up)
