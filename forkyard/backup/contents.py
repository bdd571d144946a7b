"""The rows that an installation is rebuilt from, and the images that they name."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from sandboxes.models import Checkpoint, Purpose, Sandbox, TemplateVersion

_DISK = "The disk of sandbox"


def sandboxes(database: str) -> QuerySet[Sandbox]:
    return Sandbox.objects.using(database).filter(purpose=Purpose.USER, deleted_at=None)


def checkpoints(database: str) -> QuerySet[Checkpoint]:
    ready = Checkpoint.objects.using(database).filter(is_ready=True, deleted_at=None)
    return ready.filter(sandbox__in=sandboxes(database))


def references(database: str) -> list[tuple[str, QuerySet[Any], str]]:
    """What to call each kind of image, the rows that should have one, and their field for it."""
    disks = sandboxes(database).filter(has_disk=True)
    # Memory goes only with the very disk that it was archived with.
    asleep = disks.filter(disk_is_archived=True).exclude(memory_manifest="")
    with_memory = checkpoints(database).exclude(memory_manifest="")
    return [
        (_DISK, disks, "manifest"),
        ("The memory of sandbox", asleep, "memory_manifest"),
        ("Checkpoint", checkpoints(database), "manifest"),
        ("The memory of checkpoint", with_memory, "memory_manifest"),
        ("Template version", TemplateVersion.objects.using(database).all(), "manifest"),
    ]


def images(database: str) -> dict[str, str]:
    """Manifests, by what they are of. One is empty if the store has no such image."""
    return {
        f"{kind} {pk}": manifest
        for kind, rows, field in references(database)
        for pk, manifest in rows.values_list("pk", field)
    }


def excused(database: str, began: datetime) -> set[str]:
    """Those of `images` that a backup need not have: made after it began, or known to be gone."""
    gone = sandboxes(database).filter(problem_code="no_disk").values_list("pk", flat=True)
    return {f"{_DISK} {pk}" for pk in gone} | {
        f"{kind} {pk}"
        for kind, rows, field in references(database)
        for pk in rows.filter(created_at__gt=began, **{field: ""}).values_list("pk", flat=True)
    }
