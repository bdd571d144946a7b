"""Sending sandboxes away: those that wait for a place here, and all when the host is draining."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from forkyard.config import config
from sandboxes import admission, operations, placement, queues
from sandboxes.models import Host, Operation, Purpose, Sandbox, State
from workers.lifecycle import moving
from workers.lifecycle.archiving import ARCHIVE_FAILED

Kind = Operation.Kind
# Each takes a bulk slot, and a running one is down from its stop until it has moved.
_MOST_AT_ONCE = 3
_MOST_ARCHIVED_A_ROUND = 200
_RETRY_AFTER = timedelta(minutes=1)


def balance() -> None:
    if not placement.is_cluster():
        return
    _offer_places_elsewhere()
    if Host.objects.filter(name=config().host_name, is_draining=True).exists():
        _drain()


def _here() -> QuerySet[Sandbox]:
    here = Sandbox.objects.filter(host=config().host_name, purpose=Purpose.USER, deleted_at=None)
    failed = {"problem_code": ARCHIVE_FAILED, "updated_at__gt": timezone.now() - _RETRY_AFTER}
    return here.exclude(**failed)


def _offer_places_elsewhere() -> None:
    # A fork's start still waits for its disk, and then takes it along.
    waiting = _here().exclude(queued_at=None).order_by("queued_at")
    free = _MOST_AT_ONCE - _here().exclude(moves_to="").count()
    for sandbox in waiting[: max(free, 0)]:
        hosts = [host for host in _others(sandbox) if placement.has_place(host)]
        with transaction.atomic():
            if hosts and (fresh := waiting.select_for_update().filter(pk=sandbox.pk).first()):
                fresh.change(moves_to=hosts[0].name)
                admission.leave_line(fresh)
                transaction.on_commit(lambda pk=fresh.pk: queues.ring(config().host_name, pk))


def _drain() -> None:
    under_way = Operation.objects.filter(finished_at=None).values("sandbox")
    free = _MOST_AT_ONCE - _here().filter(pk__in=under_way).count()
    settled = _here().exclude(pk__in=under_way)
    has_nothing_here = settled.filter(state=State.ARCHIVED) | settled.filter(has_disk=False)
    for sandbox_id in has_nothing_here.values_list("id", flat=True)[:_MOST_ARCHIVED_A_ROUND]:
        with transaction.atomic():
            sandbox = has_nothing_here.select_for_update().filter(pk=sandbox_id).first()
            if sandbox and (hosts := _others(sandbox)):
                moving.hand_over(sandbox, hosts[0].name)
    with_disks = settled.filter(has_disk=True).exclude(state=State.ARCHIVED)
    runtimes = [
        name for name in set(with_disks.values_list("runtime", flat=True)) if placement.ranked(name)
    ]
    movable = with_disks.filter(runtime__in=runtimes).order_by("last_active_at")
    for sandbox_id in movable.values_list("id", flat=True)[: max(free, 0)]:
        with transaction.atomic():
            if sandbox := movable.select_for_update().filter(pk=sandbox_id).first():
                is_running = sandbox.state == State.RUNNING
                # On a draining host, a start is a move.
                for kind in (Kind.STOP, Kind.START) if is_running else (Kind.ARCHIVE,):
                    operations.submit(sandbox, kind, None)


def _others(sandbox: Sandbox) -> list[Host]:
    hosts = placement.ranked(sandbox.runtime)
    return [host for host in hosts if host.name != config().host_name and host.pool_has_room]
