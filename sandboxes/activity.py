"""What keeps a sandbox awake: API calls, typing, and a busy CPU. An open page does not."""

import asyncio
import contextvars
import logging
from collections.abc import Callable, Iterable
from datetime import timedelta
from weakref import WeakKeyDictionary

from django.db import DatabaseError, transaction
from django.db.models import F
from django.utils import timezone

from sandboxes.db import in_db
from sandboxes.models import Activity, Sandbox

logger = logging.getLogger(__name__)

# Activity reaches the database this late at most, so that it does not cost a write each time.
PRECISION = timedelta(seconds=1)


def is_fresh(sandbox: Sandbox) -> bool:
    return timezone.now() - sandbox.last_active_at < PRECISION


def touch(sandbox_ids: Iterable[str], kind: Activity | None) -> None:
    """With no kind, the last one stands."""
    if ids := list(sandbox_ids):
        rows = Sandbox.objects.filter(pk__in=ids)
        with transaction.atomic(savepoint=False):
            if len(ids) > 1:  # Writers that lock rows in one order cannot deadlock.
                in_order = rows.select_for_update(no_key=True).order_by("pk")
                rows = Sandbox.objects.filter(pk__in=in_order.values("pk"))
            rows.update(last_active_at=timezone.now(), last_activity=kind or F("last_activity"))


def note_typing(sandbox_id: str) -> None:
    _recorder().typed_in.add(sandbox_id)


def note_transfer(sandbox_id: str) -> None:
    _recorder().transferred.add(sandbox_id)


def note_call(sandbox_id: str, is_open: Callable[[], bool]) -> None:
    """A call counts for as long as it stays open, however quiet it is."""
    _recorder().new_calls.append((sandbox_id, is_open))


class _Recorder:
    """Collects the web process's activity, and writes it down in batches."""

    def __init__(self) -> None:
        self.typed_in: set[str] = set()
        self.transferred: set[str] = set()
        self.new_calls: list[tuple[str, Callable[[], bool]]] = []
        self._task = asyncio.create_task(self._write(), context=contextvars.Context())

    async def _write(self) -> None:
        calls: list[tuple[str, Callable[[], bool]]] = []
        while True:
            await asyncio.sleep(PRECISION.total_seconds() / 2)
            typed_in, self.typed_in = self.typed_in, set()
            # Only calls that have lasted a round count here. So a page's own reads never do.
            calls = [call for call in calls if call[1]()]
            called = {sandbox_id for sandbox_id, _ in calls} | self.transferred
            self.transferred = set()
            calls += self.new_calls
            self.new_calls = []
            try:
                for ids, kind in ((called, Activity.API), (typed_in, Activity.TYPING)):
                    if ids:
                        await in_db(touch, ids, kind)
            except DatabaseError:
                logger.exception("Could not record activity")


_recorders: WeakKeyDictionary[asyncio.AbstractEventLoop, _Recorder] = WeakKeyDictionary()


def _recorder() -> _Recorder:
    loop = asyncio.get_running_loop()
    return _recorders.get(loop) or _recorders.setdefault(loop, _Recorder())
