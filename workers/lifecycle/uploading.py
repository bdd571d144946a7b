"""Putting a sandbox's disk, checkpoints, memory and template in the store."""

from collections.abc import Callable

from django.db import transaction
from django.utils import timezone

from sandboxes.errors import pool_full
from sandboxes.models import Checkpoint, Operation, Sandbox, State
from sandboxes.states import transition
from workers import archive
from workers.disks import space
from workers.disks.disk import Disk
from workers.images import templates
from workers.leases import turn
from workers.lifecycle.job import Job


def upload(job: Job, give_way: Callable[[], None]) -> None:
    """The sandbox is not running. `give_way` may raise to call it off."""
    sandbox = job.sandbox

    def check() -> None:
        give_way()
        if archive.is_beside_pool() and space.room(space.free_bytes()) == space.Room.NONE:
            raise pool_full()

    checkpoints = sandbox.checkpoints.filter(is_ready=True, deleted_at=None).order_by("created_at")
    local = [each for each in checkpoints if Disk.of_checkpoint(each.id).path.exists()]
    with job.transfer("archiving", check) as report:
        for version in reversed(sandbox.template_version.layers()):
            image = templates.image_path(version.id)
            if not image.exists():
                continue
            # Whoever is sending it already spares this one the work.
            with turn(f"sharing:{version.id}", _part(report, 0, 0)):
                version.refresh_from_db(fields=["manifest"])
                if not archive.is_intact(version.manifest, _part(report, 0, 0)):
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
        give_way()
        for checkpoint, fields in zip(local, of_checkpoints, strict=True):
            Checkpoint.objects.filter(pk=checkpoint.pk).update(**fields)
        sandbox.change(
            **own, disk_is_archived=True, has_disk=True, stored_bytes=0, backed_up_at=timezone.now()
        )
        if job.operation.kind == Operation.Kind.ARCHIVE:
            transition(sandbox, State.ARCHIVED, actor=job.actor)


def delete_local(sandbox: Sandbox) -> None:
    """Only once the store is known to hold it all, and the database says so."""
    Disk(sandbox.id).delete()
    for checkpoint_id in sandbox.checkpoints.exclude(manifest="").values_list("id", flat=True):
        Disk.of_checkpoint(checkpoint_id).delete()


def _part(report: Callable[[float], None], start: float, end: float) -> Callable[[float], None]:
    return lambda done: report(start + done * (end - start))
