"""Bringing disks and templates back from the store."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from itertools import islice

from django.utils import timezone

from forkyard.config import checked_id
from sandboxes import placement
from sandboxes.errors import Conflict
from sandboxes.models import Checkpoint, Operation, Sandbox
from workers import archive
from workers.disks.disk import Disk
from workers.images import templates
from workers.leases import turn
from workers.lifecycle.job import Job, NotYet, require_room
from workers.linux import files

logger = logging.getLogger(__name__)

_MOST_RELATIVES = 8
_SHARED_IN = timedelta(minutes=10)


def disk(job: Job, source: Sandbox | Checkpoint, target: Disk, *, memory: bool) -> None:
    """It shares blocks with its family's disks, so that forks wake as small as they slept."""
    job.require_bulk_slot()
    target.forget_memory()
    with _fetching(job) as report, ExitStack() as first_of_family:
        if not _relatives(job.sandbox):
            # Were a whole class to wake at once, each would otherwise fetch its own copy.
            first_of_family.enter_context(turn(f"family:{job.sandbox.family}", report))
            if _relatives(job.sandbox):
                first_of_family.close()
        relatives = _relatives(job.sandbox)
        share = 0.5 if memory and source.memory_manifest else 1
        with files.replacing(target.path) as partial:
            lenders = [each.path for each in relatives]
            archive.fetch(source.manifest, partial, lenders, lambda done: report(done * share))
        if share < 1:
            _memory(source.memory_manifest, target, relatives, lambda done: report((1 + done) / 2))


def _memory(
    manifest: str, target: Disk, relatives: list[Disk], report: Callable[[float], None]
) -> None:
    """Without it the sandbox can still boot, and its start then says that it had to."""
    lenders = [path for each in relatives for path in (each.memory, each.next_memory)]
    try:
        with files.replacing(target.memory) as partial:
            archive.fetch(manifest, partial, lenders, report)
    except archive.Damaged as damage:
        logger.warning("The memory for %s cannot be read. %s", target.path.name, damage)


def template(job: Job) -> None:
    """A host that lacks the sandbox's template version gets it from the store."""
    for version in job.sandbox.template_version.layers():
        image = templates.image_path(version.id)
        if image.exists():
            continue
        if not version.manifest:
            # The host that built it has yet to share it.
            if placement.is_cluster() and timezone.now() - job.operation.created_at < _SHARED_IN:
                raise NotYet
            continue
        with _fetching(job) as report, turn(f"template:{checked_id(image.stem)}", report):
            if not image.exists():
                files.make_dir(image.parent, 0o700)
                with files.replacing(image) as partial:
                    archive.fetch(version.manifest, partial, [], report)


@contextmanager
def _fetching(job: Job) -> Iterator[Callable[[float], None]]:
    def check() -> None:
        require_room()
        if (
            job.operation.kind == Operation.Kind.START
            and Operation.Kind.DELETE in job.later_kinds()
        ):
            raise Conflict("start_cancelled", "It was deleted while it was waking.")

    with job.transfer("restoring", check) as report:
        yield report


def _relatives(sandbox: Sandbox) -> list[Disk]:
    """Images in the pool that are likely to hold some of the same blocks."""
    family = Sandbox.objects.filter(family=sandbox.family, host=sandbox.host_id)
    checkpoints = Checkpoint.objects.filter(sandbox__in=family, sandbox__disk_is_archived=False)
    images = [
        *map(Disk, family.order_by("created_at").values_list("id", flat=True)),
        *map(Disk.of_checkpoint, checkpoints.order_by("-created_at").values_list("id", flat=True)),
    ]
    return list(islice((image for image in images if image.path.exists()), _MOST_RELATIVES))
