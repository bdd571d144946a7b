"""Forks, checkpoints and restores. Each is one reflink, unless the source is in the store."""

from pathlib import Path

from django.db import DatabaseError, transaction
from django.utils import timezone

from sandboxes import audit, events
from sandboxes.errors import NotFound
from sandboxes.models import Checkpoint, Sandbox, State
from sandboxes.states import transition
from workers.disks.disk import Disk
from workers.lifecycle import fetching
from workers.lifecycle.job import Job, require_room
from workers.linux import files


def fork(job: Job) -> None:
    require_room()
    forks = Sandbox.objects.filter(operations__after=job.operation).distinct()
    first, *others = (Disk(fork_id) for fork_id in forks.values_list("id", flat=True))
    # The source's writers wait for one clone, however many forks there are.
    if job.operation.checkpoint_id:
        _copy_checkpoint(job, first.path)
    elif job.sandbox.disk_is_archived:
        fetching.disk(job, job.sandbox.manifest, first.path)
    else:
        _copy_present(job, first.path)
    for other in others:
        _clone(first.path, other.path)
    forks.update(has_disk=True)


def checkpoint(job: Job) -> None:
    sandbox = job.sandbox
    new = Checkpoint.objects.filter(pk=str(job.operation.checkpoint_id)).first()
    if new is None or new.is_ready:
        return
    image, written = Disk.of_checkpoint(new.id), None
    try:
        if problem := job.earlier_problem:
            raise problem
        if sandbox.disk_is_archived:
            new.manifest = sandbox.manifest
        else:
            require_room()
            written = _copy_present(job, image.path)
    except DatabaseError:
        raise
    except Exception:
        image.delete()
        new.delete()
        raise
    with transaction.atomic():
        new.is_ready, new.created_at = True, timezone.now()
        new.save()
        sandbox.change(checkpointed_at=new.created_at, checkpointed_writes=written)
        audit.record(
            "checkpoint.created", actor=job.actor, sandbox=sandbox, checkpoint=new.id, kind=new.kind
        )
        events.about(sandbox, "checkpoints.changed")


def restore(job: Job) -> None:
    """The sandbox is stopped, and its present is a checkpoint, unless its disk was lost."""
    sandbox = job.sandbox
    if (problem := job.earlier_problem) and problem.code != "no_disk":
        raise problem
    require_room()
    _copy_checkpoint(job, Disk(sandbox.id).path)
    with transaction.atomic():
        sandbox.refresh_from_db(from_queryset=Sandbox.objects.select_for_update())
        sandbox.change(disk_is_archived=False)
        if sandbox.state in (State.ARCHIVED, State.FAILED):
            transition(sandbox, State.STOPPED, actor=job.actor)
        restored = job.operation.checkpoint_id
        audit.record("sandbox.restored", actor=job.actor, sandbox=sandbox, checkpoint=restored)
        events.about(sandbox, "sandbox.restored")


def delete_checkpoint(job: Job) -> None:
    checkpoint_id = str(job.operation.checkpoint_id)
    Disk.of_checkpoint(checkpoint_id).delete()
    Checkpoint.objects.filter(pk=checkpoint_id).delete()
    # Marks it for its disk use to be measured again.
    job.sandbox.change()


def _copy_present(job: Job, target: Path) -> int:
    """Returns the sandbox's count of written bytes as of the copy."""
    source = Disk(job.sandbox.id)
    source.require()
    with files.replacing(target) as copy:
        with job.runtime.still_disk(job.sandbox.id):
            files.reflink(source.path, copy)
        # Not sooner, because a thaw itself writes to the disk.
        return job.runtime.writes(job.sandbox.id).written_bytes


def _copy_checkpoint(job: Job, target: Path) -> None:
    source = Checkpoint.objects.filter(pk=str(job.operation.checkpoint_id)).first()
    if source is None:
        raise NotFound("checkpoint_not_found", "The checkpoint was deleted.")
    image = Disk.of_checkpoint(source.id)
    if source.manifest and not image.path.exists():
        fetching.disk(job, source.manifest, target)
    else:
        image.require()
        _clone(image.path, target)


def _clone(source: Path, target: Path) -> None:
    with files.replacing(target) as copy:
        files.reflink(source, copy)
