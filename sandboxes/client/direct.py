"""Blocking calls from a host's worker straight to an agent's socket, with no gateway between."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from guest.protocol import Link, Message, StreamError


class AgentUnreachable(Exception):
    """The agent is not there, has died or does not answer."""


def wait_until_ready(socket_path: Path, timeout_s: float = 20) -> None:
    """Return once the agent behind an already listening socket has answered."""
    tell(socket_path, {"op": "ping"}, timeout_s)


def tell(socket_path: Path, request: Message, timeout_s: float = 20) -> None:
    """Return once the agent has done it."""

    async def ask() -> None:
        async with _connected(socket_path, timeout_s) as link:
            await link.open(request).receive()

    asyncio.run(ask())


def rehearse(socket_path: Path, timeout_s: float = 20) -> None:
    """Run an empty command. A sandbox's first is its slowest, and nobody is waiting yet."""
    command: Message = {"command": "", "user": "user", "cwd": None, "env": {}}
    request = {"op": "exec", **command, "stdin_size": 0, "timeout_s": timeout_s, "max_output": 0}

    async def ask() -> None:
        async with _connected(socket_path, timeout_s) as link:
            await link.open(request).wait_closed()

    with suppress(AgentUnreachable):
        asyncio.run(ask())


def shut_down(socket_path: Path, grace_s: float = 2) -> bool:
    """Ask the agent to end every process and exit. Return whether it hung up in time."""

    async def ask() -> None:
        async with _connected(socket_path, grace_s + 1) as link:
            link.open({"op": "shutdown", "grace_s": grace_s})
            await link.down.wait()

    with suppress(AgentUnreachable):
        asyncio.run(ask())
        return True
    return False


@asynccontextmanager
async def _connected(socket_path: Path, timeout_s: float) -> AsyncIterator[Link]:
    link = Link(dialer=True, peer="the sandbox's agent")
    try:
        async with asyncio.timeout(timeout_s):
            await asyncio.get_running_loop().create_unix_connection(lambda: link, str(socket_path))
            try:
                yield link
            finally:
                link.close()
    except TimeoutError:
        raise AgentUnreachable(f"The sandbox's agent did not answer in {timeout_s:g} s.") from None
    except OSError as error:
        raise AgentUnreachable(f"The sandbox's agent cannot be reached: {error}") from error
    except StreamError as error:
        raise AgentUnreachable(error.detail) from error
