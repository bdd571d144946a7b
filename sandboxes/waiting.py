"""Waiting, in the web process, for hosts to finish operations."""

import asyncio
import contextlib
import contextvars
from collections.abc import Sequence
from weakref import WeakKeyDictionary

from channels.layers import get_channel_layer
from django.contrib.auth.models import User
from redis import RedisError

from sandboxes import actions, activity, operations
from sandboxes.access import get_sandbox
from sandboxes.db import in_db
from sandboxes.errors import Unavailable
from sandboxes.models import Activity, Operation, Sandbox, State

PATIENCE_S = 300
# Notifications are lost while Redis is down, so the database is asked as well.
POLL_S = 0.5


class _Listener:
    """One subscription that serves every waiter on an event loop."""

    def __init__(self) -> None:
        self.waiters: dict[asyncio.Event, set[int]] = {}
        self._task = asyncio.create_task(self._listen(), context=contextvars.Context())

    async def _listen(self) -> None:
        layer = get_channel_layer()
        assert layer is not None
        while True:
            try:
                channel = await layer.new_channel()
                await layer.group_add(operations.FINISHED_GROUP, channel)
                break
            except (RedisError, OSError):
                await asyncio.sleep(POLL_S)
        while True:
            finished_id = (await layer.receive(channel))["id"]
            for all_finished, ids in self.waiters.items():
                ids.discard(finished_id)
                if not ids:
                    all_finished.set()


_listeners: WeakKeyDictionary[asyncio.AbstractEventLoop, _Listener] = WeakKeyDictionary()


async def finished(awaited: Sequence[Operation], patience_s: float = PATIENCE_S) -> None:
    """Return once all have finished, or raise the first one's problem."""
    loop = asyncio.get_running_loop()
    listener = _listeners.get(loop) or _listeners.setdefault(loop, _Listener())
    ids = [operation.pk for operation in awaited]
    all_finished = asyncio.Event()
    unheard = listener.waiters[all_finished] = set(ids)
    deadline = loop.time() + patience_s
    try:
        while unfinished := await in_db(_unfinished, ids):
            if loop.time() > deadline:
                raise Unavailable(
                    "still_working",
                    f"The sandbox's host has not finished after {patience_s:g} s. The work is "
                    "still queued: read the sandbox to see its state.",
                )
            unheard &= unfinished
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(all_finished.wait(), POLL_S)
            all_finished.clear()
    finally:
        del listener.waiters[all_finished]


def _unfinished(ids: list[int]) -> set[int]:
    rows = list(Operation.objects.filter(pk__in=ids))
    unfinished = {row.pk for row in rows if row.finished_at is None}
    if not unfinished:
        for row in rows:
            if problem := operations.problem_of(row):
                raise problem
    return unfinished


async def wake(user: User, sandbox: Sandbox, kind: Activity = Activity.API) -> Sandbox:
    """The sandbox, running, with this use noted. Callers that arrive together share one start."""
    if sandbox.state == State.RUNNING and not sandbox.may_be_leaving and activity.is_fresh(sandbox):
        return sandbox
    if start := await in_db(actions.use, user, sandbox, kind):
        await finished([start])
    elif sandbox.state == State.RUNNING:
        return sandbox
    return await in_db(get_sandbox, user, sandbox.id, sandbox.role)
