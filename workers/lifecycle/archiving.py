"""Moving a sandbox's disk, checkpoints and template to the store."""

from collections.abc import Callable

from django.db import DatabaseError, transaction

from sandboxes import events
from sandboxes.errors import Conflict, Problem, pool_full
from sandboxes.models import Checkpoint, Operation, Sandbox, State
from sandboxes.states import transition
from workers import archive
from workers.disks import space
from workers.disks.disk import Disk
from workers.images import templates
from workers.lifecycle import power
from workers.lifecycle.job import Job, as_problem

ARCHIVE_FAILED = "archive_failed"
# Anything else is somebody waiting, and the local disk serves them sooner.
_CAN_WAIT = {Operation.Kind.ARCHIVE, Operation.Kind.STOP, Operation.Kind.DELETE_CHECKPOINT}


class _Interrupted(Conflict):
    def __init__(self) -> None:
        super().__init__("archive_interrupted", "It was used, so it was not archived.")


def archive_sandbox(job: Job) -> None:
    sandbox = job.sandbox
    if sandbox.disk_is_archived:
        power.stop(job)
    else:
        try:
            _give_way(job)
            Disk(sandbox.id).require()
            job.require_bulk_slot()
            power.stop(job)
            _upload(job)
        except (_Interrupted, DatabaseError):
            raise
        except Exception as error:
            problem = as_problem(error, f"archive sandbox {sandbox.id}")
            _note_failure(sandbox, problem)
            raise problem from error
    # Only now that the store is known to hold it all, and the database says so.
    Disk(sandbox.id).delete()
    for checkpoint_id in sandbox.checkpoints.exclude(manifest="").values_list("id", flat=True):
        Disk.of_checkpoint(checkpoint_id).delete()


def _upload(job: Job) -> None:
    sandbox = job.sandbox

    def check() -> None:
        _give_way(job)
        if archive.is_beside_pool() and space.room(space.free_bytes()) == space.Room.NONE:
            raise pool_full()

    checkpoints = sandbox.checkpoints.filter(is_ready=True, deleted_at=None).order_by("created_at")
    local = [each for each in checkpoints if Disk.of_checkpoint(each.id).path.exists()]
    with job.transfer("archiving", check) as report:
        for version in reversed(sandbox.template_version.layers()):
            image = templates.image_path(version.id)
            if image.exists() and not archive.is_intact(version.manifest, _part(report, 0, 0)):
                (version.manifest,) = archive.save([image], _part(report, 0, 0.3))
                version.save(update_fields=["manifest"])
                report = _part(report, 0.3, 1)
        disks = [Disk(sandbox.id), *(Disk.of_checkpoint(each.id) for each in local)]
        memories = [disk.memory for disk in disks if disk.memory.exists()]
        share = 0.5 if memories else 1
        with job.runtime.still_disk(sandbox.id):
            manifests = archive.save([disk.path for disk in disks], _part(report, 0, share))
        sealed = {}
        if memories:
            saved = archive.save(memories, _part(report, share, 1), f"user {sandbox.owner_id}")
            sealed = dict(zip(memories, saved, strict=True))
    own, *of_checkpoints = (
        {
            "manifest": manifest,
            "memory_manifest": sealed.get(disk.memory, ""),
            "has_memory": disk.memory in sealed,
        }
        for disk, manifest in zip(disks, manifests, strict=True)
    )

    with transaction.atomic():
        sandbox.refresh_from_db(from_queryset=Sandbox.objects.select_for_update())
        _give_way(job)
        for checkpoint, fields in zip(local, of_checkpoints, strict=True):
            Checkpoint.objects.filter(pk=checkpoint.pk).update(**fields)
        sandbox.change(**own, disk_is_archived=True, stored_bytes=0)
        transition(sandbox, State.ARCHIVED, actor=job.actor)


def _give_way(job: Job) -> None:
    if set(job.later_kinds()) - _CAN_WAIT:
        raise _Interrupted


def _part(report: Callable[[float], None], start: float, end: float) -> Callable[[float], None]:
    return lambda done: report(start + done * (end - start))


@transaction.atomic
def _note_failure(sandbox: Sandbox, problem: Problem) -> None:
    sandbox.refresh_from_db(from_queryset=Sandbox.objects.select_for_update())
    if sandbox.state == State.STOPPED:
        detail = f"It could not be archived, so its disk stays on the host. {problem.detail}"
        sandbox.change(problem_code=ARCHIVE_FAILED, problem_detail=detail)
        events.sandbox_changed(sandbox)
    else:
        # The sweep rests from the time of the last change.
        sandbox.change()
