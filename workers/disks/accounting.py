"""How much of the pool each sandbox holds, with its checkpoints, counting a shared block once."""

from contextlib import suppress
from datetime import timedelta
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from django.db.models import Q
from django.utils import timezone

from forkyard.config import MICROVMS, config
from sandboxes.models import Purpose, Sandbox, State
from workers.disks.disk import Disk
from workers.linux.extents import extents

MEASURE_EVERY = timedelta(seconds=5)

# By family, how its images stood when this process last measured it.
_measured: dict[str, object] = {}


class _Blocks:
    """A growing set of places in the pool."""

    def __init__(self) -> None:
        self._spans: list[tuple[int, int]] = []

    def add(self, image: Path) -> int:
        """How many bytes the image adds."""
        before, unplaced = self._size(), 0
        spans = self._spans
        with suppress(FileNotFoundError):
            for _, length, place in extents(image):
                if place is None:
                    unplaced += length
                else:
                    spans.append((place, place + length))
        self._spans = []
        for start, end in sorted(spans):
            if self._spans and start <= self._spans[-1][1]:
                self._spans[-1] = (self._spans[-1][0], max(end, self._spans[-1][1]))
            else:
                self._spans.append((start, end))
        return self._size() - before + unplaced

    def _size(self) -> int:
        return sum(end - start for start, end in self._spans)


def measure_changed() -> None:
    """Update `stored_bytes` in each family that may have changed.

    A block counts against the oldest sandbox that holds it.
    """
    here = Sandbox.objects.filter(host=config().host_name, purpose=Purpose.USER, deleted_at=None)
    lately = timezone.now() - 6 * MEASURE_EVERY
    changed = here.filter(Q(state=State.RUNNING) | Q(updated_at__gt=lately)).values("family")
    members = here.filter(family__in=changed, disk_is_archived=False).order_by(
        "family", "created_at"
    )
    outdated, earlier = [], _measured.copy()
    _measured.clear()
    for name, family in groupby(members.prefetch_related("checkpoints"), attrgetter("family")):
        images = {sandbox: _images(sandbox) for sandbox in family}
        stamps = [_stamp(image) for each in images.values() for image in each]
        if (stamps, [sandbox.stored_bytes for sandbox in images]) != earlier.get(name):
            blocks = _Blocks()
            for sandbox, its_images in images.items():
                if (stored_bytes := sum(map(blocks.add, its_images))) != sandbox.stored_bytes:
                    sandbox.stored_bytes = stored_bytes
                    outdated.append(sandbox)
        _measured[name] = stamps, [sandbox.stored_bytes for sandbox in images]
    # One that was archived in the meantime has no images left to count.
    here.filter(disk_is_archived=False).bulk_update(outdated, ["stored_bytes"], batch_size=200)


def _images(sandbox: Sandbox) -> list[Path]:
    checkpoints = (Disk.of_checkpoint(each.id) for each in sandbox.checkpoints.all())
    disks = [Disk(sandbox.id), *checkpoints]
    is_microvm = sandbox.runtime in MICROVMS
    memories = [disks[0].next_memory, *(disk.memory for disk in disks)] if is_microvm else []
    return [*(disk.path for disk in disks), *memories]


def _stamp(image: Path) -> tuple[int, ...]:
    with suppress(FileNotFoundError):
        status = image.stat()
        return status.st_ino, status.st_mtime_ns, status.st_blocks
    return ()
