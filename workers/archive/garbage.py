"""Deleting what no sandbox, checkpoint or template needs. It takes no lock.

An archive claims each row before it relies on the object, and notes its manifests before its
operation finishes. So whatever is needed is either in a manifest that is read here, or was
claimed after the cutoff.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction

from sandboxes.errors import Problem
from sandboxes.models import Checkpoint, Sandbox, TemplateVersion
from workers.archive.crew import Crew
from workers.archive.shelf import Damaged, Shelf, look_up, saves_under_way
from workers.blobs.models import Blob

_BATCH = 500
# SQLite compares times as text, and its own have fewer digits than Python's.
_CLOCK_STEP = timedelta(milliseconds=1)


@dataclass
class Collected:
    objects: int = 0
    size: int = 0
    orphans: int = 0


def collect_garbage() -> Collected:
    shelf, collected = Shelf(), Collected()
    with Crew() as crew:
        collected.orphans = sum(1 for _ in crew.remote(shelf.store.delete, _orphans(shelf)))
        cutoff = min(saves_under_way()) - _CLOCK_STEP
        for dropped in _drop_rows(_needed(shelf, crew), cutoff):
            list(crew.remote(shelf.store.delete, map(shelf.key, dropped)))
            collected.objects += len(dropped)
            collected.size += sum(blob.size for blob in dropped)
    return collected


def _orphans(shelf: Shelf) -> Iterator[str]:
    """Objects that have no row. Rows come first, so these will never have one."""
    for keys in shelf.store.pages(shelf.folder):
        known = {shelf.key(blob) for blob in look_up(map(shelf.digest_in, keys))}
        yield from (key for key in keys if key not in known)


def _roots() -> dict[str, str | None]:
    """Each manifest, and who depends on it. One that is only kept to speed a save has nobody."""
    roots: dict[str, str | None] = {}
    # Sandboxes come first, because a checkpoint may take over its sandbox's manifest meanwhile.
    sandboxes = Sandbox.objects.exclude(manifest="")
    for pk, manifest, is_needed in sandboxes.values_list("pk", "manifest", "disk_is_archived"):
        roots[manifest] = f"sandbox {pk}" if is_needed else roots.get(manifest)
    with_memory = Sandbox.objects.exclude(memory_manifest="")
    for pk, manifest in with_memory.values_list("pk", "memory_manifest"):
        roots[manifest] = f"the memory of sandbox {pk}"
    for owner, *manifests in Checkpoint.objects.values_list(
        "sandbox", "manifest", "memory_manifest"
    ):
        roots |= dict.fromkeys(manifests, f"a checkpoint of sandbox {owner}")
    for pk, manifest in TemplateVersion.objects.values_list("pk", "manifest"):
        roots[manifest] = f"template version {pk}"
    roots.pop("", None)
    return roots


def _needed(shelf: Shelf, crew: Crew) -> set[str]:
    roots = _roots()

    def chunks_of(blob: Blob) -> list[str]:
        try:
            return list(shelf.manifest(blob).chunks.values())
        except Damaged as damage:
            if not (owner := roots[blob.digest]):
                return []
            detail = f"No chunk was deleted, because {owner} may need any of them. {damage.detail}"
            raise Problem(damage.code, detail) from damage

    needed = set(roots)
    for digests in crew.remote(chunks_of, look_up(roots)):
        needed.update(digests)
    return needed


def _drop_rows(needed: set[str], cutoff: datetime) -> Iterator[list[Blob]]:
    unused = Blob.objects.filter(used_at__lt=cutoff).order_by("pk")
    last = ""
    while page := list(unused.filter(pk__gt=last).values_list("pk", flat=True)[:_BATCH]):
        last = page[-1]
        if unneeded := set(page) - needed:
            with transaction.atomic():
                # A row that is locked is being claimed.
                dropped = list(unused.filter(pk__in=unneeded).select_for_update(skip_locked=True))
                unused.filter(pk__in=[blob.pk for blob in dropped]).delete()
            yield dropped
