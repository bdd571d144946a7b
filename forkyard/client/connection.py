"""HTTP with retries. This is the only module that knows whether calls block."""

import asyncio
import json
import random
import re
import ssl
import time
import uuid
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Mapping
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import partial
from typing import IO, Any, Literal, TypeVar
from urllib.parse import quote, urlsplit

import httpx

from forkyard.client import errors
from forkyard.client.login import Login

T = TypeVar("T")
Json = dict[str, Any]

CHUNK_BYTES = 256 * 1024
CONNECT_TIMEOUT_S = 10
LONGEST_RETRY_AFTER_S = 60
MAX_PAGE = 1000
_LOOPBACK = re.compile(r"(.*\.)?localhost|127(\.\d+){3}|::1")
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)
_DROPPED = (httpx.NetworkError, httpx.RemoteProtocolError)


def given(**fields: Any) -> Json:
    """Leaves out what is None, so that the server's defaults hold."""
    return {name: value for name, value in fields.items() if value is not None}


def segment(name: str) -> str:
    """An id as one part of a path, which cannot lead to another route."""
    if name in ("", ".", "..") or "/" in name:
        raise errors.Invalid("invalid_request", f"{name!r} is not an id.")
    return quote(name, safe="", errors="replace")


def backoff_s(failures: int) -> float:
    return min(0.2 * 2.0 ** min(failures, 5), 5)


@dataclass
class Call:
    method: str
    path: str
    body: Any = None
    query: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    content: bytes | IO[bytes] | None = None
    repeat: Literal["safe", "with_key", "never"] | None = None
    """After a dropped connection. By default a POST goes with a key, and the rest are safe."""
    takes_s: float | None = 0
    """How long the server is asked to wait, on top of the usual timeout. None is without end."""


class Connection:
    def __init__(self, login: Login, *, blocks: bool, timeout_s: float, retries: int) -> None:
        self.login = login
        self.blocks = blocks
        self._timeout_s = timeout_s
        self.retries = retries
        address = urlsplit(login.url)
        self.may_use_proxy = not _LOOPBACK.fullmatch(address.hostname or "")
        # Loading the system's certificates takes longer than most calls do.
        self.tls = ssl.create_default_context() if address.scheme == "https" else None
        self._http = (httpx.Client if blocks else httpx.AsyncClient)(
            base_url=f"{login.url}/api/v1",
            headers={"Authorization": f"Bearer {login.api_key}"},
            verify=self.tls or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            trust_env=self.may_use_proxy,
            # Open streams must not make other calls wait.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=64),
        )

    async def close(self) -> None:
        if isinstance(self._http, httpx.Client):
            self._http.close()
        else:
            await self._http.aclose()

    async def sleep(self, seconds: float) -> None:
        if self.blocks:
            time.sleep(seconds)  # noqa: ASYNC251
        else:
            await asyncio.sleep(seconds)

    async def on_disk(self, work: Callable[..., T], *arguments: Any) -> T:
        """Keeps local file work off the event loop, if there is one."""
        return work(*arguments) if self.blocks else await asyncio.to_thread(work, *arguments)

    async def hang_up(self, response: httpx.Response) -> None:
        if self.blocks:
            response.close()
        else:
            await response.aclose()

    async def send(self, call: Call, *, stream: bool = False) -> httpx.Response:
        """A successful answer. With `stream`, its body is yet to be read."""
        repeat = call.repeat or ("with_key" if call.method == "POST" else "safe")
        headers = httpx.Headers(call.headers)
        if repeat == "with_key":
            headers.setdefault("Idempotency-Key", uuid.uuid4().hex)
        file = None if isinstance(call.content, bytes | None) else call.content
        start = file.tell() if file and file.seekable() else None
        retries = 0 if file and start is None else self.retries
        attempt, may_have_run = 0, False
        while True:
            if file and start is not None:
                file.seek(start)
            try:
                response = await self._once(call, headers, stream)
            except httpx.RequestError as error:
                was_sent = not isinstance(error, _NEVER_SENT)
                can_repeat = not was_sent or (repeat != "never" and isinstance(error, _DROPPED))
                if attempt >= retries or not can_repeat:
                    raise self._failure(error) from error
                may_have_run |= was_sent
                wait_s = backoff_s(attempt)
            else:
                if response.is_success:
                    return response
                refusal = self._refusal(response)
                if may_have_run and call.method == "DELETE" and refusal.status == 404:
                    return httpx.Response(204)
                if _is_from_a_proxy(refusal) and repeat != "never":
                    may_have_run, wait_s = True, backoff_s(attempt)
                elif isinstance(refusal, errors.RateLimited):
                    wait_s = 1 if refusal.retry_after_s is None else refusal.retry_after_s
                else:
                    raise refusal
                if attempt >= retries or wait_s > LONGEST_RETRY_AFTER_S:
                    raise refusal
            attempt += 1
            # Callers that were refused together must not all come back together.
            await self.sleep(wait_s * random.uniform(1, 1.5))

    async def _once(self, call: Call, headers: httpx.Headers, stream: bool) -> httpx.Response:
        content: Any = call.content
        if call.body is not None:
            # In ASCII, so that text which is not Unicode reaches the server's own check.
            content, headers["Content-Type"] = json.dumps(call.body), "application/json"
        elif not isinstance(content, bytes | None):
            read = partial(content.read, CHUNK_BYTES)
            content = iter(read, b"") if self.blocks else self._off_loop(read)
        read_s = None if call.takes_s is None else self._timeout_s + max(call.takes_s, 0)
        request = self._http.build_request(
            call.method,
            call.path,
            params=given(**call.query) or None,
            headers=headers,
            content=content,
            timeout=httpx.Timeout(read_s, connect=CONNECT_TIMEOUT_S),
        )
        if isinstance(self._http, httpx.Client):
            response = self._http.send(request, stream=stream)
            if not response.is_success:
                response.read()
        else:
            response = await self._http.send(request, stream=stream)
            if not response.is_success:
                await response.aread()
        return response

    async def _off_loop(self, read: Callable[[], bytes]) -> AsyncIterator[bytes]:
        while chunk := await self.on_disk(read):
            yield chunk

    def _failure(self, error: httpx.RequestError) -> errors.ConnectionFailed:
        url, cause = self.login.url, str(error).rstrip(".") or type(error).__name__
        if isinstance(error, _NEVER_SENT):
            return errors.ConnectionFailed("unreachable", f"Cannot reach {url}: {cause}.")
        if isinstance(error, httpx.TimeoutException):
            return errors.ConnectionFailed("timed_out", f"{url} did not answer in time.")
        return errors.ConnectionFailed("connection_lost", f"Lost the connection to {url}: {cause}.")

    def _refusal(self, response: httpx.Response) -> errors.ForkyardError:
        try:
            problem = response.json()
        except ValueError:
            problem = None
        if not (isinstance(problem, dict) and {"code", "detail"} <= problem.keys()):
            problem = {"code": "unexpected_answer", "detail": self._unexpected(response)}
        refusal = errors.from_problem(response.status_code, problem)
        if isinstance(refusal, errors.RateLimited):
            refusal.retry_after_s = _seconds(response.headers.get("Retry-After", ""))
        return refusal

    def _unexpected(self, response: httpx.Response) -> str:
        where = f" and points to {to}" if (to := response.headers.get("Location")) else ""
        answer = f"{response.status_code} {response.reason_phrase}{where}"
        return f"{self.login.url} answered {answer}, which is not how Forkyard's API answers."

    @contextmanager
    def _as_json(self, response: httpx.Response) -> Iterator[None]:
        try:
            yield
        except ValueError:
            raise errors.ForkyardError("unexpected_answer", self._unexpected(response)) from None

    async def json(self, call: Call) -> Any:
        response = await self.send(call)
        with self._as_json(response):
            return response.json() if response.content else None

    async def items(self, path: str, limit: int | None = None, /, **query: Any) -> list[Json]:
        """A list, through as many pages as it takes."""
        return [item for page in await self.pages(path, limit, **query) for item in page["items"]]

    async def pages(self, path: str, limit: int | None = None, /, **query: Any) -> list[Json]:
        pages: list[Json] = []
        while limit is None or limit > 0:
            query["limit"] = min(limit or MAX_PAGE, MAX_PAGE)
            pages.append(page := await self.json(Call("GET", path, query=query)))
            if not page["next_cursor"]:
                break
            query["cursor"] = page["next_cursor"]
            limit = limit and limit - len(page["items"])
        return pages

    async def chunks(self, response: httpx.Response) -> AsyncGenerator[bytes, None]:
        try:
            if self.blocks:
                for chunk in response.iter_bytes():
                    yield chunk
            else:
                async for chunk in response.aiter_bytes():
                    yield chunk
        except httpx.RequestError as error:
            raise self._failure(error) from error
        finally:
            await self.hang_up(response)

    async def lines(self, response: httpx.Response) -> AsyncGenerator[Json, None]:
        """One JSON event a line. httpx's own splitting would also cut at U+2028 in a string."""
        pending = bytearray()
        async with aclosing(self.chunks(response)) as chunks:
            async for chunk in chunks:
                pending += chunk
                if b"\n" not in chunk:
                    continue
                *whole, pending = pending.split(b"\n")
                for line in filter(None, whole):
                    with self._as_json(response):
                        event = json.loads(line)
                    if event.get("type") == "error":
                        raise errors.ForkyardError(event["code"], event["detail"], problem=event)
                    yield event


def _is_from_a_proxy(refusal: errors.ForkyardError) -> bool:
    """Behind one, this is how a refused or dropped connection looks."""
    return refusal.code == "unexpected_answer" and refusal.status in (502, 503, 504)


def _seconds(retry_after: str) -> float | None:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        then: datetime = parsedate_to_datetime(retry_after)
    except ValueError:
        return None
    return max(then.timestamp() - time.time(), 0)
