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

Kind = Operation.Kind
_AT_ONCE = 100
_LOST = Problem(
    "host_lost",
    "Its host stopped answering, so its processes have ended. Unless that host comes back first, "
    "it will start on another from its latest backup.",
)
_ONLY_BACKUP = Problem(_LOST.code, "Its host was lost. It will start from its latest backup.")
_NO_BACKUP = Problem(_LOST.code, "Its host was lost before its first backup, so its disk is gone.")


def declare() -> None:
    cutoff = Now() - timedelta(seconds=config().host_timeout_s)
    silent = Host.objects.filter(heartbeat_at__lt=cutoff, lost_at=None)
    for name in silent.values_list("name", flat=True):
        with transaction.atomic():
            up = Sandbox.objects.filter(host=name, state__in=[State.RUNNING, State.PAUSED])
            ended = list(up.select_for_update(no_key=True).order_by("pk"))
            # What it last said of its room must not refuse a start, which will be elsewhere.
            lost = {"saving_since": None, "pool_has_room": True, "has_free_memory": True}
            # Its heartbeat waits for this row, so it learns of all this or of none.
            if not silent.filter(name=name).update(lost_at=Now(), **lost):
                continue
            logger.error("Host %s is lost.", name)
            audit.record("host.lost", actor=None, name=name)
            for sandbox in ended:
                transition(sandbox, State.STOPPED, actor=None, problem=_LOST)


def take_over() -> None:
    stranded = Sandbox.objects.filter(host__in=Host.objects.exclude(lost_at=None))
    has_work = Q(pk__in=Operation.objects.filter(finished_at=None).values("sandbox"))
    wanted = stranded.filter(has_work | Q(host__is_given_up=True) | ~Q(purpose=Purpose.USER))
    for sandbox_id, name in wanted.values_list("id", "host")[:_AT_ONCE]:
        with transaction.atomic():
            sandbox = Sandbox.objects.select_for_update().filter(pk=sandbox_id, host=name).first()
            lost = Host.objects.select_for_update(no_key=True).exclude(lost_at=None)
            if sandbox and (host := lost.filter(name=name).first()):
                if host.is_given_up or _is_wanted(sandbox):
                    _take_over(sandbox, host)
                else:
                    _answer_for_its_host(sandbox)


def _is_wanted(sandbox: Sandbox) -> bool:
    """A move may cost its latest work: too much to pay for a stop, or a look at a checkpoint."""
    if sandbox.purpose != Purpose.USER or sandbox.disk_is_archived:
        return True
    saved = Checkpoint.objects.filter(sandbox=sandbox).exclude(manifest="")
    uses = (
        Q(kind__in=[Kind.START, Kind.DELETE])
        | Q(kind=Kind.FORK, checkpoint=None)
        | Q(kind=Kind.RESTORE, checkpoint__in=saved)
    )
    return operations.pending(sandbox.id).filter(uses).exists()


def _answer_for_its_host(sandbox: Sandbox) -> None:
    for operation in operations.pending(sandbox.id):
        if operation.kind == Kind.DELETE_CHECKPOINT:
            Checkpoint.objects.filter(pk=str(operation.checkpoint_id)).delete()
        if operation.kind in (Kind.STOP, Kind.DELETE_CHECKPOINT):
            operations.finish(operation)
    detail = "Its host is not answering. Wait for it, or start the sandbox from its latest backup."
    _fail_operations(sandbox, detail)


def _take_over(sandbox: Sandbox, lost: Host) -> None:
    if sandbox.purpose not in (Purpose.USER, Purpose.BUILDER) and not sandbox.deleted_at:
        sandbox.change(deleted_at=timezone.now())
    if sandbox.deleted_at:
        _fail_operations(sandbox, "It was on a host that is lost.")
        moving.hand_over(sandbox, config().host_name)
        operations.submit(sandbox, Kind.DELETE, None)
        return
    hosts = placement.ranked(sandbox.runtime)
    is_at_risk = sandbox.has_disk and not sandbox.manifest and sandbox.purpose == Purpose.USER
    if not lost.is_given_up and (is_at_risk or not hosts):
        lack = "It has no backup yet" if hosts else f"No other host runs {sandbox.runtime}"
        detail = f"Its host is not answering. {lack}, so it must wait for that one."
        _fail_operations(sandbox, detail)
        if sandbox.state in AWAKE:
            asleep = State.ARCHIVED if sandbox.disk_is_archived else State.STOPPED
            transition(sandbox, asleep, actor=None, problem=Problem(_LOST.code, detail))
        return
    _keep_what_the_store_has(sandbox)
    moving.hand_over(sandbox, hosts[0].name if hosts else config().host_name)


@transaction.atomic
def inherit(name: str) -> None:
    """For a new data folder that takes the name of a host that was given up."""
    for sandbox in Sandbox.objects.select_for_update().filter(host=name).order_by("pk"):
        if sandbox.state in (State.RUNNING, State.PAUSED):
            transition(sandbox, State.STOPPED, actor=None, problem=_LOST)
        _keep_what_the_store_has(sandbox)
    Host.objects.filter(name=name).update(is_draining=False, is_given_up=False, lost_at=None)


def _keep_what_the_store_has(sandbox: Sandbox) -> None:
    if not sandbox.disk_is_archived:
        _fall_back_on_backup(sandbox)
    unsaved = Checkpoint.objects.filter(sandbox=sandbox, is_ready=True)
    unsaved.filter(manifest="").delete()
    unsaved.filter(memory_manifest="").update(has_memory=False)
    events.about(sandbox, "checkpoints.changed")


def _fall_back_on_backup(sandbox: Sandbox) -> None:
    sandbox.change(disk_is_archived=bool(sandbox.manifest), has_memory=False, progress=None)
    if sandbox.manifest:
        as_of = sandbox.backed_up_at and sandbox.backed_up_at.isoformat()
        sandbox.change(is_recovered=True, stored_bytes=0)
        audit.record("sandbox.recovered", actor=None, sandbox=sandbox, as_of=as_of)
        events.about(sandbox, "sandbox.restored")  # To an open page, it is the same thing.
        if sandbox.state != State.STARTING:
            transition(sandbox, State.ARCHIVED, actor=None, problem=_ONLY_BACKUP)
    elif sandbox.has_disk and sandbox.state != State.STARTING:
        sandbox.change(problem_code=_NO_BACKUP.code, problem_detail=_NO_BACKUP.detail)


def _fail_operations(sandbox: Sandbox, detail: str) -> None:
    for operation in operations.pending(sandbox.id).exclude(kind=Kind.DELETE):
        if operation.kind == Kind.CHECKPOINT:
            Checkpoint.objects.filter(pk=str(operation.checkpoint_id), is_ready=False).delete()
        operations.finish(operation, Unavailable(_LOST.code, detail))
