"""What every WebSocket does: check who calls, keep checking, and say why it closes."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, Literal, TypeVar
from urllib.parse import parse_qsl

from channels.consumer import AsyncConsumer
from channels.layers import get_channel_layer
from django.contrib.auth.models import User
from pydantic import BaseModel, TypeAdapter, ValidationError
from redis import RedisError

from guest.tasks import race
from ide.api import rates
from ide.api.base import Body
from ide.sockets.credentials import Credentials
from sandboxes import events
from sandboxes.access import get_sandbox, require
from sandboxes.db import in_db
from sandboxes.errors import Conflict, Problem, Unavailable
from sandboxes.models import Role, Sandbox, State

T = TypeVar("T")
Inbox = asyncio.Queue[dict[str, Any]]

# Events are hints that can be lost, and a session expires without one.
RECHECK_S = 30
FAREWELL_S = 5

CLOSE_CODES = {400: 4400, 401: 4401, 403: 4403, 404: 4404, 409: 4409}
LINK_LOST = 4503


class Ping(Body):
    type: Literal["ping"]


class _Disconnected(Exception):
    pass


def bad_message(detail: str) -> Problem:
    return Problem("bad_message", detail, 400)


def explain(error: ValidationError) -> Problem:
    first = error.errors(include_input=False)[0]
    where = ".".join(map(str, first["loc"])) or "The message"
    return bad_message(f"{where[:80]}: {first['msg'][:200]}.")


@contextmanager
def final_if_refused() -> Iterator[None]:
    """For a file that cannot be opened. 4503 would invite a client to try again and again."""
    try:
        yield
    except Problem as problem:
        if problem.status in (403, 413, 422):
            problem.status = 400
        raise


class UserConsumer(AsyncConsumer):
    """Runs `serve` for as long as the caller's credential holds.

    Channels' own dispatch is not used. It makes a task and a trip to a database thread for
    each message, and handles one at a time, so a blocked paste would hold up a revocation.
    """

    max_message: int | None = None
    """In bytes, for a socket whose messages may be larger than the server's usual limit."""
    admits_readers = False

    async def serve(self) -> None:
        """Talk to the client. Return to close normally, or raise a Problem."""
        raise NotImplementedError

    def authorize(self, user: User) -> None:
        """Raise a Problem if the user may not, or no longer, be here. Runs on a database thread."""

    def affects_access(self, event: dict[str, Any]) -> bool:
        return bool(event["type"] == "access.changed")

    async def on_event(self, event: dict[str, Any]) -> None:
        """Called with each of the user's events."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        self.scope, self._receive, self._send = scope, receive, send
        self._credentials = Credentials(scope["headers"])
        self._accepted = False
        await receive()
        if not self._credentials.origin_is_ours():
            await send({"type": "websocket.close"})
            return
        try:
            user = await in_db(self._credentials.user)
            if self._credentials.reader_token and not self.admits_readers:
                raise Problem("key_limited", "A reader's token does not open this socket.", 403)
            if self._credentials.reader_token:
                rates.count(user)
            async with subscription(user) as inbox:
                await self._check_access()  # Again, now that no revocation can be missed.
                await self._accept(self.max_message)
                await race(self._follow(inbox), self._recheck_on_a_timer(), self.serve())
            await send({"type": "websocket.close", "code": 1000})
        except _Disconnected:
            pass
        except Problem as problem:
            await self._close_with(problem)

    async def next_message(self, shape: TypeAdapter[T]) -> bytes | T:
        """The client's next binary frame, or its next text frame parsed. Pings are answered."""
        while True:
            if isinstance(frame := await self.next_frame(), bytes):
                return frame
            try:
                message = shape.validate_json(frame)
            except ValidationError as error:
                raise explain(error) from None
            if not isinstance(message, Ping):
                return message
            await self.send_json({"type": "pong"})

    async def next_frame(self) -> bytes | str:
        event = await self._receive()
        if event["type"] == "websocket.disconnect":
            raise _Disconnected
        return data if isinstance(data := event.get("bytes"), bytes) else str(event["text"])

    async def send_text(self, text: str) -> None:
        await self._send({"type": "websocket.send", "text": text})

    async def send_bytes(self, data: bytes) -> None:
        await self._send({"type": "websocket.send", "bytes": data})

    async def send_json(self, message: BaseModel | dict[str, Any]) -> None:
        text = message.model_dump_json() if isinstance(message, BaseModel) else json.dumps(message)
        await self.send_text(text)

    async def _accept(self, max_message: int | None = None) -> None:
        if not self._accepted:
            self._accepted = True
            terms = {"max_message": max_message, "subprotocol": self._credentials.reader_token}
            await self._send({"type": "websocket.accept", **terms})

    async def _close_with(self, problem: Problem) -> None:
        # Accepted even so, because a browser cannot read why a handshake failed.
        await self._accept()
        error = {"type": "error", "code": problem.code, "detail": problem.detail}
        with suppress(TimeoutError):
            await asyncio.wait_for(self.send_json(error), FAREWELL_S)
        code = CLOSE_CODES.get(problem.status, LINK_LOST)
        await self._send({"type": "websocket.close", "code": code})

    async def _check_access(self) -> None:
        await in_db(lambda: self.authorize(self._credentials.user()))

    async def _follow(self, inbox: Inbox) -> None:
        while True:
            event = await inbox.get()
            if self.affects_access(event):
                await self._check_access()
            await self.on_event(event)

    async def _recheck_on_a_timer(self) -> None:
        while True:
            await asyncio.sleep(RECHECK_S)
            await self._check_access()


class SandboxConsumer(UserConsumer):
    """A socket into one running sandbox. It never wakes the sandbox."""

    role = Role.OWNER
    """What a caller needs. A socket that lets viewers in must look at `can_edit`."""
    sandbox: Sandbox
    user: User
    _reach: str | None = None

    @property
    def can_edit(self) -> bool:
        return Role.EDITOR in self.sandbox.roles

    def authorize(self, user: User) -> None:
        sandbox = get_sandbox(user, self.route_argument("sandbox_id"), self.role)
        reach = "all" if Role.EDITOR in sandbox.roles else sandbox.project_folder
        if self._reach not in (None, reach):
            raise Unavailable("access_changed", "What you may do here has changed. Connect again.")
        self.sandbox, self.user, self._reach = sandbox, user, reach
        if self.sandbox.state != State.RUNNING:
            raise Conflict("sandbox_not_running", f"The sandbox is {self.sandbox.state}. Start it.")

    def affects_access(self, event: dict[str, Any]) -> bool:
        return super().affects_access(event) or event.get("id") == self.sandbox.id

    def require_editor(self) -> None:
        require(self.sandbox, Role.EDITOR)

    def path_argument(self) -> str:
        path = dict(parse_qsl(self.scope["query_string"].decode("latin1"))).get("path", "")
        if not 0 < len(path) <= 4096 or "\0" in path:
            raise bad_message("The query needs the file's `path`.")
        return path

    def route_argument(self, name: str) -> str:
        scope: Any = self.scope
        return str(scope["url_route"]["kwargs"][name])


@asynccontextmanager
async def subscription(user: User) -> AsyncIterator[Inbox]:
    layer = get_channel_layer()
    assert layer is not None
    group = events.group_name(user.pk)
    try:
        channel = await layer.new_channel()
        await layer.group_add(group, channel)
    except (RedisError, OSError):
        raise Unavailable("events_unavailable", "Redis is down. Try again shortly.") from None

    inbox: Inbox = asyncio.Queue()

    async def forward() -> None:
        while True:
            inbox.put_nowait((await layer.receive(channel))["event"])

    # The layer frees a channel only when a wait on it is cancelled, so one is always in progress.
    forwarding = asyncio.create_task(forward())
    try:
        yield inbox
    finally:
        forwarding.cancel()
        with suppress(RedisError, OSError):
            await layer.group_discard(group, channel)
