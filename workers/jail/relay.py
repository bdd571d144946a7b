"""Makes a microVM look as a container does: a unix socket that takes any number of links."""

import asyncio
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from guest.machine.wire import HostEnd


def run(carriers: socket.socket, listeners: list[socket.socket], usage_file: int) -> None:
    loop = asyncio.new_event_loop()
    wire = HostEnd(lambda report: os.pwrite(usage_file, report, 0))
    loop.add_reader(carriers, _accept, carriers, wire.attach)
    for destination, listener in enumerate(listeners):
        loop.add_reader(listener, _accept, listener, partial(wire.open, destination=destination))
    loop.run_forever()


def _accept(listener: socket.socket, take: Callable[[int], None]) -> None:
    with suppress(BlockingIOError):
        take(listener.accept()[0].detach())
