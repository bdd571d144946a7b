"""The host's monitor: guards the pool, samples usage, and finds sandboxes that need a worker.

It is not a beat task because it must work while Redis is down or every worker slot is busy.
"""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

from django.db import OperationalError, transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from forkyard.config import MIB, config
from sandboxes import admission, operations, placement, queues
from sandboxes.db import reconnecting
from sandboxes.models import Host, Operation, Sandbox, State
from sandboxes.prepared import any_of, keys_of
from workers import eviction, reconciler, runtimes
from workers.cluster import balancing, heartbeat, leftovers, losses, naming
from workers.disks.guard import Guard
from workers.disks.space import Room
from workers.linux import memory
from workers.usage import Sampler

logger = logging.getLogger(__name__)

# The pool's reserve must cover what all sandboxes together can write in this time.
GUARD_EVERY_S = 0.1
RECONCILE_EVERY_S = 1.0
RETRY_DELETE_AFTER = timedelta(seconds=10)


class Monitor:
    def __init__(self) -> None:
        self._guard = Guard()
        self._room = self._guard.check()
        self._sampler = Sampler()
        self._heartbeat = heartbeat.Heartbeat(naming.identity())

    def run(self) -> None:
        supervisor = os.getppid()
        # On a thread of its own, the guard never waits for the database.
        guard = partial(_repeat, self._watch_pool, GUARD_EVERY_S, lambda: True)
        threading.Thread(target=guard, daemon=True).start()

        def is_supervised() -> bool:
            return os.getppid() == supervisor

        beat = partial(_repeat, partial(self._beat, supervisor), heartbeat.every_s(), is_supervised)
        threading.Thread(target=beat, daemon=True).start()
        _repeat(self._reconcile, RECONCILE_EVERY_S, is_supervised)
        # Sandboxes outlive a supervisor that is killed, so their guard must too.
        pid_file = config().run_dir / "pids/monitor"
        with suppress(FileNotFoundError):
            while runtimes.present() and int(pid_file.read_text()) == os.getpid():
                time.sleep(RECONCILE_EVERY_S)

    def _beat(self, supervisor: int) -> None:
        try:
            self._heartbeat.beat()
        except heartbeat.NameTaken:
            logger.error("Another machine is the host %r now. Stopping.", config().host_name)
            os.kill(supervisor, signal.SIGTERM)

    def _watch_pool(self) -> None:
        self._heartbeat.fence()
        self._room = self._guard.check()

    def _reconcile(self) -> None:
        has_room = self._room == Room.ENOUGH
        name = config().host_name
        health = {
            "pool_has_room": has_room,
            "has_free_memory": _has_free_memory(),
            "has_spare": eviction.make_room(),
            "runtimes": runtimes.availability(),
        }
        if any(not health.items() <= vars(host).items() for host in placement.named(name)):
            Host.objects.filter(name=name).update(**health)
            logger.warning("The host's resources changed: %s", health)
        admission.admit_waiting(name)
        if has_room:
            _resume_paused_writers()
        _retry_failed_deletes()
        for sandbox_id in reconciler.in_need():
            queues.ring(name, sandbox_id)
        self._sampler.sample()
        if placement.is_cluster():
            balancing.balance()
            if self._heartbeat.is_back:
                leftovers.set_stale_disks_aside()
        if self._heartbeat.may_judge:
            losses.declare()
            losses.take_over()


def _has_free_memory() -> bool:
    """Sandboxes' limits may add up to more than the host has, so what counts is what is left."""
    return memory.host_bytes("MemAvailable") > max(memory.host_bytes("MemTotal") // 20, 256 * MIB)


def _paused_writers() -> QuerySet[Sandbox]:
    return Sandbox.objects.filter(
        host=config().host_name, state=State.PAUSED, problem_code=reconciler.PAUSED_FOR_ROOM.code
    )


def _undeleted() -> QuerySet[Sandbox]:
    recent = Operation.objects.exclude(finished_at__lt=Now() - RETRY_DELETE_AFTER)
    deleted = Sandbox.objects.filter(host=config().host_name, deleted_at__isnull=False)
    return deleted.exclude(pk__in=recent.values("sandbox"))


_to_resume, _any_undeleted = keys_of(_paused_writers), any_of(_undeleted)


def _resume_paused_writers() -> None:
    for sandbox_id in _to_resume():
        with transaction.atomic():
            sandbox = _paused_writers().select_for_update().filter(pk=sandbox_id).first()
            if sandbox and not operations.pending(sandbox_id).exists():
                operations.submit(sandbox, Operation.Kind.START, actor=None)


def _retry_failed_deletes() -> None:
    """The owner cannot: the sandbox is hidden from them already."""
    for sandbox in _undeleted() if _any_undeleted() else ():
        operations.submit(sandbox, Operation.Kind.DELETE, actor=None)


def _repeat(step: Callable[[], None], every_s: float, is_wanted: Callable[[], bool]) -> None:
    while is_wanted():
        try:
            reconnecting(step)
        except OperationalError as error:
            logger.warning("The database is away: %s", error)
            time.sleep(1)
        except Exception:
            logger.exception("A check failed")
            time.sleep(1)
        time.sleep(every_s)
