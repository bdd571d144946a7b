"""Which host gets a sandbox."""

from datetime import timedelta

from django.db.models import Count, Exists, Func, IntegerField, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Now

from forkyard.config import config
from sandboxes.errors import Unavailable, pool_full
from sandboxes.models import AWAKE, Host, Purpose, Sandbox, State
from sandboxes.prepared import Prepared

# What a sandbox is taken to need until a heartbeat has counted it.
_NEWCOMER_MB = 128
_NEW_FOR = timedelta(seconds=5)

_first_two = Prepared(lambda: Host.objects.order_by("name")[:2])
named = Prepared(lambda name: Host.objects.filter(name=name), "host")


def is_cluster() -> bool:
    return len(_first_two()) > 1


def live() -> QuerySet[Host]:
    """Those heard from lately. One that is silent for twice as long is lost."""
    lately = Now() - timedelta(seconds=config().host_timeout_s / 2)
    return Host.objects.filter(heartbeat_at__gt=lately, lost_at=None)


def usable() -> list[Host]:
    """Those that take new work. A lone host need not be live: its work waits for it."""
    hosts = _first_two()
    return [host for host in (hosts if len(hosts) < 2 else live()) if not host.is_draining]


def choose(runtime: str) -> str:
    """The host with the most free memory, of those that have a place if any has."""
    hosts = _first_two()
    if len(hosts) > 1 or not hosts or hosts[0].is_draining:
        hosts = ranked(runtime)
    if not hosts:
        detail = f"No host that runs {runtime} sandboxes is up and taking work. Tell an admin."
        raise Unavailable("no_host", detail)
    if not hosts[0].pool_has_room:
        raise pool_full()
    return hosts[0].name


def lock_all() -> None:
    """Before choosing several times in a transaction, which would lock hosts in any order."""
    list(Host.objects.select_for_update(no_key=True).order_by("name"))


def ranked(runtime: str) -> list[Host]:
    """The live hosts that could take such a sandbox, best first."""
    here = Sandbox.objects.filter(host=OuterRef("pk"), state__in=AWAKE)
    is_new = Q(state=State.STARTING) | Q(created_at__gt=Now() - _NEW_FOR)
    coming = _count(Sandbox.objects.filter(state=State.STARTING, moves_to=OuterRef("pk")))
    counts = {
        "awake": _count(here.filter(purpose=Purpose.USER)) + coming,
        "newcomers": _count(here.filter(is_new)) + coming,
    }
    hosts = live().filter(is_draining=False).annotate(**counts).order_by("name")
    return sorted((host for host in hosts if host.offers(runtime)), key=_merit, reverse=True)


def _count(sandboxes: QuerySet[Sandbox]) -> Subquery:
    return Subquery(sandboxes.values(n=Func("pk", function="COUNT", output_field=IntegerField())))


def has_place(host: Host) -> bool:
    """Of a host that `ranked` gave."""
    return host.pool_has_room and host.has_free_memory and vars(host)["awake"] < host.max_running


def _merit(host: Host) -> tuple[bool, bool, int]:
    free_mb = host.free_memory_mb - vars(host)["newcomers"] * _NEWCOMER_MB
    return host.pool_has_room, has_place(host), free_mb


def overview() -> QuerySet[Host]:
    """Each with `is_live`, and its counts of users' sandboxes: `total` and `awake`."""
    counted = Q(sandboxes__purpose=Purpose.USER)
    return Host.objects.order_by("name").annotate(
        is_live=Exists(live().filter(pk=OuterRef("pk"))),
        total=Count("sandboxes", filter=counted),
        awake=Count("sandboxes", filter=counted & Q(sandboxes__state__in=AWAKE)),
    )


def state_of(host: Host) -> str:
    """Of a host that `overview` gave."""
    if host.lost_at or not vars(host)["is_live"]:
        return "lost" if host.lost_at else "silent"
    if host.is_draining:
        return "draining" if vars(host)["total"] else "drained"
    return "up"
