"""`python -m workers.gateway`. It keeps no state, so it may be killed at any time."""

import asyncio
import gc
import os
import signal

import django

from forkyard.config import config
from guest.tasks import run_in_background
from workers.gateway.relay import Gateway


async def serve() -> None:
    from workers.gateway.egress import Egress
    from workers.gateway.webhooks import deliver_forever

    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    egress = Egress()
    gateway = Gateway(
        config().secret_key,
        config().guest_socket,
        outbound=egress.accept,
        documents_socket=config().documents_socket,
    )
    server = await gateway.listen(config().gateway_socket)
    if url := config().own_gateway_url:
        await gateway.listen_for_other_machines(url, config().gateway_bind)
    gc.freeze()  # Full collections would otherwise walk all of Django, and stall every terminal.
    gc.enable()
    rounds = [egress.review_forever(), gateway.stay_linked(config().guests_dir), deliver_forever()]
    for task in map(run_in_background, rounds):
        task.add_done_callback(lambda _: stop.set())
    await stop.wait()
    server.close()


if __name__ == "__main__":
    gc.disable()  # Loading makes many objects and little garbage.
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "forkyard.settings")
    django.setup()
    asyncio.run(serve())
