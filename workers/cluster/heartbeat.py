"""Telling the others that this host is up, and standing still when they cannot hear it.

They give a silent host's sandboxes away after `host_timeout_s`. By then it has frozen its own.
"""

import logging
import time
from contextlib import suppress
from pathlib import Path

from django.db.models.functions import Now

from forkyard.config import MIB, config
from sandboxes import placement
from sandboxes.models import Host, Sandbox, State
from workers import runtimes
from workers.disks import space
from workers.linux import files, memory

logger = logging.getLogger(__name__)


def every_s() -> float:
    return min(config().host_timeout_s / 10, 5)


def measures() -> dict[str, object]:
    return {
        "heartbeat_at": Now(),
        "is_given_up": False,
        "memory_mb": memory.host_bytes("MemTotal") // MIB,
        "free_memory_mb": memory.host_bytes("MemAvailable") // MIB,
        "free_disk_mb": max(space.free_bytes(), 0) // MIB,
    }


def is_fenced(sandbox_id: str) -> bool:
    return (_fenced_dir() / sandbox_id).exists()


class NameTaken(Exception):
    """While this host was away, another data folder became the host of its name."""


class Heartbeat:
    """`beat` and `fence` run on threads of their own, because a cut-off database may hang."""

    def __init__(self, identity: str) -> None:
        self._identity = identity
        self._heard_at = self._steady_since = _clock()
        self._has_fellows = False
        # A monitor that starts while its host is cut off goes on from where the last one was.
        with suppress(OSError, ValueError):
            self._heard_at, self._has_fellows = float(_note().read_text()), True

    @property
    def is_back(self) -> bool:
        """Whether it was silent a moment ago, so that others may have taken sandboxes over."""
        return _clock() - self._steady_since <= config().host_timeout_s

    @property
    def may_judge(self) -> bool:
        """After an outage of the database, every host looks silent."""
        is_heard = _clock() - self._heard_at < config().host_timeout_s / 3
        return self._has_fellows and is_heard and not self.is_back

    def beat(self) -> None:
        sent_at = _clock()
        named = Host.objects.filter(name=config().host_name)
        ours = named.filter(identity__in=["", self._identity])
        if not ours.update(lost_at=None, **measures()) and named.exists():
            _freeze_all()
            raise NameTaken
        if sent_at - self._heard_at > config().host_timeout_s / 3:
            self._steady_since = sent_at
        self._heard_at, self._has_fellows = sent_at, placement.is_cluster()
        if self._has_fellows:
            _note().write_text(f"{sent_at}\n")
        else:
            _note().unlink(missing_ok=True)
        _thaw_those_still_ours()

    def fence(self) -> None:
        if self._has_fellows and _clock() - self._heard_at > config().host_timeout_s / 2:
            _freeze_all()


def _freeze_all() -> None:
    for sandbox_id, runtime in runtimes.present().items():
        with suppress(OSError):
            if runtime.status(sandbox_id) == runtimes.Status.RUNNING:
                (files.make_dir(_fenced_dir(), 0o700) / sandbox_id).touch()
                runtime.pause(sandbox_id)
                logger.warning("Froze sandbox %s: this host is cut off.", sandbox_id)


def _thaw_those_still_ours() -> None:
    """The others stay frozen until a worker stops them."""
    if not (marks := list(_fenced_dir().glob("*"))):
        return
    here = Sandbox.objects.filter(
        host=config().host_name, state__in=[State.RUNNING, State.STARTING], disk_is_archived=False
    )
    ours, present = set(here.values_list("id", flat=True)), runtimes.present()
    for mark in marks:
        if mark.name in ours and mark.name in present:
            with suppress(OSError):
                present[mark.name].resume(mark.name)
        mark.unlink()


def _note() -> Path:
    return config().run_dir / "heard-at"


def _fenced_dir() -> Path:
    return config().run_dir / "fenced"


def _clock() -> float:
    """It counts the time for which the machine was suspended."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)
