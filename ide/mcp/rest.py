"""Calls the REST routes inside this process, with the key of whoever called the tool.

So validation, roles, a key's limits and the rate limit all hold here with no second copy.
"""

import asyncio
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import urlencode

from mcp.server.mcpserver import Context, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from ide.mcp.endpoint import ROUTER
from ide.server.bodies import Scope

Json = dict[str, Any]
Reader = Callable[[bytes], object]
"""Takes an answer piece by piece. It raises `Enough` to hang up."""

ID = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"  # It becomes part of a route's path.
SandboxId = Annotated[str, Field(pattern=ID, description="The sandbox's id, not its name.")]

_PASSED_ON = (b"authorization", b"host", b"user-agent", b"x-forwarded-for")
_ADVICE = {
    "sandbox_not_found": "list_sandboxes shows the ids.",
    "checkpoint_not_found": "list_checkpoints shows the ids.",
    "process_not_found": "read_output, with no `process`, lists them.",
    "file_not_found": "list_files shows what is there.",
}


class Enough(Exception):
    pass


class Refused(ToolError):
    """A problem document, in words for a model."""

    def __init__(self, problem: Json) -> None:
        self.code: str = problem["code"]
        words = [problem["detail"], _ADVICE.get(self.code), f"({self.code})"]
        super().__init__(" ".join(filter(None, words)))


class Rest:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    async def get(self, route: str, **query: Any) -> Json:
        return await self.call("GET", route, query)

    async def post(self, route: str, **fields: Any) -> Json:
        return await self.call("POST", route, body=as_body(**fields))

    async def call(
        self, method: str, route: str, query: Json | None = None, body: bytes = b""
    ) -> Json:
        answer = bytearray()
        await self.stream(method, route, answer.extend, query, body)
        return json.loads(answer) if answer else {}

    async def stream(
        self, method: str, route: str, read: Reader, query: Json | None = None, body: bytes = b""
    ) -> dict[str, str]:
        """Returns the answer's headers, in small letters."""
        exchange = _Exchange(body, read)
        headers = [header for header in self._scope["headers"] if header[0] in _PASSED_ON]
        scope = {
            **{name: self._scope.get(name) for name in ("type", "asgi", "client", "server")},
            "method": method,
            "path": f"/api/v1{route}",
            "query_string": urlencode(_given(query or {}), doseq=True).encode(),
            "headers": [*headers, (b"content-type", b"application/json")],
        }
        with suppress(Enough):
            await self._scope[ROUTER](scope, exchange.receive, exchange.send)
            if not exchange.is_complete:
                raise ToolError("The sandbox stopped answering part of the way through. Try again.")
        if exchange.status >= 400:
            raise Refused(json.loads(exchange.problem))
        return exchange.headers


class _Exchange:
    def __init__(self, body: bytes, read: Reader) -> None:
        self._unsent = [body]
        self._read = read
        self.status = 0
        self.headers: dict[str, str] = {}
        self.problem = bytearray()
        self.is_complete = False

    async def receive(self) -> Json:
        if self._unsent:
            return {"type": "http.request", "body": self._unsent.pop()}
        return await asyncio.Future[Json]()  # This caller leaves by being cancelled.

    async def send(self, event: Mapping[str, Any]) -> None:
        if event["type"] == "http.response.start":
            self.status = event["status"]
            self.headers = {k.decode().lower(): v.decode("latin1") for k, v in event["headers"]}
            return
        if data := event.get("body"):
            (self._read if self.status < 400 else self.problem.extend)(data)
        self.is_complete = not event.get("more_body")


def as_body(**fields: Any) -> bytes:
    return json.dumps(_given(fields), ensure_ascii=False).encode()


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


async def _of_this_call(context: Context) -> Rest:
    assert context.request_context.request is not None
    return Rest(context.request_context.request.scope)


Api = Annotated[Rest, Resolve(_of_this_call)]
"""A tool's parameter that the SDK fills in, and leaves out of the schema."""
