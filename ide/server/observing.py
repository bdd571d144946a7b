"""Gives each request an id, a line in the log, and a place in the metrics."""

import asyncio
import logging
import re
import secrets
import time
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from forkyard.logs import request_id
from ide.server.assets import Application
from ide.server.bodies import Receive, Scope, Send

logger = logging.getLogger("forkyard.requests")

_HEADER = b"x-request-id"
_GOOD_ID = re.compile(rb"[\w.-]{8,64}")
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}

disable_created_metrics()  # type: ignore[no-untyped-call]
_REQUESTS = Counter("forkyard_requests", "HTTP requests answered", ["method", "route", "status"])
_WAITS = Histogram(
    "forkyard_request_seconds",
    "Until an answer's first byte",
    ["method", "route"],
    buckets=(0.005, 0.025, 0.1, 0.25, 1, 5, 30),
)
_OPEN = Gauge("forkyard_open_connections", "Requests and sockets under way", ["kind"])


@dataclass
class _Seen:
    route: str


_seen: ContextVar[_Seen] = ContextVar("seen")


def note_route(request: HttpRequest) -> None:
    """Only a route's pattern is ever recorded: some paths hold tokens."""
    if request.resolver_match and (seen := _seen.get(None)):
        seen.route = f"/{request.resolver_match.route}"


def observed(application: Application) -> Application:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        kind, began = scope["type"], time.perf_counter()
        given = dict(scope["headers"]).get(_HEADER, b"")
        request_id.set(given.decode() if _GOOD_ID.fullmatch(given) else secrets.token_hex(8))
        _seen.set(seen := _Seen("preview" if kind == "preview" else "other"))

        async def send_and_record(message: Any) -> None:
            if message["type"] == "http.response.start":
                # Once the answer is on its way.
                facts = scope["method"], seen.route, message["status"], time.perf_counter() - began
                asyncio.get_running_loop().call_soon(_record, *facts)
                # A preview's headers are its own app's.
                if kind == "http":
                    headers = [*message.get("headers", ()), (_HEADER, request_id.get().encode())]
                    message = message | {"headers": headers}
            await send(message)

        with _OPEN.labels(kind).track_inprogress():
            await application(scope, receive, send if kind == "websocket" else send_and_record)

    return serve


def _record(method: str, route: str, status: int, seconds: float) -> None:
    method = method if method in _METHODS else "other"
    _REQUESTS.labels(method, route, status).inc()
    _WAITS.labels(method, route).observe(seconds)
    facts = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
    logger.info("%(method)s %(route)s %(status)s in %(ms)s ms", facts, extra=facts)
