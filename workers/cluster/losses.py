"""Declaring a silent host lost, and taking over those of its sandboxes that are wanted.

Nothing moves until it is used. So a host that comes back in time has lost only its processes.
"""

import logging
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone

from forkyard.config import config
from sandboxes import audit, events, operations, placement
from sandboxes.errors import Problem, Unavailable
from sandboxes.models import AWAKE, Checkpoint, Host, Operation, Purpose, Sandbox, State
from sandboxes.states import transition
from workers.lifecycle import moving

logger = logging.getLogger(__name__)

_AT_ONCE = 100
_LOST = Problem(
    "host_lost",
    "Its host stopped answering, so its processes have ended. Unless that host comes back first, "
    "it will start on another from its latest backup.",
)


def declare() -> None:
    cutoff = Now() - timedelta(seconds=config().host_timeout_s)
    silent = Host.objects.filter(heartbeat_at__lt=cutoff, lost_at=None)
    for name in silent.values_list("name", flat=True):
        with transaction.atomic():
            # Its heartbeat waits for this row, so it learns of all this or of none.
            if not silent.filter(name=name).update(lost_at=Now(), saving_since=None):
                continue
            logger.error("Host %s is lost.", name)
            audit.record("host.lost", actor=None, name=name)
            up = Sandbox.objects.filter(host=name, state__in=[State.RUNNING, State.PAUSED])
            for sandbox in up.select_for_update():
                transition(sandbox, State.STOPPED, actor=None, problem=_LOST)


def take_over() -> None:
    stranded = Sandbox.objects.filter(host__in=Host.objects.exclude(lost_at=None))
    has_work = Q(pk__in=Operation.objects.filter(finished_at=None).values("sandbox"))
    wanted = stranded.filter(has_work | Q(host__is_draining=True) | ~Q(purpose=Purpose.USER))
    for sandbox_id, name in wanted.values_list("id", "host")[:_AT_ONCE]:
        with transaction.atomic():
            lost = Host.objects.select_for_update(no_key=True).exclude(lost_at=None)
            host = lost.filter(name=name).first()
            sandbox = Sandbox.objects.select_for_update().filter(pk=sandbox_id, host=name).first()
            if host and sandbox:
                _take_over(sandbox, host)


def _take_over(sandbox: Sandbox, lost: Host) -> None:
    if sandbox.purpose not in (Purpose.USER, Purpose.BUILDER) and not sandbox.deleted_at:
        sandbox.change(deleted_at=timezone.now())
    if sandbox.deleted_at:
        _fail_operations(sandbox, "It was on a host that is lost.")
        moving.hand_over(sandbox, config().host_name)
        operations.submit(sandbox, Operation.Kind.DELETE, None)
        return
    hosts = placement.ranked(sandbox.runtime)
    is_at_risk = sandbox.has_disk and not sandbox.manifest and sandbox.purpose == Purpose.USER
    if not lost.is_draining and (is_at_risk or not hosts):
        lack = "It has no backup yet" if hosts else f"No other host runs {sandbox.runtime}"
        _fail_operations(
            sandbox, f"Its host is not answering. {lack}, so it must wait for that one."
        )
        if sandbox.state in AWAKE:
            transition(sandbox, State.STOPPED, actor=None, problem=_LOST)
        return
    if not sandbox.disk_is_archived:
        _fall_back_on_backup(sandbox)
    unsaved = Checkpoint.objects.filter(sandbox=sandbox, is_ready=True)
    unsaved.filter(manifest="").delete()
    unsaved.filter(memory_manifest="").update(has_memory=False)
    events.about(sandbox, "checkpoints.changed")
    moving.hand_over(sandbox, hosts[0].name if hosts else config().host_name)


def _fall_back_on_backup(sandbox: Sandbox) -> None:
    sandbox.change(disk_is_archived=bool(sandbox.manifest), has_memory=False, progress=None)
    if sandbox.manifest:
        as_of = sandbox.backed_up_at and sandbox.backed_up_at.isoformat()
        sandbox.change(is_recovered=True, stored_bytes=0)
        audit.record("sandbox.recovered", actor=None, sandbox=sandbox, as_of=as_of)
        if sandbox.state != State.STARTING:
            transition(sandbox, State.ARCHIVED, actor=None, problem=_LOST)


def _fail_operations(sandbox: Sandbox, detail: str) -> None:
    for operation in operations.pending(sandbox.id).exclude(kind=Operation.Kind.DELETE):
        if operation.kind == Operation.Kind.CHECKPOINT:
            Checkpoint.objects.filter(pk=str(operation.checkpoint_id), is_ready=False).delete()
        operations.finish(operation, Unavailable(_LOST.code, detail))
