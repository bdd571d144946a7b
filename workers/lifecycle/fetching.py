"""Bringing disks and templates back from the store."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from forkyard.config import checked_id
from sandboxes.errors import Conflict
from sandboxes.models import Checkpoint, Operation, Sandbox
from workers import archive
from workers.disks.disk import Disk
from workers.images import templates
from workers.leases import lease
from workers.lifecycle.job import Job, require_room
from workers.linux import files

_MOST_RELATIVES = 8


def disk(job: Job, manifest: str, target: Path) -> None:
    """It shares blocks with its family's disks, so that forks wake as small as they slept."""
    with _fetching(job) as report, ExitStack() as first_of_family:
        if not _relatives(job.sandbox):
            # Were a whole class to wake at once, each would otherwise fetch its own copy.
            first_of_family.enter_context(_turn(f"family:{job.sandbox.family}", report))
            if _relatives(job.sandbox):
                first_of_family.close()
        with files.replacing(target) as partial:
            archive.fetch(manifest, partial, _relatives(job.sandbox), report)


def template(job: Job) -> None:
    """A host that lacks the sandbox's template version gets it from the store."""
    for version in job.sandbox.template_version.layers():
        image = templates.image_path(version.id)
        if image.exists() or not version.manifest:
            continue
        with _fetching(job) as report, _turn(f"template:{checked_id(image.stem)}", report):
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


@contextmanager
def _turn(subject: str, report: Callable[[float], None]) -> Iterator[None]:
    while True:
        with lease(subject) as held:
            if held:
                yield
                return
        report(0)
        time.sleep(0.1)


def _relatives(sandbox: Sandbox) -> list[Path]:
    """Images in the pool that are likely to hold some of the same blocks."""
    family = Sandbox.objects.filter(family=sandbox.family, host=sandbox.host_id)
    checkpoints = Checkpoint.objects.filter(sandbox__in=family, sandbox__disk_is_archived=False)
    images = [
        *map(Disk, family.order_by("created_at").values_list("id", flat=True)),
        *map(Disk.of_checkpoint, checkpoints.order_by("-created_at").values_list("id", flat=True)),
    ]
    return list(islice((image.path for image in images if image.path.exists()), _MOST_RELATIVES))
