"""`python -m workers.documents`. If it dies, clients bring back what was not saved."""

import asyncio
import logging
import signal

from forkyard.config import config
from guest.protocol import Link, Message, Stream
from guest.protocol.link import TRUNK_BACKLOG, TRUNK_STREAMS
from guest.tasks import run_in_background


def _accept(stream: Stream, request: Message) -> None:
    # Not at the top: many servers never have an editor open.
    from workers.documents import connection

    run_in_background(connection.serve(stream, request))


def _new_link() -> Link:
    limits = {"max_streams": TRUNK_STREAMS, "max_backlog": TRUNK_BACKLOG}
    return Link(dialer=False, peer="the gateway", accept=_accept, patience=None, **limits)


async def serve() -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop.set)
    await loop.create_unix_server(_new_link, config().documents_socket)
    await stop.wait()


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    asyncio.run(serve())
