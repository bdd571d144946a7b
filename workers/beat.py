"""One clock for all hosts. Two of them do no harm: a chore that is under way is not begun again."""

import logging
import time
from typing import Any

from celery.beat import ScheduleEntry, Scheduler
from django.db import DatabaseError

from sandboxes import placement
from sandboxes.db import reconnecting
from sandboxes.models import Host

logger = logging.getLogger(__name__)

_ASK_EVERY_S = 5


class EachHost(Scheduler):
    """An entry's `queue` names one of a host's, and `once` says that one host is enough."""

    _hosts: list[str] = []
    _asked_at = 0.0

    def apply_entry(self, entry: ScheduleEntry, producer: Any = None) -> None:
        options = entry.options or {}
        try:
            for name in self._live_hosts()[: 1 if options["once"] else None]:
                queue = options["queue"].format(name)
                self.app.send_task(str(entry.task), queue=queue, expires=options["expires"])
        except Exception as error:
            logger.warning("Could not send %s: %s", entry.task, error)

    def adjust(self, n: float, drift: float = 0) -> float:
        """Celery would wake 10 ms early, and spin until it is time."""
        return n

    def _live_hosts(self) -> list[str]:
        if time.monotonic() - self._asked_at > _ASK_EVERY_S:
            self._asked_at = time.monotonic()
            try:
                self._hosts = reconnecting(_names)
            except DatabaseError as error:
                logger.warning("Could not list the hosts: %s", error)
        return self._hosts


def _names() -> list[str]:
    hosts = placement.live() if placement.is_cluster() else Host.objects.all()
    return list(hosts.order_by("name").values_list("name", flat=True))
