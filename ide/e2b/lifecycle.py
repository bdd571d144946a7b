"""E2B's life of a sandbox: it runs until its timeout, and is then killed or paused.

A kill is Forkyard's own lifetime. A pause at a fixed time is `pause_when_due`.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from ide.e2b.models import Profile
from sandboxes import actions, sleep, waiting
from sandboxes.actions.checks import locked
from sandboxes.db import carrying_on, in_db
from sandboxes.errors import NotFound, Problem
from sandboxes.models import Operation, Sandbox, State
from sandboxes.prepared import Prepared, any_of
from sandboxes.templates import catalog

DEFAULT_TIMEOUT_S = 300
# A timeout counts from the start. Until then this stands in, in case the web process dies.
STARTING_S = 2 * waiting.PATIENCE_S + 1
_CHECK_EVERY_S = 1
_NEVER_IDLE = dict.fromkeys(sleep.STEPS.values())
_KEPT_BY_FORKS = (
    *("template", "on_timeout", "auto_resume", "retention_s", "network", "allows_internet"),
)

_profile = Prepared(lambda pk: Profile.objects.filter(sandbox=pk), "id")


def profile_of(sandbox: Sandbox) -> Profile:
    """Unsaved, if E2B has not touched the sandbox yet."""
    for profile in _profile(sandbox.id):
        return profile
    network = {"allowPublicTraffic": False}
    return Profile(sandbox_id=sandbox.id, is_adopted=True, network=network)


def template_of(sandbox: Sandbox, profile: Profile) -> str:
    template = sandbox.template_version.template
    return profile.template or catalog.reference(template, sandbox.owner_id)


def is_running(sandbox: Sandbox) -> bool:
    return sandbox.state in (State.RUNNING, State.STARTING)


def has_expired(sandbox: Sandbox) -> bool:
    """The sweep deletes it a moment later."""
    return sandbox.expires_at is not None and sandbox.expires_at <= timezone.now()


def ends_at(sandbox: Sandbox, profile: Profile) -> datetime | None:
    return None if profile.is_paused else profile.pauses_at or sandbox.expires_at


def _from_now(seconds: int | None) -> datetime | None:
    return None if seconds is None else timezone.now() + timedelta(seconds=seconds)


def run_for(user: User, sandbox: Sandbox, profile: Profile, timeout_s: int) -> None:
    """Call this in a transaction."""
    end, is_killed = _from_now(timeout_s), profile.on_timeout == Profile.Ending.KILL
    profile.timeout_s, profile.is_paused = timeout_s, False
    profile.pauses_at = None if is_killed else end
    profile.save()
    idle = {} if profile.is_adopted else {"idle": _NEVER_IDLE}
    actions.update(user, sandbox, expires_at=end if is_killed else None, **idle)


@transaction.atomic
def set_timeout(user: User, sandbox: Sandbox, timeout_s: int) -> None:
    sandbox = locked(user, sandbox)
    profile = profile_of(sandbox)
    if profile.is_paused and not is_running(sandbox):
        raise NotFound("sandbox_paused", "The sandbox is paused. Connect to it to resume it.")
    run_for(user, sandbox, profile, timeout_s)


@transaction.atomic
def _extend(user: User, sandbox: Sandbox, timeout_s: int) -> None:
    sandbox = locked(user, sandbox)
    profile = profile_of(sandbox)
    end = ends_at(sandbox, profile)
    if profile.is_adopted:
        Profile.objects.filter(pk=sandbox.pk).update(is_paused=False)
    elif profile.is_paused or (end and end < timezone.now() + timedelta(seconds=timeout_s)):
        run_for(user, sandbox, profile, timeout_s)


async def resume(user: User, sandbox: Sandbox, timeout_s: int) -> Sandbox:
    """The timeout is set last, so that a sandbox that fails to wake is not then deleted."""
    sandbox = await waiting.wake(user, sandbox)
    await in_db(_extend, user, sandbox, timeout_s)
    return sandbox


async def begin(user: User, sandbox: Sandbox, starts: Sequence[Operation], timeout_s: int) -> None:
    """See a new sandbox's start through. Its caller never learns the id of one that fails."""
    try:
        await waiting.finished(starts)
    except Problem:
        with suppress(NotFound):
            await in_db(actions.delete, user, sandbox)
        raise
    await in_db(_start_clock, user, sandbox, timeout_s)


@transaction.atomic
def _start_clock(user: User, sandbox: Sandbox, timeout_s: int) -> None:
    profile = profile_of(sandbox := locked(user, sandbox))
    # A caller that was answered early may have set a timeout since, or paused it.
    if profile.timeout_s == STARTING_S and not profile.is_paused:
        run_for(user, sandbox, profile, timeout_s)


@transaction.atomic
def fork(user: User, source: Sandbox, count: int, key_id: str) -> list[Operation]:
    starts, original = actions.fork(user, source, count=count), profile_of(source)
    kept = {field: getattr(original, field) for field in _KEPT_BY_FORKS}
    for start in starts:
        profile = Profile(sandbox_id=start.sandbox_id, key_ids=[key_id], **kept)
        run_for(user, start.sandbox, profile, STARTING_S)
    return starts


@transaction.atomic
def pause(user: User, sandbox: Sandbox, *, keeps_memory: bool) -> Operation | None:
    """None if it was asleep already. Either way its timeout no longer holds."""
    sandbox = locked(user, sandbox)
    profile = profile_of(sandbox)
    if is_running(sandbox) or not profile.is_paused:
        profile.is_paused, profile.pauses_at = True, None
        profile.save()
        if not profile.is_adopted:
            # Its memory is not the host's to give for ever, so it sinks as any idle sandbox does.
            fields = {"idle": sleep.server_policy(), "expires_at": _from_now(profile.retention_s)}
            actions.update(user, sandbox, **fields)
    if not is_running(sandbox):
        return None
    if keeps_memory:
        return actions.pause(user, sandbox)
    return actions.stop(user, sandbox, memory=False)


@transaction.atomic
def set_retention(user: User, sandbox: Sandbox, retention_s: int | None) -> None:
    sandbox = locked(user, sandbox)
    profile = profile_of(sandbox)
    profile.retention_s = retention_s
    profile.save()
    if profile.is_paused and not is_running(sandbox):
        actions.update(user, sandbox, expires_at=_from_now(retention_s))


@transaction.atomic
def set_egress(
    user: User, sandbox: Sandbox, rules: dict[str, Any], stored: dict[str, Any], allows: bool | None
) -> None:
    profile = profile_of(locked(user, sandbox))
    inbound = {k: v for k, v in profile.network.items() if k not in ("allowOut", "denyOut")}
    profile.network, profile.allows_internet = inbound | stored, allows
    profile.save()
    actions.update(user, sandbox, network=rules)


def _due() -> QuerySet[Profile]:
    return Profile.objects.filter(pauses_at__lte=Now(), sandbox__deleted_at=None)


_any_due = any_of(_due)


def _pause_those_due() -> None:
    for profile in _due().select_related("sandbox__owner") if _any_due() else ():
        owner = profile.sandbox.owner
        assert owner is not None
        with suppress(Problem), transaction.atomic():
            locked(owner, profile.sandbox)
            # Its timeout may have been extended since, or another web process been quicker.
            if _due().filter(pk=profile.pk).exists():
                keeps_memory = profile.on_timeout == Profile.Ending.PAUSE
                pause(owner, profile.sandbox, keeps_memory=keeps_memory)


async def pause_when_due() -> None:
    """Runs for as long as the web process does."""
    while True:
        await asyncio.sleep(_CHECK_EVERY_S)
        with carrying_on("pause the sandboxes that have timed out"):
            await in_db(_pause_those_due)
