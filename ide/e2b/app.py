"""The ASGI application: finds E2B's requests among the rest, lets them in, and routes them."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache
from urllib.parse import urlsplit

from django.core.exceptions import RequestAborted

from forkyard.config import config
from guest.tasks import race
from ide.api import rates
from ide.api.problems import as_problem
from ide.e2b import credentials, http, routes, rpc, traffic
from ide.e2b.http import Answer, Request, unsupported
from ide.server.bodies import Receive, Scope, Send
from sandboxes import previews
from sandboxes.db import in_db
from sandboxes.models import State

Application = Callable[[Scope, Receive, Send], Awaitable[None]]
_Serve = Callable[[Request, str], Awaitable[None]]

API_PREFIX, SANDBOX_PREFIX = "/e2b/api", "/e2b/sandbox"
RECHECK_EVERY_S = 2
# Where E2B's sandboxes have their agent and their interpreter.
_PORTS = ("49983", "49999")
# Anybody can have a signature tried against every sandbox, so that gets one database thread.
_signature_turn = asyncio.Lock()
_INSTEAD = {
    "templates": ("E2B's template builds and tags", "Take a snapshot, or see docs/templates.md."),
    "volume": ("volumes", "Take a snapshot, or upload the files."),
    "secrets": ("E2B's secrets", "Pass variables in `envs`."),
}
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "*",
    "Access-Control-Allow-Headers": "*, Authorization",
    "Access-Control-Max-Age": "7200",
}


def in_front_of(other: Application) -> Application:
    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        if found := _claim(scope):
            serve, path, sandbox_id = found
            request = Request(scope, receive, send)
            if sandbox_id:
                request.headers["e2b-sandbox-id"] = sandbox_id
            await _answer(request, serve, path)
        else:
            await other(scope, receive, send)

    return application


def _claim(scope: Scope) -> tuple[_Serve, str, str | None] | None:
    """How to serve a request that is E2B's, its path there, and the sandbox that its host names."""
    path: str = scope["path"]
    headers = {name.lower(): value for name, value in scope["headers"]}
    host = headers.get(b"host", b"").decode("latin1").lower()
    is_signed = path == "/files" and b"signature=" in scope["query_string"]
    if scope["type"] == "preview":
        sandbox_id, port = previews.at_host(host) or ("", 0)
        # Without E2B's marks, these are ports like any other.
        is_marked = b"e2b-sandbox-id" in headers or b"x-access-token" in headers or is_signed
        return (_serve_sandbox, path, sandbox_id) if str(port) in _PORTS and is_marked else None
    if path.startswith(f"{SANDBOX_PREFIX}/") or is_signed:
        return _serve_sandbox, path.removeprefix(SANDBOX_PREFIX), None
    if path.startswith(f"{API_PREFIX}/") or host.partition(":")[0] in _api_hosts():
        return _serve_api, path.removeprefix(API_PREFIX), None
    return None


@cache
def _api_hosts() -> set[str]:
    own = urlsplit(config().url).hostname
    domains = (own, (config().preview_domain or "").partition(":")[0])
    return {f"api.{domain}" for domain in domains if domain} - {str(own)}


async def _answer(request: Request, serve: _Serve, path: str) -> None:
    try:
        with request.cleanup, suppress(RequestAborted):
            if request.method == "OPTIONS":
                await request.answer(Answer(headers=_PREFLIGHT))
            else:
                await serve(request, path)
    except Exception as error:
        problem = as_problem(error)
        # Otherwise it is too late to say, and the server cuts the answer short.
        if not request.has_answered:
            is_rpc = path.startswith(("/process.", "/filesystem."))
            await request.answer(
                rpc.as_error(request, problem) if is_rpc else http.as_error(problem)
            )


def _find(among: list[routes.Route], request: Request, path: str) -> routes.Route | None:
    for route in among:
        if match := route.match(request.method, path):
            request.arguments = match.groupdict()
            return route
    return None


def _no_route(request: Request, path: str) -> Exception:
    known = (words for part, words in _INSTEAD.items() if f"/{part}" in path)
    return unsupported(*next(known, (f"{request.method} {path[:200]!a}", "See docs/e2b.md.")))


async def _serve_api(request: Request, path: str) -> None:
    """A call runs to its end even if its client goes, so that no sandbox is left half set up."""
    await in_db(credentials.admit_to_api, request)
    rates.count(request.user)
    if not (route := _find(routes.API, request, path)):
        raise _no_route(request, path)
    await request.read_body()
    await request.answer(await route.handle(request))


async def _serve_sandbox(request: Request, path: str) -> None:
    route = _find(routes.SANDBOX, request, path)
    if path == "/files" and "signature" in request.query:
        async with _signature_turn:
            await in_db(credentials.redeem_signature, request)
    await in_db(credentials.admit_to_sandbox, request, route.tokens if route else ("envd",))
    rates.count(request.user)
    if request.header("e2b-sandbox-port") not in ("", *_PORTS):
        raise unsupported("choosing a port by header", "Use `get_host`.")
    if not route:
        raise _no_route(request, path)
    if route.wakes or request.sandbox.state == State.STARTING:
        request.sandbox = await traffic.wake(request.user, request.sandbox, request.profile)
    if not route.reads_own_body:
        await request.read_body()

    async def respond() -> None:
        await request.answer(await route.handle(request))

    await race(respond(), _while_wanted(request, route))


async def _while_wanted(request: Request, route: routes.Route) -> None:
    """Until the client goes, its key is revoked, or the sandbox is paused or deleted."""
    while True:
        with suppress(TimeoutError):
            async with asyncio.timeout(RECHECK_EVERY_S):
                await (asyncio.Future() if route.reads_own_body else request.receive())
                return
        await in_db(credentials.admit_to_sandbox, request, route.tokens)
        if not traffic.is_up(request.sandbox):
            raise credentials.not_running()
