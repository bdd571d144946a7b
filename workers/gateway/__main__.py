"""`python -m workers.gateway`. It keeps no state, so it may be killed at any time."""

import asyncio
import logging
import signal

from forkyard.config import config
from workers.gateway.relay import Gateway


async def serve() -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    gateway = Gateway(config().secret_key, config().guest_socket)
    server = await gateway.listen(config().gateway_socket)
    await stop.wait()
    server.close()


if __name__ == "__main__":
    logging.basicConfig(
        level=config().log_level, format="%(asctime)s %(levelname)s gateway: %(message)s"
    )
    asyncio.run(serve())
