"""Forks, checkpoints and restores. Each is one reflink, unless the source is in the store."""

from django.db import DatabaseError, transaction
from django.db.models import Exists, QuerySet
from django.utils import timezone

from forkyard.config import MICROVMS
from sandboxes import audit, events
from sandboxes.errors import Invalid, NotFound
from sandboxes.models import Checkpoint, Sandbox, State, TakenOver
from sandboxes.states import transition
from workers.disks.disk import Disk
from workers.lifecycle import fetching
from workers.lifecycle.job import Job, require_room
from workers.linux import files

_UP = (State.RUNNING, State.PAUSED)
_ALIKE = ("owner_id", "purpose", "secret_names", "runtime", "cpus", "memory_mb")


def fork(job: Job) -> None:
    require_room()
    forks = Sandbox.objects.filter(operations__after=job.operation).distinct()
    first, *others = (Disk(fork.id) for fork in forks)
    memory = _keeps_memory(job, list(forks))
    # The source may have moved since they were asked for.
    if any(fork.host_id != job.sandbox.host_id for fork in forks):
        _change_forks(job, forks, host=job.sandbox.host_id)
    # The source's writers wait for one clone, however many forks there are.
    if job.operation.checkpoint_id:
        has_memory = _copy_checkpoint(job, first, memory)
    elif job.sandbox.disk_is_archived:
        fetching.disk(job, job.sandbox, first, memory=memory)
        has_memory = memory and job.sandbox.has_memory
    else:
        _copy_present(job, first, memory)
        is_live = job.sandbox.runtime in MICROVMS and job.sandbox.state in _UP
        has_memory = first.memory.exists() or (memory and is_live)
    for other in others:
        other.clone(first, memory=memory)
    _change_forks(job, forks, has_disk=True, has_memory=has_memory, host=job.sandbox.host_id)


def _change_forks(job: Job, forks: QuerySet[Sandbox], **fields: object) -> None:
    still_here = Sandbox.objects.filter(pk=job.sandbox.pk, host=job.sandbox.host_id)
    if not forks.filter(Exists(still_here)).update(**fields) and not still_here.exists():
        raise TakenOver


def checkpoint(job: Job) -> None:
    sandbox = job.sandbox
    new = Checkpoint.objects.filter(pk=str(job.operation.checkpoint_id)).first()
    if new is None or new.is_ready:
        return
    image, written, memory = Disk.of_checkpoint(new.id), None, not job.operation.is_cold
    try:
        if problem := job.earlier_problem:
            raise problem
        if sandbox.disk_is_archived:
            new.manifest = sandbox.manifest
            new.memory_manifest = sandbox.memory_manifest if memory else ""
        else:
            require_room()
            written = _copy_present(job, image, memory)
        new.has_memory = bool(new.memory_manifest) or image.memory.exists()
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
    has_memory = _copy_checkpoint(job, Disk(sandbox.id), memory=True)
    with transaction.atomic():
        sandbox.refresh_from_db(from_queryset=Sandbox.objects.select_for_update())
        sandbox.change(
            disk_is_archived=False, is_recovered=False, has_memory=has_memory, memory_manifest=""
        )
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


def _keeps_memory(job: Job, forks: list[Sandbox]) -> bool:
    """Memory may hold secrets, so it goes only to a fork that could have had them anyway."""
    source = job.sandbox
    if source.runtime in MICROVMS and any(fork.runtime not in MICROVMS for fork in forks):
        raise Invalid("runtime_too_weak", "The host never mounts a disk that a microVM wrote.")
    return not job.operation.is_cold and all(
        getattr(fork, field) == getattr(source, field) for fork in forks for field in _ALIKE
    )


def _copy_present(job: Job, target: Disk, memory: bool) -> int:
    """Returns the sandbox's count of written bytes as of the copy."""
    source = Disk(job.sandbox.id)
    source.require()
    target.forget_memory()
    # It gets its name after the disk does.
    saved = files.partial_path(target.memory)
    saved.unlink(missing_ok=True)
    try:
        with files.replacing(target.path) as copy:
            with job.runtime.still_disk(job.sandbox.id, saved if memory else None):
                files.reflink(source.path, copy)
                written = job.runtime.writes(job.sandbox.id).written_bytes
            # A thaw of the host's own mount itself writes to the disk.
            if job.sandbox.runtime not in MICROVMS:
                written = job.runtime.writes(job.sandbox.id).written_bytes
        if saved.exists():
            saved.rename(target.memory)
    finally:
        saved.unlink(missing_ok=True)
    return written


def _copy_checkpoint(job: Job, target: Disk, memory: bool) -> bool:
    """Returns whether the copy is meant to have memory."""
    source = Checkpoint.objects.filter(pk=str(job.operation.checkpoint_id)).first()
    if source is None:
        raise NotFound("checkpoint_not_found", "The checkpoint was deleted.")
    image = Disk.of_checkpoint(source.id)
    if source.manifest and not image.path.exists():
        fetching.disk(job, source, target, memory=memory)
    else:
        image.require()
        target.clone(image, memory=memory)
    return memory and source.has_memory
