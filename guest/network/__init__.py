"""The sandbox's network. It has loopback only, so all that leaves does so through the agent.

This module is loaded at boot, and only listens. The rest loads when the network is first used.
"""

import asyncio
import socket

from guest.protocol import Link, StreamError

# The sandbox's own address. The rest of its /15 stands in for names.
ADDRESS = "198.18.0.1"
DNS_PORT = 53
# Outside the range from which the kernel picks ports by itself.
OUTBOUND_PORT = 61_999
DEVTOOLS_PORT = 61_998
# No preview or peer reaches these, and no list shows them.
OWN_PORTS = (OUTBOUND_PORT, DEVTOOLS_PORT)
# The most that an operator may allow, on top of the streams that the host opens.
MAX_CONNECTIONS = 2048
# Long enough for a gateway that died to be restarted.
_GATEWAY_PATIENCE_S = 10

_links: list[Link] = []


def listen(loop: asyncio.AbstractEventLoop) -> None:
    queries = socket.socket(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
    queries.bind(("127.0.0.1", DNS_PORT))
    loop.add_reader(queries, _on_query, queries)
    listener = socket.socket(type=socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
    listener.bind(("127.0.0.1", OUTBOUND_PORT))
    listener.listen(1024)
    loop.add_reader(listener, _on_connection, listener)


def _on_query(queries: socket.socket) -> None:
    from guest.network import dns

    dns.take_query(queries)


def _on_connection(listener: socket.socket) -> None:
    from guest.network import outbound

    outbound.take_connection(listener)


def note_link(link: Link) -> None:
    _links[:] = [link, *(other for other in _links if not other.error)]


async def gateway() -> Link:
    """The newest link whose other end takes streams."""
    clock = asyncio.get_running_loop().time
    deadline = clock() + _GATEWAY_PATIENCE_S
    while clock() < deadline:
        for link in _links:
            if link.peer_accepts and not link.error:
                return link
        await asyncio.sleep(0.02)
    raise StreamError("unreachable", "The gateway is down.")
