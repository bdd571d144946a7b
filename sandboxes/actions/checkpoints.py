"""Taking, restoring and deleting checkpoints."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from sandboxes import activity, audit, events, operations
from sandboxes.access import checkpoints_of, get_checkpoint
from sandboxes.actions.checks import locked, require_disk, require_owners_quota, require_room
from sandboxes.actions.lifecycle import start, stop
from sandboxes.errors import Conflict
from sandboxes.models import AWAKE, Activity, Checkpoint, Operation, Sandbox

Kind = Operation.Kind
MAX_NAMED = 200


@transaction.atomic
def checkpoint(
    user: User | None,
    sandbox: Sandbox,
    name: str = "",
    *,
    for_undo: bool = False,
    is_passing: bool = False,
    is_lasting: bool = False,
    memory: bool = True,
) -> Operation:
    """A user's checkpoint lasts until deleted, unless it `is_passing`. The rest are thinned.

    One that `is_lasting` is kept, and is taken whatever the owner's quotas say. Those that
    nobody asked for never hold a microVM's `memory`, which would soon fill its owner's quota.
    """
    sandbox = locked(user, sandbox)
    require_disk(sandbox)
    require_room(sandbox.host_id)
    if user:
        require_owners_quota(user, sandbox, disk=True)
        activity.touch([sandbox.id], Activity.API)
    kind = Checkpoint.Kind.BEFORE_RESTORE if for_undo else Checkpoint.Kind.AUTOMATIC
    if user and not (for_undo or is_passing):
        _require_fewer_named(sandbox)
        kind = Checkpoint.Kind.NAMED
    kind = Checkpoint.Kind.NAMED if is_lasting else kind
    new = Checkpoint.objects.create(sandbox=sandbox, kind=kind, name=name)
    is_cold = not (user and memory)
    return operations.submit(sandbox, Kind.CHECKPOINT, user, checkpoint=new, is_cold=is_cold)


@transaction.atomic
def restore(user: User, sandbox: Sandbox, checkpoint_id: str) -> list[Operation]:
    """Stop, checkpoint the present, swap the disk, and start again if it was awake.

    They are separate operations so that a crash repeats only the step that it cut short.
    """
    sandbox = locked(user, sandbox)
    wanted = get_checkpoint(sandbox, checkpoint_id)
    require_room(sandbox.host_id)
    activity.touch([sandbox.id], Activity.API)
    present = Checkpoint.objects.create(sandbox=sandbox, kind=Checkpoint.Kind.BEFORE_RESTORE)
    stopping = stop(user, sandbox)
    saving = operations.submit(sandbox, Kind.CHECKPOINT, user, after=stopping, checkpoint=present)
    steps = [operations.submit(sandbox, Kind.RESTORE, user, after=saving, checkpoint=wanted)]
    if sandbox.state in AWAKE and sandbox.queued_at is None:
        steps.append(start(user, sandbox))
    return steps


@transaction.atomic
def rename_checkpoint(user: User, sandbox: Sandbox, checkpoint_id: str, name: str) -> Checkpoint:
    """A name also keeps an automatic checkpoint from being thinned."""
    sandbox = locked(user, sandbox)
    found = get_checkpoint(sandbox, checkpoint_id)
    if found.kind != Checkpoint.Kind.NAMED:
        _require_fewer_named(sandbox)
    found.name, found.kind = name, Checkpoint.Kind.NAMED
    found.save(update_fields=["name", "kind"])
    audit.record("checkpoint.renamed", actor=user, sandbox=sandbox, checkpoint=found.id, name=name)
    events.about(sandbox, "checkpoints.changed")
    return found


@transaction.atomic
def delete_checkpoint(user: User | None, sandbox: Sandbox, checkpoint_id: str) -> Operation:
    sandbox = locked(user, sandbox)
    found = get_checkpoint(sandbox, checkpoint_id)
    if user is None and found.kind == Checkpoint.Kind.NAMED:
        raise Conflict("checkpoint_named", "It was given a name, so it is kept.")
    found.deleted_at = timezone.now()
    found.save(update_fields=["deleted_at"])
    audit.record("checkpoint.deleted", actor=user, sandbox=sandbox, checkpoint=found.id)
    events.about(sandbox, "checkpoints.changed")
    return operations.submit(sandbox, Kind.DELETE_CHECKPOINT, user, checkpoint=found)


def _require_fewer_named(sandbox: Sandbox) -> None:
    if checkpoints_of(sandbox).filter(kind=Checkpoint.Kind.NAMED).count() >= MAX_NAMED:
        raise Conflict(
            "too_many_checkpoints",
            f"A sandbox can have {MAX_NAMED} named checkpoints. Delete some first.",
        )
