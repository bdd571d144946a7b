"""Forks that are on trial. Each has a lifetime until it is kept, so none can be left behind."""

from collections.abc import Collection
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from sandboxes import limits
from sandboxes.access import sandboxes_of
from sandboxes.actions.creating import fork
from sandboxes.actions.lifecycle import delete, update
from sandboxes.errors import Conflict
from sandboxes.models import Operation, Sandbox, new_id


def begin(
    user: User, source: Sandbox, checkpoint_id: str, count: int, lifetime_s: float, memory: bool
) -> list[Operation]:
    return fork(
        user,
        source,
        count=count,
        name=f"{source.name[:64]}-try",
        checkpoint_id=checkpoint_id,
        memory=memory,
        attempts_id=new_id(),
        expires_at=timezone.now() + timedelta(seconds=lifetime_s),
    )


@transaction.atomic
def discard(user: User, sandbox_ids: Collection[str]) -> list[Operation]:
    limits.lock_user(user)
    on_trial = sandboxes_of(user).filter(pk__in=sandbox_ids).exclude(attempts_id="")
    return [delete(user, sandbox) for sandbox in on_trial]


@transaction.atomic
def hold(user: User, sandbox_ids: Collection[str], seconds: int) -> None:
    for sandbox in sandboxes_of(user).filter(pk__in=sandbox_ids).exclude(attempts_id=""):
        update(user, sandbox, expires_at=timezone.now() + timedelta(seconds=seconds))


@transaction.atomic
def keep(user: User, sandbox_ids: Collection[str]) -> list[Operation]:
    """They become ordinary forks. Returns the deletions of those that were made with them."""
    limits.lock_user(user)
    on_trial = sandboxes_of(user).exclude(attempts_id="")
    kept = list(on_trial.filter(pk__in=sandbox_ids))
    if missing := set(sandbox_ids) - {sandbox.id for sandbox in kept}:
        raise Conflict(
            "not_an_attempt",
            f"{min(missing)} is not an attempt that waits to be chosen. It may have been kept or "
            "deleted already. Nothing was changed.",
        )
    fellows = on_trial.filter(attempts_id__in={sandbox.attempts_id for sandbox in kept})
    rest = list(fellows.exclude(pk__in=sandbox_ids))
    for sandbox in kept:
        update(user, sandbox, attempts_id="", expires_at=sandbox.lasting_expiry)
    return [delete(user, sandbox) for sandbox in rest]
