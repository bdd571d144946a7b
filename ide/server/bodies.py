"""Request bodies: small ones are read whole, and uploads only when a route asks for them."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import Any

from django.core.exceptions import RequestAborted

from sandboxes.errors import Problem

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]

MAX_BODY_BYTES = 2 * 1024 * 1024


async def chunks(receive: Receive) -> AsyncIterator[bytes]:
    """Raises RequestAborted if the client leaves before the end."""
    while True:
        event = await receive()
        if event["type"] == "http.disconnect":
            raise RequestAborted
        if data := event.get("body"):
            yield data
        if not event.get("more_body"):
            return


async def read_whole(scope: Scope, receive: Receive) -> bytes:
    too_large = Problem(
        "body_too_large",
        f"A request body may have {MAX_BODY_BYTES} bytes. Upload larger data as a file.",
        413,
    )
    headers = dict(scope["headers"])
    if int(headers.get(b"content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    async for data in chunks(receive):
        body += data
        if len(body) > MAX_BODY_BYTES:
            raise too_large
    if body and b"content-length" not in headers:  # Django's form parser needs one.
        scope["headers"] = [*scope["headers"], (b"content-length", b"%d" % len(body))]
    return bytes(body)
