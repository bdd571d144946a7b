"""The two clients."""

import builtins
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar, Unpack

from forkyard.client import login, options
from forkyard.client.connection import Call, Connection, Json, segment
from forkyard.client.errors import Conflict, Invalid, NotFound
from forkyard.client.following import open_events
from forkyard.client.modes import Async, Mode, Remote, Scoped, Stream, Sync, either
from forkyard.client.records import Attempt, Event, Runtime, State, User, Webhook
from forkyard.client.sandbox import Sandbox

_ID = re.compile(r"[a-z][a-z0-9]{11}")


class Client(Remote[Mode], Scoped):
    _blocks: ClassVar[bool]

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout_s: float = 300,
        retries: int = 5,
    ) -> None:
        """`url` and `api_key` default to FORKYARD_URL and FORKYARD_API_KEY, then the saved login.

        `timeout_s` is how long the server may be silent, beyond what a call asks it to wait.
        """
        found = login.resolve(url, api_key)
        self.url = found.url
        connection = Connection(found, blocks=self._blocks, timeout_s=timeout_s, retries=retries)
        super().__init__(connection, "")

    async def _leave(self) -> None:
        await self._connection.close()

    @either
    async def close(self) -> None:
        """Closes its connections. Sandboxes stay."""
        await self._leave()

    @either
    async def me(self) -> User:
        return User(await self._connection.json(Call("GET", "/me")))

    @either
    async def runtimes(self) -> builtins.list[Runtime]:
        """All of them, with whether the server can run each."""
        return list(map(Runtime, await self._connection.items("/runtimes")))

    @either
    async def create(self, **settings: Unpack[options.NewSandbox]) -> Sandbox[Mode]:
        """Returns once it is running."""
        call = Call("POST", "/sandboxes", settings, takes_s=None)
        return Sandbox(self, await self._connection.json(call))

    @either
    async def get(self, id_or_name: str) -> Sandbox[Mode]:
        """An id wins over a name. A name that several sandboxes have is a Conflict."""
        if _ID.fullmatch(id_or_name):
            with suppress(NotFound):
                call = Call("GET", f"/sandboxes/{id_or_name}")
                return Sandbox(self, await self._connection.json(call))
        named = await self._connection.items("/sandboxes", name=id_or_name) if id_or_name else []
        if not named:
            raise NotFound("sandbox_not_found", f"No sandbox has the id or name {id_or_name!r}.")
        if len(named) > 1:
            ids = ", ".join(record["id"] for record in named)
            raise Conflict("ambiguous_name", f"Several are named {id_or_name!r}. Use an id: {ids}.")
        return Sandbox(self, named[0])

    @either
    async def list(
        self,
        *,
        labels: Mapping[str, str | None] | None = None,
        state: State | None = None,
        name: str | None = None,
        template: str | None = None,
        parent_id: str | None = None,
        limit: int | None = None,
    ) -> builtins.list[Sandbox[Mode]]:
        """Newest first. Each has all of the `labels`, where None stands for any value."""
        rules = [k if v is None else f"{k}={v}" for k, v in (labels or {}).items()]
        wanted = {"state": state, "name": name, "template": template, "parent_id": parent_id}
        found = await self._connection.items("/sandboxes", limit, label=rules, **wanted)
        return [Sandbox(self, record) for record in found]

    @either
    async def keep(self, *attempts: Attempt | str) -> builtins.list[Sandbox[Mode]]:
        """Makes these attempts ordinary forks, and deletes the others from the same call."""
        ids = [each if isinstance(each, str) else each.sandbox_id for each in attempts]
        if None in ids:
            raise Conflict("not_an_attempt", 'That fork is deleted. Ask for keep="choose".')
        page = await self._connection.json(Call("POST", "/attempts/keep", {"sandboxes": ids}))
        return [Sandbox(self, record) for record in page["items"]]

    @either
    async def events(
        self, *types: str, sandbox_id: str | None = None, limit: int | None = 100
    ) -> builtins.list[Event]:
        """Newest first. A type may end in `*`."""
        found = await self._connection.items("/events", limit, type=types, sandbox_id=sandbox_id)
        return [Event(event) for event in found]

    @either
    async def follow_events(
        self, *types: str, sandbox_id: str | None = None, after: int | None = None
    ) -> Stream[Event]:
        """From now, or from after an event's `id`, without end. It reconnects, and misses none."""
        query = {"type": types, "sandbox_id": sandbox_id, "after": after}

        def heard(line: Json) -> Event | None:
            query["after"] = line.get("id", line.get("after", query["after"]))
            return Event(line) if "id" in line else None

        call = Call("GET", "/events/stream", query=query)
        return await open_events(self._connection, call, heard, rejoin=call)

    @either
    async def add_webhook(self, url: str, events: Sequence[str] = ("*",)) -> Webhook:
        """Keep its `secret`, for `verify_webhook`. It is not shown again."""
        body = {"url": url, "events": events}
        return Webhook(await self._connection.json(Call("POST", "/webhooks", body)))

    @either
    async def delete_webhook(self, webhook_id: str) -> None:
        await self._connection.send(Call("DELETE", f"/webhooks/{segment(webhook_id)}"))

    @either
    async def request(
        self,
        method: str,
        path: str,
        *,
        json: Any = None,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Any:
        """Any route under `/api/v1`. Returns its JSON, its bytes, or None.

        After a dropped connection, a POST is sent again only if it has an `Idempotency-Key`.
        """
        return await self._request(method, path, json, params, headers)

    async def _request(
        self,
        method: str,
        path: str,
        body: Any,
        query: Mapping[str, Any] | None,
        headers: Mapping[str, str] | None,
    ) -> Any:
        if not path.startswith("/") or path.startswith("//"):
            raise Invalid("invalid_request", f"{path!r} is not a path, such as /sandboxes.")
        call = Call(method.upper(), path, body, query or {}, headers or {})
        if call.method == "POST" and "idempotency-key" not in map(str.lower, call.headers):
            call.repeat = "never"
        response = await self._connection.send(call)
        if response.headers.get("Content-Type", "").startswith("application/json"):
            return response.json() if response.content else None
        return None if response.status_code == 204 else response.content


class Forkyard(Client[Sync]):
    """The blocking client. Threads may share one."""

    _blocks = True


class AsyncForkyard(Client[Async]):
    """The asyncio client. It has the same calls, and each is awaited."""

    _blocks = False
