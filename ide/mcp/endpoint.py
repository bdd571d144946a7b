"""`/mcp`: who is let in, and the SDK, which loads at the first request."""

import asyncio
import io
from collections.abc import Awaitable, Callable
from importlib import import_module

from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIRequest

from forkyard.config import config
from ide.accounts.keys import user_for_key
from ide.server.bodies import Receive, Scope, Send
from sandboxes.db import in_db
from sandboxes.errors import Problem

App = Callable[[Scope, Receive, Send], Awaitable[None]]

PATHS = ("/mcp", "/mcp/")
ROUTER = "forkyard.router"


class McpEndpoint:
    def __init__(self, router: App) -> None:
        """`router` serves the REST routes that the tools call."""
        self._router = router
        self._loading = asyncio.Lock()
        self._transport: App | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """For a request that `admit` has let in."""
        transport = await self._loaded()
        await transport(scope | {ROUTER: self._router}, receive, send)

    async def _loaded(self) -> App:
        async with self._loading:
            if self._transport is None:
                # The import takes a second or more, for which terminals must not stall.
                server = await asyncio.to_thread(import_module, "ide.mcp.server")
                self._transport = await server.start()
            return self._transport


async def admit(scope: Scope) -> None:
    """Needs only the headers. A session's cookie does not count."""
    try:
        request = ASGIRequest(scope, io.BytesIO())
        host = request.get_host()
    except DisallowedHost:
        detail = "This server does not answer to that host name. Set FORKYARD_URL."
        raise Problem("unknown_host", detail, 400) from None
    except (ValueError, LookupError):
        raise Problem("bad_request", "A header cannot be decoded.", 400) from None
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        detail = "Send an API key as `Authorization: Bearer fy_...`. There is no OAuth sign-in."
        raise Problem("unauthenticated", detail, 401)
    if not await in_db(user_for_key, secret.strip()):
        raise Problem("invalid_key", "This API key is unknown, expired or revoked.", 401)
    # MCP asks this of every server. Programs send no Origin, or one that is not a web site's.
    origin = request.headers.get("Origin", "")
    if origin.startswith("http") and origin != config().url and origin.partition("://")[2] != host:
        raise Problem("foreign_origin", "Pages of other sites may not call this server.", 403)
