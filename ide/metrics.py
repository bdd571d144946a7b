"""`/metrics`: this web process's own counts, and the whole server's from the database."""

import hmac
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Any

from django.db.models import Avg, Count, F, Max, Min, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric

from forkyard.config import MIB, config
from ide.api.problems import problem_response
from sandboxes import placement
from sandboxes.errors import NotFound, Problem
from sandboxes.models import Operation, Purpose, Sandbox

_LATELY = timedelta(minutes=5)


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not (token := config().metrics_token):
        return problem_response(NotFound("metrics_off", "FORKYARD_METRICS_TOKEN is not set."))
    given = request.headers.get("Authorization", "").encode()
    if not hmac.compare_digest(given, f"Bearer {token}".encode()):
        detail = "Send `Authorization: Bearer` with the value of FORKYARD_METRICS_TOKEN."
        return problem_response(Problem("unauthenticated", detail, 401))
    return HttpResponse(generate_latest() + generate_latest(_Server()), CONTENT_TYPE_PLAIN_0_0_4)


class _Server:
    def collect(self) -> Iterable[Metric]:
        return [*_of_hosts(), *_of_sandboxes(), *_of_operations()]


def _of_hosts() -> Iterator[Metric]:
    hosts = list(placement.overview())
    states = [(host.name, placement.state_of(host), 1) for host in hosts]
    yield _gauge("host_state", "up, draining, drained, silent or lost", ["host", "state"], states)
    for name, field, scale, meaning in (
        ("memory_bytes", "memory_mb", MIB, "The host's memory"),
        ("free_memory_bytes", "free_memory_mb", MIB, "What is left of it"),
        ("free_pool_bytes", "free_disk_mb", MIB, "Room for disks, beyond the reserve"),
        ("places", "max_running", 1, "How many sandboxes may be awake"),
    ):
        rows = [(host.name, getattr(host, field) * scale) for host in hosts]
        yield _gauge(f"host_{name}", meaning, ["host"], rows)
    if config().backup_every_s:
        now = timezone.now()
        ages = [(host.name, now - host.backed_up_at) for host in hosts if host.backed_up_at]
        yield _gauge("host_backup_age_seconds", "Since it ended a round of backups", ["host"], ages)


def _of_sandboxes() -> Iterator[Metric]:
    live, labels = Sandbox.objects.filter(deleted_at=None), ["host", "runtime", "purpose", "state"]
    yield _gauge("sandboxes", "How many", labels, live.values_list(*labels).annotate(Count("pk")))
    by_host = live.filter(purpose=Purpose.USER).values_list("host")
    yield _gauge("sandboxes_waiting", "In line", ["host"], by_host.annotate(Count("queued_at")))
    stored = by_host.annotate(Sum("stored_bytes"))
    yield _gauge("sandbox_disk_bytes", "What users' disks hold of the pool", ["host"], stored)
    if every_s := config().backup_every_s:
        older = by_host.filter(created_at__lt=timezone.now() - timedelta(seconds=every_s))
        late = older.filter(has_disk=True, manifest="")
        meaning = "Older than the backup interval, and never backed up"
        yield _gauge("sandboxes_without_backup", meaning, ["host"], late.annotate(Count("pk")))


def _of_operations() -> Iterator[Metric]:
    now = timezone.now()
    pending = Operation.objects.filter(finished_at=None).order_by().values_list("kind")
    rows = list(pending.annotate(Count("pk"), Min("created_at")))
    yield _gauge("operations_pending", "Work that hosts owe", ["kind"], [row[:2] for row in rows])
    ages = [(kind, (now - oldest).total_seconds()) for kind, _, oldest in rows]
    yield _gauge("operation_oldest_seconds", "Of that work", ["kind"], ages)

    took = F("finished_at") - F("created_at")
    recent = Operation.objects.filter(finished_at__gt=now - _LATELY).order_by().values_list("kind")
    done = list(
        recent.annotate(n=Count("pk"), bad=Count("failure"), mean=Avg(took), most=Max(took))
    )
    for column, name in enumerate(("finished", "failed", "mean_seconds", "longest_seconds"), 1):
        values = [(row[0], row[column]) for row in done]
        yield _gauge(f"recent_operations_{name}", "In the last five minutes", ["kind"], values)


def _gauge(name: str, meaning: str, labels: list[str], rows: Iterable[Sequence[Any]]) -> Metric:
    family = GaugeMetricFamily(f"forkyard_{name}", meaning, labels=labels)
    for *keys, value in rows:
        family.add_metric(keys, value.total_seconds() if isinstance(value, timedelta) else value)
    return family
