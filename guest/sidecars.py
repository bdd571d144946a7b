"""Sidecars: processes of the agent's own Python, each started when it is first needed.

They serve operations that hold a lot of memory, which process 1 could not be killed to free.
A sidecar is root, and speaks the guest protocol to the agent on its standard input.
"""

import asyncio
import os
import signal
import socket
from collections.abc import Awaitable, Callable

from guest import agent, processes, users
from guest.protocol import Link, Message, Stream
from guest.tasks import run_in_background

_links: dict[str, Link] = {}
_starting = asyncio.Lock()


async def relay(stream: Stream, package: str, request: Message) -> None:
    """In the agent: hand a stream to `python -m guest.PACKAGE`."""
    async with _starting:
        if package not in _links or _links[package].error:
            _links[package] = await _start(package)
    stream.splice(_links[package].open(request))
    await stream.wait_closed()


async def _start(package: str) -> Link:
    command = processes.own_python(f"guest.{package}")
    ours, theirs = socket.socketpair()
    with theirs:
        try:
            await processes.spawn(command, users.look_up("root"), "/", {}, (theirs.fileno(), 2, 2))
        except BaseException:
            ours.close()
            raise
    _, link = await asyncio.get_running_loop().create_connection(
        lambda: Link(dialer=True, peer=f"the sandbox's process for {package}"), sock=ours
    )
    return link


def run(operations: dict[str, tuple[str, str]], finish: Callable[[], Awaitable[None]]) -> None:
    """In a sidecar: serve until the sandbox stops, then `finish`."""

    def accept(stream: Stream, request: Message) -> None:
        run_in_background(agent.serve(operations, stream, request))

    async def main() -> None:
        processes.start_reaping(loop)
        link = Link(dialer=False, peer="the agent", accept=accept)
        await loop.connect_accepted_socket(lambda: link, socket.socket(fileno=0))
        for number in (signal.SIGHUP, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(link.down.set))
        await link.down.wait()
        await finish()

    loop = asyncio.new_event_loop()
    loop.run_until_complete(main())
    os._exit(0)
