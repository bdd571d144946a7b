"""A host has a number of places. When they are taken, starts wait in line."""

from collections.abc import Iterable
from functools import partial

from django.db import transaction
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from forkyard.config import config
from sandboxes import events, queues
from sandboxes.models import AWAKE, Host, Purpose, Sandbox
from sandboxes.prepared import Prepared

_first_in_line = Prepared(lambda name: _line(name)[:1], "host")
_locked_host = Prepared(
    lambda name: Host.objects.select_for_update(no_key=True).filter(name=name), "host"
)


def has_place(sandbox: Sandbox) -> bool:
    """Whether it may start now. Call this in the transaction that makes it `starting`."""
    return sandbox.purpose != Purpose.USER or places_for_newcomers(sandbox.host_id) > 0


def places_for_newcomers(host_name: str) -> int:
    free = _free_places(host_name)
    return 0 if _first_in_line(host_name) else free


def position(sandbox: Sandbox) -> int | None:
    """1 for the next to start, or None if it is not waiting."""
    if sandbox.queued_at is None:
        return None
    ahead = Q(queued_at__lt=sandbox.queued_at) | Q(queued_at=sandbox.queued_at, pk__lt=sandbox.pk)
    return _line(sandbox.host_id).filter(ahead).count() + 1


def positions(sandboxes: Iterable[Sandbox]) -> dict[str, int]:
    """By id, of all that wait on these sandboxes' hosts. It takes one query a host."""
    hosts = {sandbox.host_id for sandbox in sandboxes if sandbox.queued_at}
    lines = (_line(host).values_list("pk", flat=True) for host in hosts)
    return {pk: place for line in lines for place, pk in enumerate(line, 1)}


def admit_waiting(host_name: str) -> None:
    if not _first_in_line(host_name):
        return
    with transaction.atomic():
        free = _free_places(host_name)
        line = list(_line(host_name))
        # Others lock a sandbox and then its host, so waiting for one here could deadlock.
        first = _line(host_name).filter(pk__in=[sandbox.pk for sandbox in line[:free]])
        for sandbox in first.select_for_update(skip_locked=True, no_key=True):
            sandbox.change(queued_at=None)
            transaction.on_commit(partial(queues.ring, host_name, sandbox.id))
        if free:
            announce_positions(line)


def announce_positions(line: list[Sandbox]) -> None:
    for sandbox in line:
        events.sandbox_changed(sandbox)


def leave_line(sandbox: Sandbox) -> None:
    sandbox.change(queued_at=None)
    announce_positions(list(_line(sandbox.host_id)))


def _line(host_name: str) -> QuerySet[Sandbox]:
    waiting = Sandbox.objects.filter(host=host_name, queued_at__isnull=False)
    return waiting.order_by("queued_at", "pk")


def _free_places(host_name: str) -> int:
    """The host's row stays locked until the transaction ends, so no place is given out twice."""
    if not (host := _locked_host(host_name)[0]).has_free_memory:
        return 0
    return max(
        (host.max_running or config().max_running)
        - int(vars(_counted_host(host_name)[0])["taken"]),
        0,
    )


def _with_places_taken(host_name: str) -> QuerySet[Host]:
    awake = Sandbox.objects.filter(host=OuterRef("pk"), state__in=AWAKE, purpose=Purpose.USER)
    taken = (
        awake.filter(queued_at=None, moves_to="").values("host").annotate(n=Count("pk")).values("n")
    )
    return Host.objects.filter(name=host_name).annotate(taken=Coalesce(Subquery(taken), 0))


_counted_host = Prepared(_with_places_taken, "host")
