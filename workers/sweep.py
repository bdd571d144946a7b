"""Beat's round of a host: sleep, lifetimes, automatic checkpoints and the warm pool."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import groupby
from operator import attrgetter

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from forkyard.config import config
from sandboxes import actions, limits, operations, sleep, thinning
from sandboxes.errors import Problem
from sandboxes.models import Checkpoint, Operation, Purpose, Sandbox, State
from sandboxes.prepared import any_of, keys_of
from workers import warm_pool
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
_KIND_FOR = {State.PAUSED: Kind.PAUSE, State.STOPPED: Kind.STOP, State.ARCHIVED: Kind.ARCHIVE}


def sweep() -> None:
    now = timezone.now()
    _delete_the_expired()
    if _any_sleepy():
        _put_the_idle_to_sleep(now - _SLACK)
    if config().checkpoint_every_s is not None and _any_unsaved():
        _checkpoint_the_changed(now)
    warm_pool.fill()


def _here() -> QuerySet[Sandbox]:
    return Sandbox.objects.filter(host=config().host_name, deleted_at=None)


def _settled() -> QuerySet[Sandbox]:
    """Users' sandboxes with no operation under way."""
    busy = Operation.objects.filter(finished_at=None).values("sandbox")
    return _here().filter(purpose=Purpose.USER).exclude(pk__in=busy)


def _expired() -> QuerySet[Sandbox]:
    unused = Q(last_active_at__lt=Now() - _READER_IDLE) | Q(from_checkpoint=None)
    spent_reader = Q(purpose=Purpose.READER) & unused & ~Q(state=State.STARTING)
    left = Q(last_active_at__lt=Now() - timedelta(seconds=config().embed_idle_s))
    has_started = ~Q(state=State.STARTING)
    spent_fork = Q(purpose=Purpose.EMBED) & has_started & (left | ~Q(state=State.RUNNING))
    return _here().filter(Q(expires_at__lte=Now()) | spent_reader | spent_fork)


def _sleepy() -> QuerySet[Sandbox]:
    """The database narrows the field. `sleep.due` decides."""
    maybe = ~Q(idle={})
    states = [State.RUNNING]
    for step, seconds in zip(sleep.STEPS, sleep.server_policy().values(), strict=True):
        if seconds is not None:
            maybe |= Q(state__in=states, last_active_at__lte=Now() - timedelta(seconds=seconds))
        states = [*states, step, *[State.FAILED] * (step == State.STOPPED)]
    return _settled().filter(maybe).exclude(state=State.ARCHIVED)


def _unsaved() -> QuerySet[Sandbox]:
    return _settled().filter(
        state__in=[State.RUNNING, State.PAUSED],
        checkpointed_at__lte=Now() - timedelta(seconds=config().checkpoint_every_s or 0),
    )


_expired_ids, _any_sleepy, _any_unsaved = keys_of(_expired), any_of(_sleepy), any_of(_unsaved)


def _delete_the_expired() -> None:
    for sandbox_id in _expired_ids():
        with transaction.atomic():
            # Its lifetime may have been extended since.
            if sandbox := _expired().select_for_update().filter(pk=sandbox_id).first():
                actions.delete(None, sandbox)


def _put_the_idle_to_sleep(now: datetime) -> None:
    archives = Operation.objects.filter(
        kind=Kind.ARCHIVE, finished_at=None, sandbox__in=_here()
    ).count()

    for sandbox in _sleepy().order_by("last_active_at"):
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
    for sandbox in _unsaved().select_related("owner"):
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
