"""One operation in a worker's hands."""

import errno
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.contrib.auth.models import User

from sandboxes import events, operations
from sandboxes.errors import Problem, pool_full
from sandboxes.models import Operation, Sandbox
from workers.disks import space
from workers.runtimes import RUNTIMES, Runtime

logger = logging.getLogger(__name__)

_REPORT_EVERY_S = 0.3


class NeedsBulkSlot(BaseException):
    """The operation turns out to be slow. It stays pending, for a bulk worker to do."""


class NotYet(BaseException):
    """The operation waits for a build or a turn. It stays pending, and the monitor rings again."""


@dataclass(frozen=True)
class Job:
    sandbox: Sandbox
    operation: Operation
    in_bulk_slot: bool

    @property
    def actor(self) -> User | None:
        return self.operation.actor

    @property
    def runtime(self) -> Runtime:
        return RUNTIMES[self.sandbox.runtime]

    @property
    def earlier_problem(self) -> Problem | None:
        """Why the operation that this one waited for failed, if it did."""
        return operations.problem_of(self.operation.after) if self.operation.after else None

    @property
    def is_called_off(self) -> bool:
        """Whether the sandbox was used after the sweep found it idle."""
        return self.operation.if_idle_since not in (None, self.sandbox.last_active_at)

    def later_kinds(self) -> list[str]:
        later = operations.pending(self.sandbox.id).filter(pk__gt=self.operation.pk)
        return list(later.values_list("kind", flat=True))

    def require_bulk_slot(self) -> None:
        if not self.in_bulk_slot:
            raise NeedsBulkSlot

    @contextmanager
    def transfer(self, doing: str, check: Callable[[], None]) -> Iterator[Callable[[float], None]]:
        """Yields a function to report progress to. It calls `check`, which may raise to give up."""
        self.require_bulk_slot()
        reported_at = 0.0

        def report(done: float) -> None:
            nonlocal reported_at
            if time.monotonic() - reported_at >= _REPORT_EVERY_S:
                check()
                self.show({"doing": doing, "done": round(done, 2)})
                reported_at = time.monotonic()

        try:
            report(0)
            yield report
        finally:
            self.show(None)

    def show(self, progress: dict[str, object] | None) -> None:
        if progress != self.sandbox.progress:
            self.sandbox.change(progress=progress)
            events.sandbox_changed(self.sandbox)


def require_room() -> None:
    if space.room(space.free_bytes()) != space.Room.ENOUGH:
        raise pool_full()


def as_problem(error: Exception, doing: str) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return pool_full()
    logger.error("Could not %s", doing, exc_info=error)
    cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return Problem("host_error", f"The host could not {doing}. {cause.rstrip('.')}.")
