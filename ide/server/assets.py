"""Repeats Django's answer for a built file, since getting it costs more than all of sending it."""

from collections.abc import Awaitable, Callable
from typing import Any

from ide.server.bodies import Receive, Scope, Send

Application = Callable[[Scope, Receive, Send], Awaitable[None]]

# Each name there has a hash of its content, and only those that exist are kept.
_PREFIX = "/static/app/assets/"
_OF_BROWSERS = {b"gzip, deflate", b"gzip, deflate, br", b"gzip, deflate, br, zstd"}
_ASKS_FOR_LESS = {b"range", b"if-none-match", b"if-modified-since"}


def remembering(pages: Application) -> Application:
    answers: dict[tuple[str, bytes], tuple[dict[str, Any], bytes]] = {}

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        is_asset = scope["method"] == "GET" and scope["path"].startswith(_PREFIX)
        headers = dict(scope["headers"])
        encodings = headers.get(b"accept-encoding")
        if not is_asset or encodings not in _OF_BROWSERS or _ASKS_FOR_LESS & headers.keys():
            await pages(scope, receive, send)
            return
        if (key := (scope["path"], encodings)) in answers:
            head, body = answers[key]
            await send(head)
            await send({"type": "http.response.body", "body": body})
            return
        sent: list[Any] = []

        async def note(message: Any) -> None:
            sent.append(message)
            await send(message)

        await pages(scope, receive, note)
        if len(sent) > 1 and sent[0]["status"] == 200 and not sent[-1].get("more_body"):
            answers[key] = sent[0], b"".join(message.get("body", b"") for message in sent[1:])

    return serve
