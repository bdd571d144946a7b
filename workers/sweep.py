"""Beat's round of a host: sleep, lifetimes, automatic checkpoints and the warm pool."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import groupby
from operator import attrgetter

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from forkyard.config import config
from sandboxes import actions, limits, operations, sleep, thinning
from sandboxes.errors import Problem
from sandboxes.models import Checkpoint, Host, Operation, Purpose, Sandbox, State, Template
from workers.lifecycle.archiving import ARCHIVE_FAILED
from workers.runtimes import RUNTIMES

logger = logging.getLogger(__name__)

Kind = Operation.Kind
# Activity reaches the database up to this late.
_SLACK = timedelta(seconds=2)
_READER_IDLE = timedelta(minutes=1)
_RETRY_AFTER = timedelta(minutes=5)
# The other bulk slots stay free for sandboxes that somebody is waking.
_MOST_IDLE_ARCHIVES = 2
# Besides `base`. The warm pool must not grow with the number of templates.
_MOST_WARM_TEMPLATES = 4
_WARM_FOR = timedelta(hours=1)
_KIND_FOR = {State.PAUSED: Kind.PAUSE, State.STOPPED: Kind.STOP, State.ARCHIVED: Kind.ARCHIVE}


def sweep() -> None:
    now = timezone.now()
    _delete_the_expired(now)
    _put_the_idle_to_sleep(now - _SLACK)
    _checkpoint_the_changed(now)
    _fill_warm_pool(now)


def _here() -> QuerySet[Sandbox]:
    return Sandbox.objects.filter(host=config().host_name, deleted_at=None)


def _settled() -> QuerySet[Sandbox]:
    """Users' sandboxes with no operation under way."""
    busy = Operation.objects.filter(finished_at=None).values("sandbox")
    return _here().filter(purpose=Purpose.USER).exclude(pk__in=busy)


def _delete_the_expired(now: datetime) -> None:
    unused = Q(last_active_at__lt=now - _READER_IDLE) | Q(from_checkpoint=None)
    spent_reader = Q(purpose=Purpose.READER) & unused & ~Q(state=State.STARTING)
    left = Q(last_active_at__lt=now - timedelta(seconds=config().embed_idle_s))
    has_started = ~Q(state=State.STARTING)
    spent_fork = Q(purpose=Purpose.EMBED) & has_started & (left | ~Q(state=State.RUNNING))
    expired = _here().filter(Q(expires_at__lte=now) | spent_reader | spent_fork)
    for sandbox_id in expired.values_list("id", flat=True):
        with transaction.atomic():
            # Its lifetime may have been extended since.
            if sandbox := expired.select_for_update().filter(pk=sandbox_id).first():
                actions.delete(None, sandbox)


def _put_the_idle_to_sleep(now: datetime) -> None:
    # The database narrows the field. `sleep.due` decides.
    maybe = ~Q(idle={})
    states = [State.RUNNING]
    for step, seconds in zip(sleep.STEPS, sleep.server_policy().values(), strict=True):
        if seconds is not None:
            maybe |= Q(state__in=states, last_active_at__lte=now - timedelta(seconds=seconds))
        states = [*states, step, *[State.FAILED] * (step == State.STOPPED)]
    archives = Operation.objects.filter(
        kind=Kind.ARCHIVE, finished_at=None, sandbox__in=_here()
    ).count()

    for sandbox in (
        _settled().filter(maybe).exclude(state=State.ARCHIVED).order_by("last_active_at")
    ):
        due = sleep.due(sandbox, now)
        if due == State.ARCHIVED:
            has_failed = sandbox.problem_code == ARCHIVE_FAILED or sandbox.state == State.FAILED
            resting = has_failed and sandbox.updated_at > now - _RETRY_AFTER
            if archives < _MOST_IDLE_ARCHIVES and sandbox.has_disk and not resting:
                archives += 1
            else:
                due = State.STOPPED if sandbox.state in (State.RUNNING, State.PAUSED) else None
        if due:
            _submit_if_still_idle(sandbox, _KIND_FOR[due])


@transaction.atomic
def _submit_if_still_idle(sandbox: Sandbox, kind: Kind) -> None:
    unchanged = _settled().filter(pk=sandbox.pk, last_active_at=sandbox.last_active_at)
    if unchanged.select_for_update().first():
        operations.submit(sandbox, kind, None, if_idle_since=sandbox.last_active_at)


def _checkpoint_the_changed(now: datetime) -> None:
    if (every_s := config().checkpoint_every_s) is None:
        return
    due = _settled().filter(
        state__in=[State.RUNNING, State.PAUSED],
        checkpointed_at__lte=now - timedelta(seconds=every_s),
    )
    for sandbox in due.select_related("owner"):
        writes = RUNTIMES[sandbox.runtime].writes(sandbox.id)
        if writes.written_bytes != sandbox.checkpointed_writes:
            try:
                assert sandbox.owner is not None
                limits.require_quota(sandbox.owner, disk=True)
                actions.checkpoint(None, sandbox)
            except Problem as refusal:
                logger.info("No automatic checkpoint of %s: %s", sandbox.id, refusal)
            # So that one that is refused or fails is not tried again at every sweep.
            Sandbox.objects.filter(pk=sandbox.pk).update(checkpointed_at=now)


def thin_checkpoints() -> None:
    unnamed = Checkpoint.objects.filter(sandbox__in=_here(), is_ready=True, deleted_at=None)
    # Attempts are compared with the checkpoint that they came from.
    on_trial = _here().exclude(attempts_id="").exclude(from_checkpoint=None)
    unnamed = unnamed.exclude(pk__in=on_trial.values("from_checkpoint"))
    unnamed = unnamed.exclude(kind=Checkpoint.Kind.NAMED).select_related("sandbox")
    for sandbox, checkpoints in groupby(unnamed.order_by("sandbox"), attrgetter("sandbox")):
        for checkpoint in thinning.surplus(checkpoints, timezone.now()):
            # Its owner may have named or deleted it since.
            with suppress(Problem):
                actions.delete_checkpoint(None, sandbox, checkpoint.id)


@transaction.atomic
def _fill_warm_pool(now: datetime) -> None:
    host = Host.objects.select_for_update(no_key=True).get(name=config().host_name)
    machine = {"runtime": config().default_runtime, **vars(limits.default())}
    built = Template.objects.filter(deleted_at=None).exclude(current=None)
    base = Q(owner=None, name="base")
    lately = built.exclude(base).filter(used_at__gt=now - _WARM_FOR).order_by("-used_at")
    versions = [
        *built.filter(base).values_list("current", flat=True),
        *lately.values_list("current", flat=True)[:_MOST_WARM_TEMPLATES],
    ]
    if host.is_draining or not host.offers(config().default_runtime):
        versions = []
    warm = _here().filter(purpose=Purpose.WARM).select_for_update(skip_locked=True)
    # One that failed holds its place for a while, so that a broken host is not asked every second.
    alive = Q(state__in=[State.STARTING, State.RUNNING])
    resting = Q(state=State.FAILED, updated_at__gt=now - _RETRY_AFTER)
    wanted = warm.filter(alive | resting, template_version__in=versions, **machine)
    kept = []
    for version in versions:
        ready = list(wanted.filter(template_version=version)[: config().warm_sandboxes])
        kept += [sandbox.pk for sandbox in ready]
        if host.pool_has_room and host.has_free_memory:
            for _ in range(config().warm_sandboxes - len(ready)):
                sandbox = Sandbox.objects.create(
                    purpose=Purpose.WARM,
                    host=host,
                    template_version_id=version,
                    network={"egress": "none"},
                    **machine,
                )
                kept.append(operations.submit(sandbox, Kind.START, None).sandbox_id)
    for sandbox in warm.exclude(pk__in=kept):
        actions.delete(None, sandbox)
