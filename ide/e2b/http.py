"""Requests and answers. Django's would read a whole body before anybody is let in."""

import json
from collections.abc import AsyncIterable, AsyncIterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from django.contrib.auth.models import User
from pydantic import ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from ide.api.base import Body
from ide.e2b.models import Profile
from ide.server.bodies import Receive, Scope, Send, chunks
from sandboxes.errors import Invalid, Problem
from sandboxes.models import Sandbox

MAX_MESSAGE_BYTES = 8 * 1024 * 1024

_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Accel-Buffering": "no",
    # No cookie counts here, so a page gains nothing that its own credentials do not give.
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Expose-Headers": "*",
}
# The status that makes the SDKs raise what they would with E2B.
_STATUS_OF = {"quota_exceeded": 429, "unknown_template": 404, "kernel_not_found": 400}


class Message(Body):
    """A body in camel case. Newer SDKs send more fields, and protobuf's JSON quotes numbers."""

    model_config = ConfigDict(extra="ignore", strict=False, alias_generator=to_camel)


M = TypeVar("M", bound=Message)


def parse(shape: type[M], text: bytes | Mapping[str, str]) -> M:
    try:
        if isinstance(text, bytes):
            return shape.model_validate_json(text or b"{}")
        return shape.model_validate(text)
    except ValidationError as error:
        faults = (
            f"{'.'.join(str(part)[:80] for part in fault['loc']) or 'body'}: "
            f"{fault['msg'].removeprefix('Value error, ').rstrip('.')}."
            for fault in error.errors()[:5]
        )
        raise Invalid("invalid_request", " ".join(faults)) from None


def unsupported(what: str, instead: str = "") -> Problem:
    return Problem("not_supported", f"Forkyard does not support {what}. {instead}".strip(), 501)


def too_large() -> Problem:
    detail = f"A message may have {MAX_MESSAGE_BYTES} bytes. Upload larger data as a file."
    return Problem("body_too_large", detail, 413)


@dataclass
class Answer:
    status: int = 204
    body: bytes | AsyncIterable[bytes] = b""
    headers: dict[str, str] = field(default_factory=dict)


def as_json(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Answer:
    headers = {"Content-Type": "application/json", **(headers or {})}
    return Answer(status, json.dumps(value).encode(), headers)


def as_error(problem: Problem) -> Answer:
    status = _STATUS_OF.get(problem.code, 400 if problem.status == 422 else problem.status)
    wait_s = problem.extra.get("retry_after_s")
    headers = {"Retry-After": str(wait_s)} if wait_s else {"Should-Retry": "false"}
    return as_json({"code": status, "message": problem.detail}, status, headers)


class Request:
    # Set as it is let in. Only a request to a sandbox has the last two.
    user: User
    key_id: str
    sandbox: Sandbox
    profile: Profile

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.method: str = scope["method"]
        lines = scope["headers"]
        if "raw_headers" in scope:
            lines = [(name, values[-1]) for name, values in scope["raw_headers"]()]
        self.headers: dict[str, str] = {
            name.decode("latin1").lower(): value.decode("latin1") for name, value in lines
        }
        self.query = dict(parse_qsl(scope["query_string"].decode("latin1")))
        self.arguments: dict[str, str] = {}
        self.body = b""
        self.cleanup = ExitStack()
        """Closed once the answer is sent or the client has gone."""
        self.has_answered = False
        self.receive = receive
        self._send = send

    def header(self, name: str) -> str:
        return self.headers.get(name, "")

    def chunks(self) -> AsyncIterator[bytes]:
        return chunks(self.receive)

    async def read_body(self) -> None:
        body = bytearray()
        async for data in self.chunks():
            body += data
            if len(body) > MAX_MESSAGE_BYTES:
                raise too_large()
        self.body = bytes(body)

    async def answer(self, answer: Answer) -> None:
        headers, last = _HEADERS | answer.headers, b""
        if isinstance(answer.body, bytes) and answer.status != 204:
            headers["Content-Length"] = str(len(last := answer.body))
        lines = [(name.encode(), value.encode()) for name, value in headers.items()]
        self.has_answered = True
        await self._send({"type": "http.response.start", "status": answer.status, "headers": lines})
        if not isinstance(answer.body, bytes):
            # The head goes out only with a piece of the body, and code may be silent for long.
            await self._send({"type": "http.response.body", "body": b"", "more_body": True})
            async for data in answer.body:
                await self._send({"type": "http.response.body", "body": data, "more_body": True})
        await self._send({"type": "http.response.body", "body": last})
