"""The Connect protocol with its JSON codec, in which E2B's SDKs talk to a sandbox."""

import asyncio
import base64
import binascii
import json
import struct
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing, suppress
from typing import Any

from ide.e2b import http
from ide.e2b.http import Answer, M, Request, as_json, parse
from sandboxes.client.calls import DEFAULT_USER
from sandboxes.errors import Invalid, Problem

Json = dict[str, Any]
Handler = Callable[[Request], Awaitable[Answer]]
Events = AsyncGenerator[Json, None]

_FRAME = struct.Struct(">BI")
_END = 2
_STREAM = {"Content-Type": "application/connect+json"}
_BY_CODE = {
    "file_exists": "already_exists",
    "name_taken": "already_exists",
    "process_exited": "not_found",
    "disk_full": "resource_exhausted",
}
_BY_STATUS = {
    **dict.fromkeys((400, 413, 422), "invalid_argument"),
    **dict.fromkeys((502, 503), "unavailable"),
    401: "unauthenticated",
    403: "permission_denied",
    404: "not_found",
    409: "failed_precondition",
    429: "resource_exhausted",
    501: "unimplemented",
    504: "deadline_exceeded",
}


def timed_out() -> Problem:
    return Problem("timed_out", "The timeout passed", 504)


def timeout_s(request: Request) -> float | None:
    text = request.header("connect-timeout-ms") or "0"
    if not (text.isascii() and text.isdecimal() and len(text) <= 10):
        raise Invalid("invalid_request", "Connect-Timeout-Ms must have 1 to 10 digits.")
    return int(text) / 1000 or None


def unix_user(request: Request) -> str:
    """From the query of a transfer, or else the name in HTTP's Basic scheme."""
    name = request.query.get("username", "")
    scheme, _, encoded = request.header("authorization").partition(" ")
    if not name and scheme.lower() == "basic":
        with suppress(binascii.Error, ValueError):
            name = base64.b64decode(encoded).decode().partition(":")[0]
        if not name:
            raise Invalid("invalid_request", "The Authorization header names no user.")
    return name[:256] or DEFAULT_USER


def _error(problem: Problem) -> Json:
    code = _BY_CODE.get(problem.code) or _BY_STATUS.get(problem.status, "internal")
    return {"code": code, "message": problem.detail}


def _frame(message: Json, flags: int = 0) -> bytes:
    text = json.dumps(message).encode()
    return _FRAME.pack(flags, len(text)) + text


def as_error(request: Request, problem: Problem) -> Answer:
    if request.header("content-type").startswith("application/connect+"):
        return Answer(200, _frame({"error": _error(problem)}, _END), _STREAM)
    plain = http.as_error(problem)
    return as_json(_error(problem), plain.status, plain.headers)


def _require_json(request: Request) -> None:
    encodings = {request.header(name) for name in ("content-encoding", "connect-content-encoding")}
    if "json" not in request.header("content-type") or encodings - {"", "identity"}:
        raise http.unsupported("this encoding", "Send uncompressed JSON, as the SDKs do.")


def _take_frame(unread: bytearray) -> bytes | None:
    if len(unread) < _FRAME.size:
        return None
    if (size := _FRAME.unpack_from(unread)[1]) > http.MAX_MESSAGE_BYTES:
        raise http.too_large()
    if len(unread) < (end := _FRAME.size + size):
        return None
    text = bytes(unread[_FRAME.size : end])
    del unread[:end]
    return text


def _cut_short() -> Problem:
    return Invalid("invalid_request", "The body ends in the middle of a frame.")


def unary(shape: type[M]) -> Callable[[Callable[[Request, M], Awaitable[Json]]], Handler]:
    def decorate(method: Callable[[Request, M], Awaitable[Json]]) -> Handler:
        async def handle(request: Request) -> Answer:
            _require_json(request)
            return as_json(await method(request, parse(shape, request.body)))

        return handle

    return decorate


def streams_out(shape: type[M]) -> Callable[[Callable[[Request, M], Events]], Handler]:
    def decorate(method: Callable[[Request, M], Events]) -> Handler:
        async def handle(request: Request) -> Answer:
            _require_json(request)
            if (text := _take_frame(bytearray(request.body))) is None:
                raise _cut_short()
            return Answer(200, _framed(method(request, parse(shape, text))), _STREAM)

        return handle

    return decorate


def streams_in(
    shape: type[M],
) -> Callable[[Callable[[Request, AsyncIterator[M]], Awaitable[Json]]], Handler]:
    async def messages(request: Request) -> AsyncIterator[M]:
        unread = bytearray()
        async for data in request.chunks():
            unread += data
            while (text := _take_frame(unread)) is not None:
                yield parse(shape, text)
        if unread:
            raise _cut_short()

    def decorate(method: Callable[[Request, AsyncIterator[M]], Awaitable[Json]]) -> Handler:
        async def handle(request: Request) -> Answer:
            _require_json(request)
            reply = await method(request, messages(request))
            return Answer(200, _frame(reply) + _frame({}, _END), _STREAM)

        return handle

    return decorate


async def until_timeout(request: Request, events: Events) -> Events:
    seconds = timeout_s(request)
    deadline = seconds and asyncio.get_running_loop().time() + seconds
    async with aclosing(events):
        while True:
            try:
                async with asyncio.timeout_at(deadline):
                    event = await anext(events, None)
            except TimeoutError:
                raise timed_out() from None
            if event is None:
                return
            yield event


async def _framed(events: Events) -> AsyncIterator[bytes]:
    last: Json = {}
    try:
        async for event in events:
            yield _frame(event)
    except Problem as problem:
        # The SDKs take a broken connection as their cue to ask whether the sandbox still runs.
        if problem.code == "sandbox_unreachable":
            raise
        last = {"error": _error(problem)}
    yield _frame(last, _END)
