"""Sending webhooks, under the rules that hold for a sandbox's own connections."""

import asyncio
import logging
import ssl
from contextlib import suppress
from urllib.parse import urlsplit

import h11
from django.db import DatabaseError

from guest.tasks import run_in_background
from sandboxes import webhooks
from sandboxes.db import in_db
from sandboxes.feed import Event
from sandboxes.models import Delivery
from workers.gateway import authority, resolver

logger = logging.getLogger(__name__)

LOOK_EVERY_S = 0.5


class Refused(Exception):
    pass


async def deliver_forever() -> None:
    under_way: list[Delivery] = []
    one_ended = asyncio.Event()

    async def deliver(delivery: Delivery) -> None:
        try:
            with suppress(DatabaseError):  # It falls due again.
                await _attempt(delivery)
        finally:
            under_way.remove(delivery)
            one_ended.set()

    while True:
        one_ended.clear()
        try:
            for delivery in await in_db(webhooks.claim_due, list(under_way)):
                under_way.append(delivery)
                run_in_background(deliver(delivery))
        except DatabaseError as error:
            logger.warning("Could not look for webhooks to send: %s", error)
        with suppress(TimeoutError):
            await asyncio.wait_for(one_ended.wait(), LOOK_EVERY_S)


async def _attempt(delivery: Delivery) -> None:
    status, is_final = None, False
    try:
        async with asyncio.timeout(webhooks.TIMEOUT_S):
            status = await _post(delivery)
        error = "" if 200 <= status < 300 else f"The answer was {status}."
        error += " Redirects are not followed." * (300 <= status < 400)
    except Refused as refusal:
        error, is_final = str(refusal), True
    except TimeoutError:
        error = f"No answer came in {webhooks.TIMEOUT_S} s."
    except resolver.LookupFailed:
        error = "Its host name could not be resolved."
    except h11.ProtocolError:
        error = "The answer was not HTTP."
    except ssl.SSLCertVerificationError as failure:
        error = f"Its certificate is not trusted: {failure.verify_message}."
    except OSError as failure:
        error = f"The connection failed: {failure.strerror or type(failure).__name__}."
    await in_db(webhooks.settle, delivery, status, error, is_final=is_final)


async def _post(delivery: Delivery) -> int:
    """The answer's status. Its body is not read."""
    url = urlsplit(delivery.webhook.url)
    body = Event.of(delivery.event).model_dump_json().encode()
    headers = webhooks.signed_headers(delivery, body) | {
        "Host": url.netloc,
        "User-Agent": "Forkyard",
        "Content-Type": "application/json",
        "Content-Length": str(len(body)),
        "Connection": "close",
    }
    target = (url.path or "/") + f"?{url.query}" * bool(url.query)
    http = h11.Connection(h11.CLIENT)
    head = http.send(h11.Request(method="POST", target=target, headers=list(headers.items())))
    reader, writer = await connect(delivery.webhook.url)
    try:
        writer.write(head + body)
        while not isinstance(event := http.next_event(), h11.Response):
            if event is h11.NEED_DATA:
                http.receive_data(await reader.read(16_384))
            elif not isinstance(event, h11.InformationalResponse):
                raise h11.RemoteProtocolError("no answer")
            await asyncio.sleep(0)
        return event.status_code
    finally:
        writer.transport.abort()


async def connect(url: str) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Only addresses that were judged are dialled, so a name cannot change in between."""
    host, port = webhooks.destination(url)
    policy = webhooks.egress_policy(resolver.own_addresses())
    allowed = [a for a in await resolver.addresses(host) if not policy.judge(host, port, a)]
    if not allowed:
        raise Refused(webhooks.PRIVATE.format(host))
    connected = await resolver.dial(allowed, port)
    if urlsplit(url).scheme == "http":
        return await asyncio.open_connection(sock=connected)
    return await asyncio.open_connection(
        sock=connected, ssl=authority.verifying(), server_hostname=host
    )
