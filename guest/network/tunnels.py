"""Connections that begin or end on somebody's own machine, for SSH's forwarding."""

import asyncio
import itertools
import os
import socket
from contextlib import ExitStack, suppress

from guest import users
from guest.errors import from_os_error
from guest.network import ports
from guest.protocol import Stream, StreamError, joining
from guest.tasks import race

# In memory, so that no fork or checkpoint has a dead socket in it.
_SOCKETS = "/dev/shm"
_CLAIM_S = 10

_numbers = itertools.count()
_unclaimed: dict[int, tuple[socket.socket, asyncio.Event]] = {}


async def connect(stream: Stream, to: int | str, user: str) -> None:
    """To a port, or to the path of a unix socket. An empty message says that it answered."""
    if isinstance(to, int):
        connection = await ports.reach(stream, to, wait=True)
    else:
        from guest.files.identity import as_user

        connection = await as_user(users.look_up(user), _connect_to_path, to)
    await _confirm_and_join(stream, connection)


def _connect_to_path(path: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
    try:
        connection.connect(path)
    except OSError as error:
        connection.close()
        raise from_os_error(error, path) from None
    return connection


async def listen(stream: Stream, port: int | None, user: str) -> None:
    """On loopback until the stream closes. With no port, on a new unix socket for that user."""
    family = socket.AF_UNIX if port is None else socket.AF_INET
    with socket.socket(family) as listener, ExitStack() as undo:
        if port is None:
            listener.bind(path := f"{_SOCKETS}/ssh-{os.urandom(8).hex()}")
            undo.callback(_remove, path)
            os.lchown(path, users.look_up(user).uid, -1)
        else:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(("127.0.0.1", port))
        listener.listen(128)
        listener.setblocking(False)
        await stream.send({"address": path if port is None else listener.getsockname()[1]})
        await race(_announce_connections(stream, listener), stream.wait_closed())


def _remove(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)


async def _announce_connections(stream: Stream, listener: socket.socket) -> None:
    """One at a time, so that the rest wait in the kernel's queue."""
    while True:
        connection, _ = await asyncio.get_running_loop().sock_accept(listener)
        number, claimed = next(_numbers), asyncio.Event()
        _unclaimed[number] = connection, claimed
        try:
            await stream.send({"connection": number})
            with suppress(TimeoutError):
                await asyncio.wait_for(claimed.wait(), _CLAIM_S)
        finally:
            if _unclaimed.pop(number, None):
                joining.reset(connection)


async def claim(stream: Stream, connection: int) -> None:
    if connection not in _unclaimed:
        raise StreamError("connection_reset", "The connection was not claimed in time.")
    accepted, claimed = _unclaimed.pop(connection)
    claimed.set()
    if accepted.family == socket.AF_INET:
        accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    await _confirm_and_join(stream, accepted)


async def _confirm_and_join(stream: Stream, connection: socket.socket) -> None:
    with suppress(StreamError):  # Joining closes the connection in that case too.
        await stream.send({})
    await joining.join(stream, connection)
