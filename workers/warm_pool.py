"""Keeping sandboxes started ahead of time, for the templates that are in use."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from forkyard.config import config
from sandboxes import actions, limits, operations, placement
from sandboxes.models import Host, Operation, Purpose, Sandbox, State, Template
from sandboxes.prepared import Polled, keys_of

# Besides `base`. The warm pool must not grow with the number of templates.
_MOST_TEMPLATES = 4
_WARM_FOR = timedelta(hours=1)
_RETRY_AFTER = timedelta(minutes=5)
_BASE = Q(owner=None, name="base")


def _machine() -> dict[str, Any]:
    return {"runtime": config().default_runtime, **vars(limits.default())}


def _warm() -> QuerySet[Sandbox]:
    return Sandbox.objects.filter(host=config().host_name, purpose=Purpose.WARM, deleted_at=None)


def _fit() -> QuerySet[Sandbox]:
    # One that failed holds its place for a while, so that a broken host is not asked every second.
    resting = Q(state=State.FAILED, updated_at__gt=Now() - _RETRY_AFTER)
    return _warm().filter(Q(state__in=[State.STARTING, State.RUNNING]) | resting, **_machine())


def _versions(wanted: Q) -> QuerySet[Template, tuple[str]]:
    built = Template.objects.filter(wanted, deleted_at=None).exclude(current=None)
    return built.order_by("-used_at").values_list("current")[:_MOST_TEMPLATES]


_of_base = Polled(lambda: _versions(_BASE))
_used_lately = Polled(lambda: _versions(~_BASE & Q(used_at__gt=Now() - _WARM_FOR)))
_fit_ones = Polled(lambda: _fit().order_by("pk").values_list("pk", "template_version"))
_all = keys_of(_warm)


def fill() -> None:
    # Most rounds have nothing to do, and take no lock.
    if not any(_plan()):
        return
    with transaction.atomic():
        host = Host.objects.select_for_update(no_key=True).get(name=config().host_name)
        missing, surplus = _plan()
        for version in missing:
            sandbox = Sandbox.objects.create(
                purpose=Purpose.WARM,
                host=host,
                template_version_id=version,
                network={"egress": "none"},
                **_machine(),
            )
            operations.submit(sandbox, Operation.Kind.START, None)
        for sandbox in _warm().filter(pk__in=surplus).select_for_update(skip_locked=True):
            actions.delete(None, sandbox)


def _plan() -> tuple[list[str], set[str]]:
    """The template version of each that is missing, and the ids of those to delete."""
    (host,) = placement.named(config().host_name)
    wanted, surplus = config().warm_sandboxes, set(_all())
    if not wanted or host.is_draining or not host.offers(config().default_runtime):
        return [], surplus
    missing, fit = [], _fit_ones()
    for (version,) in (*_of_base(), *_used_lately()):
        kept = [key for key, its_version in fit if its_version == version][:wanted]
        surplus.difference_update(kept)
        if host.pool_has_room and host.has_free_memory:
            missing += [version] * (wanted - len(kept))
    return missing, surplus
