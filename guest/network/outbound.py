"""TCP connections that were meant for somewhere else, each handed on to the gateway."""

import socket
from contextlib import suppress

from guest import network
from guest.network import stand_ins
from guest.protocol import StreamError, joining
from guest.tasks import run_in_background

_SO_ORIGINAL_DST = 80

_open = 0


def take_connection(listener: socket.socket) -> None:
    global _open
    with suppress(OSError):
        connection, _ = listener.accept()
        if _open >= network.MAX_CONNECTIONS:
            joining.reset(connection)
            return
        _open += 1
        run_in_background(_relay(connection))


async def _relay(connection: socket.socket) -> None:
    global _open
    try:
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        wanted = connection.getsockopt(socket.SOL_IP, _SO_ORIGINAL_DST, 16)
        if wanted[4] == 127:  # Somebody dialled the listener itself.
            raise ConnectionRefusedError
        target = {"host": stand_ins.host_at(wanted[4:8]), "port": int.from_bytes(wanted[2:4])}
        stream = (await network.gateway()).open({"op": "connect", **target})
    except (OSError, StreamError):
        joining.reset(connection)
    else:
        await joining.join(stream, connection)
    finally:
        _open -= 1
