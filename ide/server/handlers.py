"""From ASGI into Django: pages the usual way, and the REST API by a shorter one."""

import asyncio
import io
import re
from contextlib import AsyncExitStack, suppress
from typing import Any

from django.core.exceptions import DisallowedHost, RequestAborted
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpResponse, HttpResponseBase

from ide.api.problems import problem_response
from ide.mcp import endpoint as mcp
from ide.server import assets, observing
from ide.server.bodies import Receive, Scope, Send, chunks, read_whole
from sandboxes.errors import Problem

API_PREFIX = "/api/v1/"
UPLOAD_PATH = re.compile(rf"{API_PREFIX}(sandboxes/[^/]+/(files|home|tar)|builds/archive)")
API_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_PAGES_AT_ONCE = 24


class ApiHandler(ASGIHandler):
    """Runs a route with no middleware and no thread of its own.

    Those would cost more than running a command does, and REST needs neither: it checks
    credentials and CSRF itself.
    """

    def load_middleware(self, is_async: bool = False) -> None:
        self._view_middleware: list[Any] = []
        self._template_response_middleware: list[Any] = []
        self._exception_middleware: list[Any] = []
        self._middleware_chain = convert_exception_to_response(self._get_response_async)  # type: ignore[attr-defined]

    async def answer_until_disconnected(
        self, scope: Scope, body: bytes, receive: Receive, send: Send
    ) -> None:
        answering = asyncio.create_task(self.answer(scope, body, send))
        disconnected = asyncio.ensure_future(receive())
        disconnected.add_done_callback(lambda _: answering.cancel())
        try:
            await asyncio.wait([answering])
        finally:
            disconnected.cancel()
        if not answering.cancelled():
            answering.result()

    async def answer(self, scope: Scope, body: bytes, send: Send) -> None:
        response = _finished(await self._respond(scope, body))
        try:
            # Too late for a problem document. The server cuts an unfinished answer short.
            with suppress(Problem):
                await self.send_response(response, send)
        finally:
            if response.streaming:
                response.close()

    async def _respond(self, scope: Scope, body: bytes) -> HttpResponseBase:
        try:
            request = ASGIRequest(scope, io.BytesIO(body))
            request.get_host()
        except DisallowedHost:
            detail = "This server does not answer to that host name. Set FORKYARD_URL."
            return problem_response(Problem("unknown_host", detail, 400))
        except (ValueError, LookupError):
            return problem_response(Problem("bad_request", "A header cannot be decoded.", 400))
        response = await self.get_response_async(request)
        observing.note_route(request)
        return response


def _finished(response: HttpResponseBase) -> HttpResponseBase:
    for name, value in API_HEADERS.items():
        response.setdefault(name, value)
    if isinstance(response, HttpResponse) and response.status_code not in (204, 304):
        response.setdefault("Content-Length", str(len(response.content)))
    return response


def _taking_turns(pages: assets.Application) -> assets.Application:
    """Each page has a thread and a connection of its own, and PostgreSQL has only so many."""
    turns = asyncio.Semaphore(_PAGES_AT_ONCE)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async with AsyncExitStack() as turn:
            await turn.enter_async_context(turns)

            async def send_in_own_time(message: Any) -> None:
                await turn.aclose()  # So that slow readers hold nobody up.
                await send(message)

            await pages(scope, receive, send_in_own_time)

    return serve


class HttpRouter:
    """Caps the body, and hands the request to the API, to MCP or to Django's own handler."""

    def __init__(self) -> None:
        self._api = ApiHandler()
        self._pages = assets.remembering(_taking_turns(ASGIHandler()))
        self._mcp = mcp.McpEndpoint(self)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "PUT" and UPLOAD_PATH.fullmatch(scope["path"]):
            # Left unread until the route has let the caller in.
            await self._api.answer(scope | {"upload": chunks(receive)}, b"", send)
            return
        is_mcp = scope["path"] in mcp.PATHS
        try:
            if is_mcp:
                await mcp.admit(scope)
            body = await read_whole(scope, receive)
        except RequestAborted:
            return
        except Problem as problem:
            await self._api.send_response(_finished(problem_response(problem)), send)
            return
        if scope["path"].startswith(API_PREFIX):
            await self._api.answer_until_disconnected(scope, body, receive, send)
            return
        unread = [{"type": "http.request", "body": body}]

        async def receive_again() -> Any:
            return unread.pop() if unread else await receive()

        await (self._mcp if is_mcp else self._pages)(scope, receive_again, send)
