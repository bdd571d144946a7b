"""Changing, waking, putting to sleep and deleting a sandbox."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from sandboxes import activity, admission, audit, events, limits, operations, placement, secrets
from sandboxes.access import for_use
from sandboxes.actions.checks import locked, payer, require_disk, require_owners_quota, require_room
from sandboxes.actions.templates import withdraw_copy
from sandboxes.errors import Conflict
from sandboxes.models import AWAKE, Activity, Operation, Purpose, Sandbox, State
from sandboxes.states import transition

Kind = Operation.Kind


@transaction.atomic
def update(user: User, sandbox: Sandbox, **fields: Any) -> None:
    """Set fields of the sandbox. `idle` and `network` are merged in, and None clears `idle`."""
    sandbox = locked(user, sandbox)
    if "idle" in fields:
        fields["idle"] = {} if fields["idle"] is None else sandbox.idle | fields["idle"]
    if "network" in fields:
        fields["network"] = sandbox.network | fields["network"]
    if "secret_names" in fields:
        fields["secret_names"] = secrets.checked_names(user, fields["secret_names"])
    changed = {field: value for field, value in fields.items() if value != getattr(sandbox, field)}
    if not changed:
        return
    sandbox.change(**changed)
    audit.record(
        "sandbox.updated", actor=user, sandbox=sandbox, fields=list(changed), name=sandbox.name
    )
    events.sandbox_changed(sandbox)


@transaction.atomic
def use(user: User, sandbox: Sandbox, kind: Activity = Activity.API) -> Operation | None:
    """Note a use. Returns a start to wait for, unless it is running and will stay so."""
    # The write comes first and takes the row's lock, so the sweep cannot slip a pause in between.
    limits.lock_user(payer(user, sandbox))
    activity.touch([sandbox.id], kind)
    running = for_use(Sandbox.objects.filter(pk=sandbox.id, state=State.RUNNING))
    if any(not fresh.may_be_leaving for fresh in running):
        return None
    return start(user, sandbox, kind)


@transaction.atomic
def start(user: User, sandbox: Sandbox, kind: Activity = Activity.API) -> Operation:
    sandbox = locked(user, sandbox)
    if sandbox.purpose == Purpose.EMBED:
        raise Conflict("sandbox_not_running", "This fork has ended. Start a new one.")
    activity.touch([sandbox.id], kind)
    last = operations.pending(sandbox.id).last()
    if last and last.kind == Kind.START:
        return last
    if sandbox.state == State.FAILED and sandbox.is_fork and not sandbox.has_disk:
        raise Conflict(
            "no_disk", "This fork failed before it got a disk. Delete it and fork again."
        )
    # One that is archived can wake on another host.
    if sandbox.state != State.RUNNING and not (sandbox.disk_is_archived and placement.is_cluster()):
        require_room(sandbox.host_id)
    if sandbox.state not in AWAKE:
        require_owners_quota(user, sandbox, memory_mb=sandbox.memory_mb)
        transition(sandbox, State.STARTING, actor=user)
    return operations.submit(sandbox, Kind.START, user)


@transaction.atomic
def pause(user: User, sandbox: Sandbox) -> Operation:
    return operations.submit(locked(user, sandbox), Kind.PAUSE, user)


@transaction.atomic
def stop(user: User, sandbox: Sandbox, *, memory: bool = True) -> Operation:
    """A microVM keeps its `memory`, and so its processes, for its next start."""
    return _submit_past_the_line(locked(user, sandbox), Kind.STOP, user, is_cold=not memory)


@transaction.atomic
def restart(user: User, sandbox: Sandbox) -> Operation:
    fresh = locked(user, sandbox)
    if fresh.queued_at is None or fresh.has_memory:
        stop(user, sandbox, memory=False)
    return start(user, sandbox)


@transaction.atomic
def archive(user: User, sandbox: Sandbox) -> Operation:
    sandbox = locked(user, sandbox)
    require_disk(sandbox)
    return _submit_past_the_line(sandbox, Kind.ARCHIVE, user)


@transaction.atomic
def delete(user: User | None, sandbox: Sandbox) -> Operation:
    sandbox = locked(user, sandbox)
    sandbox.change(deleted_at=timezone.now())
    audit.record("sandbox.deleted", actor=user, sandbox=sandbox, name=sandbox.name)
    events.about(sandbox, "sandbox.deleted")
    withdraw_copy(sandbox)
    return _submit_past_the_line(sandbox, Kind.DELETE, user)


def _submit_past_the_line(
    sandbox: Sandbox, kind: Kind, user: User | None, is_cold: bool = False
) -> Operation:
    """A start that waits for a place would hold this up, so it is called off."""
    copy = None
    if sandbox.queued_at:
        admission.leave_line(sandbox)
        # Left `starting` and out of the line, it would count as having a place.
        if kind != Kind.DELETE:
            asleep = State.ARCHIVED if sandbox.disk_is_archived else State.STOPPED
            transition(sandbox, asleep, actor=user)
        for waiting in operations.pending(sandbox.id).filter(kind=Kind.START):
            # A new fork's disk may still be on its way.
            copy = copy or waiting.after
            called_off = "It was stopped or deleted while it waited for a place on the host."
            operations.finish(waiting, Conflict("start_cancelled", called_off))
    return operations.submit(sandbox, kind, user, after=copy, is_cold=is_cold)
