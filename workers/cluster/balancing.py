"""Sending sandboxes away: those that wait for a place here, and all when the host is draining."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from forkyard.config import config
from sandboxes import admission, operations, placement, queues
from sandboxes.models import AWAKE, Host, Operation, Purpose, Sandbox, State
from workers.lifecycle import moving

Kind = Operation.Kind
# Each takes a bulk slot, and a running one is down from its stop until it has moved.
_MOST_AT_ONCE = 3
_MOST_ARCHIVED_A_ROUND = 200
_RETRY_AFTER = timedelta(minutes=1)
_STOP_MORE_AFTER = timedelta(minutes=10)


def balance() -> None:
    is_draining = Host.objects.filter(name=config().host_name, is_draining=True).exists()
    _offer_places_elsewhere(is_draining)
    if is_draining:
        _drain()


def _here() -> QuerySet[Sandbox]:
    return Sandbox.objects.filter(host=config().host_name, purpose=Purpose.USER, deleted_at=None)


def _could_not_move(within: timedelta) -> Q:
    return Q(problem_code=moving.MOVE_FAILED, updated_at__gt=timezone.now() - within)


def _offer_places_elsewhere(is_draining: bool) -> None:
    # A fork's start still waits for its disk, and then takes it along.
    waiting = _here().exclude(queued_at=None).exclude(_could_not_move(_RETRY_AFTER))
    runtimes = set(waiting.values_list("runtime", flat=True))
    if not runtimes:
        return

    def hosts_for(runtime: str) -> list[Host]:
        return [host for host in moving.others(runtime) if is_draining or placement.has_place(host)]

    waiting = waiting.filter(runtime__in=list(filter(hosts_for, runtimes))).order_by("queued_at")
    free = _MOST_AT_ONCE - _here().exclude(moves_to="").count()
    for sandbox in waiting[: max(free, 0)]:
        hosts = hosts_for(sandbox.runtime)
        with transaction.atomic():
            if hosts and (fresh := waiting.select_for_update().filter(pk=sandbox.pk).first()):
                fresh.change(moves_to=hosts[0].name)
                admission.leave_line(fresh)
                transaction.on_commit(partial(queues.ring, config().host_name, fresh.pk))


def _drain() -> None:
    under_way = Operation.objects.filter(finished_at=None).values("sandbox")
    runtimes = set(_here().values_list("runtime", flat=True))
    settled = (
        _here().exclude(pk__in=under_way).filter(runtime__in=list(filter(moving.others, runtimes)))
    )
    has_nothing_here = Q(state=State.ARCHIVED) | Q(has_disk=False)
    _for_each(settled.filter(has_nothing_here), _MOST_ARCHIVED_A_ROUND, _hand_over)

    lately = {"finished_at__gt": timezone.now() - _RETRY_AFTER, "failure__isnull": False}
    failed = Operation.objects.filter(kind=Kind.ARCHIVE, **lately).values("sandbox")
    with_disks = settled.exclude(has_nothing_here).exclude(pk__in=failed)
    # While moves fail, stopping more sandboxes would only end their processes.
    if _here().filter(_could_not_move(_STOP_MORE_AFTER)).exists():
        with_disks = with_disks.exclude(state__in=AWAKE)
    free = _MOST_AT_ONCE - _here().filter(pk__in=under_way, queued_at=None).count()
    _for_each(with_disks.order_by("last_active_at"), max(free, 0), _begin_move)


def _for_each(sandboxes: QuerySet[Sandbox], most: int, act: Callable[[Sandbox], None]) -> None:
    for sandbox_id in sandboxes.values_list("id", flat=True)[:most]:
        with transaction.atomic():
            sandbox = sandboxes.select_for_update().filter(pk=sandbox_id).first()
            # The query does not see an operation that came while it waited for the row.
            if sandbox and not operations.pending(sandbox_id).exists():
                act(sandbox)


def _hand_over(sandbox: Sandbox) -> None:
    if hosts := moving.others(sandbox.runtime):
        moving.hand_over(sandbox, hosts[0].name)


def _begin_move(sandbox: Sandbox) -> None:
    # On a draining host, a start is a move.
    for kind in (Kind.STOP, Kind.START) if sandbox.state == State.RUNNING else (Kind.ARCHIVE,):
        operations.submit(sandbox, kind, None)
