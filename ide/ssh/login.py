"""A connection whose key is proved: which sandbox it is in, and for how long it may stay."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any, ClassVar

import asyncssh
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from forkyard.config import config
from guest.tasks import race
from ide.accounts import ssh_keys
from ide.accounts.models import SshKey
from ide.sockets.base import RECHECK_S, Inbox, subscription
from sandboxes import access, activity, audit
from sandboxes.db import in_db
from sandboxes.errors import Conflict, NotFound, Problem
from sandboxes.models import Role, Sandbox, State
from sandboxes.waiting import wake

logger = logging.getLogger(__name__)

MAX_CONNECTIONS_PER_USER = 32
# Sessions, forwarded connections and listeners. It is half of what one sandbox's link can carry.
MAX_CHANNELS_PER_USER = 256
# Between telling the sessions why the connection ends, and closing it.
_FAREWELL_S = 1


class Login:
    _by_user: ClassVar[dict[int, set["Login"]]] = {}

    def __init__(
        self, connection: asyncssh.SSHServerConnection, writable: asyncio.Event, key: SshKey
    ) -> None:
        self.connection = connection
        self.writable = writable
        """Set while the connection's socket has room."""
        self.agent_path: str | None = None
        self.farewell: str | None = None
        """Why the connection is ending, once it is."""
        self.on_waking: set[Callable[[], None]] = set()
        self.is_waking = False
        self._key = key
        self._sandbox: Sandbox | None = None
        self._settled = asyncio.Event()
        self._channels: set[asyncio.Task[None]] = set()
        self._siblings = self._by_user.setdefault(key.user_id, set())
        self._siblings.add(self)
        self._watching = asyncio.create_task(self._watch())

    @classmethod
    def end_all(cls, reason: str) -> None:
        for logins in cls._by_user.values():
            for login in logins:
                login.connection.disconnect(asyncssh.DISC_BY_APPLICATION, reason)

    async def sandbox(self) -> Sandbox:
        """Once it is awake. Its record is as fresh as the last event."""
        await self._settled.wait()
        if self.farewell or not self._sandbox:
            raise Conflict("ssh_ended", self.farewell or "The connection has ended.")
        return self._sandbox

    def run_channel(self, work: Callable[[], Coroutine[Any, Any, None]]) -> asyncio.Task[None]:
        """The work is cancelled when the connection ends."""
        if sum(len(login._channels) for login in self._siblings) >= MAX_CHANNELS_PER_USER:
            raise asyncssh.ChannelOpenError(
                asyncssh.OPEN_RESOURCE_SHORTAGE,
                f"You have {MAX_CHANNELS_PER_USER} sessions and forwards open. Close some.",
            )
        task = asyncio.create_task(work())
        self._channels.add(task)
        task.add_done_callback(self._channels.discard)
        return task

    def note_typing(self) -> None:
        if self._sandbox:
            activity.note_typing(self._sandbox.id)

    def note_transfer(self) -> None:
        if self._sandbox:
            activity.note_transfer(self._sandbox.id)

    def end(self, reason: str) -> None:
        if self.farewell is None:
            self._stop(reason)
            asyncio.get_running_loop().call_later(
                _FAREWELL_S, self.connection.disconnect, asyncssh.DISC_BY_APPLICATION, reason
            )

    def connection_lost(self) -> None:
        self._stop("The connection has ended.")
        self._siblings.discard(self)
        if not self._siblings:
            del self._by_user[self._key.user_id]

    def _stop(self, reason: str) -> None:
        self.farewell = self.farewell or reason
        self._settled.set()
        for task in (self._watching, *self._channels):
            task.cancel()

    async def _watch(self) -> None:
        try:
            if len(self._siblings) > MAX_CONNECTIONS_PER_USER:
                raise Conflict(
                    "too_many_connections",
                    f"You have {MAX_CONNECTIONS_PER_USER} SSH connections open. Close one.",
                )
            async with subscription(self._key.user) as inbox:
                sandbox = await in_db(self._enter)
                self.is_waking = sandbox.state not in (State.RUNNING, State.PAUSED)
                for tell in self.on_waking if self.is_waking else ():
                    tell()
                await wake(self._key.user, sandbox)
                self.is_waking = False
                await self._check(sandbox.id)
                self._settled.set()
                await race(self._follow(inbox, sandbox.id), self._check_on_a_timer(sandbox.id))
        except Problem as problem:
            self.end(problem.detail)
        except Exception:
            logger.exception("An SSH connection failed")
            self.end("The server failed. Its log has the reason.")

    def _enter(self) -> Sandbox:
        user = self._user()
        sandbox = _find(user, self.connection.get_extra_info("username"))
        address = self.connection.get_extra_info("peername")[0]
        with transaction.atomic():
            SshKey.objects.filter(pk=self._key.pk).update(last_used_at=timezone.now())
            audit.record(
                "sandbox.ssh_opened", actor=user, sandbox=sandbox, key=self._key.id, address=address
            )
        return sandbox

    def _user(self) -> User:
        key = ssh_keys.usable(self._key.digest)
        if key != self._key:
            raise Problem(
                "unauthenticated", "Your SSH key was deleted, or your account deactivated."
            )
        return self._key.user

    async def _check(self, sandbox_id: str) -> None:
        sandbox = await in_db(lambda: _editable(self._user(), sandbox_id))
        if not sandbox:
            raise NotFound("sandbox_not_found", "The sandbox was deleted, or you may not edit it.")
        if sandbox.state != State.RUNNING:
            raise Conflict(
                "sandbox_not_running", f"The sandbox is {sandbox.state}. Connect again to wake it."
            )
        self._sandbox = sandbox

    async def _follow(self, inbox: Inbox, sandbox_id: str) -> None:
        while True:
            event = await inbox.get()
            if event["type"] == "access.changed" or event.get("id") == sandbox_id:
                await self._check(sandbox_id)

    async def _check_on_a_timer(self, sandbox_id: str) -> None:
        while True:
            await asyncio.sleep(RECHECK_S)
            await self._check(sandbox_id)


def _editable(user: User, sandbox_id: str) -> Sandbox | None:
    try:
        return access.get_sandbox(user, sandbox_id, Role.EDITOR)
    except Problem:
        return None


def _find(user: User, wanted: str) -> Sandbox:
    if sandbox := _editable(user, wanted):
        return sandbox
    # One's own come first, so that nobody can take over a name by sharing a sandbox that has it.
    for sandboxes in (access.sandboxes_of(user), access.shared_with(user)):
        named = sandboxes.filter(name=wanted).values_list("pk", flat=True)[:20]
        found = [sandbox for pk in named if (sandbox := _editable(user, pk))]
        if len(found) == 1:
            return found[0]
        if found:
            ids = ", ".join(sandbox.id for sandbox in found)
            raise Conflict("ambiguous_name", f"Several sandboxes have that name. Use an id: {ids}.")
    raise NotFound(
        "sandbox_not_found",
        f"This key belongs to {user.username}, who can edit no sandbox with the id or name "
        f"{wanted[:64]!r}. Connect as SANDBOX@HOST. Your sandboxes are listed at {config().url}",
    )
