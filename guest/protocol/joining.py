"""A stream and a TCP connection, joined so that each end sees the other's half-close or reset."""

import asyncio
import socket
import struct
from contextlib import suppress

from guest.protocol.frames import CHUNK, StreamError
from guest.protocol.stream import Stream

# Many streams may each hold a window of credit, which together would overfill a slow link.
_MAX_BACKLOG = 2 * 1024 * 1024
_BACKLOG_PAUSE_S = 0.005
# How long a slow reader gets for what a stream that has ended left behind.
_LAST_BYTES_S = 600


async def join(stream: Stream, connection: socket.socket) -> None:
    """Relay both ways until both have ended, and close both."""
    tasks = sending, delivering, closed = (
        asyncio.create_task(_send(stream, connection)),
        asyncio.create_task(_deliver(stream, connection)),
        asyncio.create_task(stream.wait_closed()),
    )
    ended_well = False
    try:
        await asyncio.wait([delivering, closed], return_when=asyncio.FIRST_COMPLETED)
        if not delivering.done():
            await asyncio.wait([delivering], timeout=_LAST_BYTES_S if stream.complete else 1)
        ended_well = delivering.done() and delivering.result()
        # Even if the other end has stopped listening, what it has said still counts.
        await asyncio.wait([sending, closed], return_when=asyncio.FIRST_COMPLETED)
    finally:
        stream.close()
        for task in tasks:
            task.cancel()
        # The loop must have let go of the socket before its number can be used again.
        asyncio.gather(*tasks, return_exceptions=True).add_done_callback(
            lambda _: connection.close() if ended_well else reset(connection)
        )


def reset(connection: socket.socket) -> None:
    """Close it so that the other end gets an error, and cannot take a part for the whole."""
    with connection, suppress(OSError):
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


async def _deliver(stream: Stream, connection: socket.socket) -> bool:
    """Whether the stream came to its end, and the connection took all of it."""
    loop = asyncio.get_running_loop()
    try:
        while isinstance(data := await stream.receive(), bytes):
            await loop.sock_sendall(connection, data)
        if stream.complete:
            connection.shutdown(socket.SHUT_WR)
    except (OSError, StreamError):
        return False
    return stream.complete


async def _send(stream: Stream, connection: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    try:
        while True:
            await stream.writable()
            if not (data := await loop.sock_recv(connection, CHUNK)):
                stream.end()
                return
            while stream.link_backlog() > _MAX_BACKLOG:  # noqa: ASYNC110
                await asyncio.sleep(_BACKLOG_PAUSE_S)
            await stream.send(data)
    except OSError as error:
        stream.close(StreamError("connection_reset", f"The connection broke: {error.strerror}."))
    except StreamError:
        pass
