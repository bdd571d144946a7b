"""Keeping the store's copy of each disk recent, without stopping its sandbox or holding it up."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from django.core.cache import cache
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce, Now
from django.utils import timezone
from redis import RedisError

from forkyard.config import config
from sandboxes import operations, placement, queues
from sandboxes.errors import Problem
from sandboxes.models import Checkpoint, Host, Purpose, Sandbox, TemplateVersion
from workers import archive
from workers.disks import space
from workers.disks.disk import Disk
from workers.images import templates
from workers.leases import lease
from workers.linux import files
from workers.runtimes import RUNTIMES

logger = logging.getLogger(__name__)

# Of a backup's image: the manifest that it was saved as.
_SAVED_AS = "user.forkyard.manifest"
_SHARED_IN_S = 300


def share_templates() -> None:
    """A backup is useless without its template, and other hosts get that from the store."""
    if config().backup_every_s is None and not placement.is_cluster():
        return
    unshared = TemplateVersion.objects.filter(manifest="")
    for version_id in unshared.order_by("created_at").values_list("id", flat=True):
        image, row = templates.image_path(version_id), unshared.filter(pk=version_id)
        if not image.exists() or not _is_ours_to_share(version_id):
            continue
        with lease(f"sharing:{version_id}") as held:
            if held and row.exists():
                with saving(f"template {version_id}") as still_ours:
                    (manifest,) = archive.save([image], check_room)
                    with transaction.atomic():
                        row.update(manifest=manifest)
                        holds_still(still_ours)


def _is_ours_to_share(version_id: str) -> bool:
    """Several hosts may have a built-in one. Should they both send it, they only waste time."""
    with suppress(RedisError):
        name = config().host_name
        return cache.get_or_set(f"sharing.{version_id}", name, _SHARED_IN_S) == name
    return True


def back_up() -> None:
    share_templates()
    if (every_s := config().backup_every_s) is None:
        return
    local = Sandbox.objects.filter(
        host=config().host_name,
        purpose=Purpose.USER,
        deleted_at=None,
        has_disk=True,
        disk_is_archived=False,
    )
    # Half the interval is left for the wait in this line and for the upload.
    due = local.annotate(as_of=Coalesce("backed_up_at", "created_at")).filter(
        as_of__lt=timezone.now() - timedelta(seconds=every_s / 2)
    )
    unsaved = set(_unsaved_checkpoints().values_list("sandbox", flat=True))
    for sandbox in due.order_by("as_of"):
        if sandbox.id in unsaved or has_changed(sandbox):
            with saving(f"sandbox {sandbox.id}") as still_ours:
                back_up_one(local.filter(pk=sandbox.pk), still_ours)
    Host.objects.filter(name=config().host_name).update(backed_up_at=Now())


def _unsaved_checkpoints() -> QuerySet[Checkpoint]:
    """Automatic ones come and go too often to be worth their room."""
    named = Q(kind=Checkpoint.Kind.NAMED, is_ready=True, deleted_at=None)
    return Checkpoint.objects.filter(named, manifest="", sandbox__host=config().host_name)


def has_changed(sandbox: Sandbox) -> bool:
    disk = Disk(sandbox.id)
    if not disk.path.exists():
        return False
    if not _is_saved_as(disk.backup, sandbox.manifest):
        return True
    is_unflushed = RUNTIMES[sandbox.runtime].writes(sandbox.id).unwritten_bytes
    return bool(is_unflushed) or disk.path.stat().st_mtime_ns != disk.backup.stat().st_mtime_ns


def _is_saved_as(image: Path, manifest: str) -> bool:
    with suppress(OSError):
        return os.getxattr(image, _SAVED_AS).decode() == manifest
    return False


def back_up_one(row: QuerySet[Sandbox], still_ours: QuerySet[Host]) -> None:
    if not (sandbox := row.first()):
        return
    disk, taken_at = Disk(sandbox.id), timezone.now()
    copy = files.partial_path(disk.backup)
    try:
        if not _copy(row, disk, copy):
            return
        checkpoints = {
            each.pk: image
            for each in _unsaved_checkpoints().filter(sandbox=sandbox)
            if (image := Disk.of_checkpoint(each.pk).path).exists()
        }
        earlier = (disk.backup, sandbox.manifest)
        manifest, *others = archive.save(
            [copy, *checkpoints.values()],
            check_room,
            earlier=earlier if _is_saved_as(*earlier) else None,
        )
        with transaction.atomic():
            # It may have been archived, deleted or taken over meanwhile.
            unchanged = row.filter(manifest=sandbox.manifest, backed_up_at=sandbox.backed_up_at)
            if unchanged.update(manifest=manifest, backed_up_at=taken_at) and holds_still(
                still_ours
            ):
                for checkpoint_id, its_manifest in zip(checkpoints, others, strict=True):
                    _unsaved_checkpoints().filter(pk=checkpoint_id).update(manifest=its_manifest)
                os.setxattr(copy, _SAVED_AS, manifest.encode())
                copy.rename(disk.backup)
    finally:
        copy.unlink(missing_ok=True)


def _copy(row: QuerySet[Sandbox], disk: Disk, copy: Path) -> bool:
    """Only this needs the sandbox's lease. One that is busy waits for the next round."""
    sandbox_id = disk.path.stem
    try:
        with lease(sandbox_id) as held:
            if not held or not (sandbox := row.first()) or operations.pending(sandbox_id).exists():
                return False
            runtime = RUNTIMES[sandbox.runtime]
            runtime.unstick(sandbox_id)
            before = runtime.writes(sandbox_id)
            with runtime.still_disk(sandbox_id):
                files.reflink(disk.path, copy)
            os.utime(copy, ns=(0, disk.path.stat().st_mtime_ns))
            # The freeze itself writes, which is no reason for an automatic checkpoint.
            if not before.unwritten_bytes:
                idle = row.filter(checkpointed_writes=before.written_bytes)
                idle.update(checkpointed_writes=runtime.writes(sandbox_id).written_bytes)
            return True
    finally:
        if operations.pending(sandbox_id).exists():
            queues.ring(config().host_name, sandbox_id)


def holds_still(still_ours: QuerySet[Host]) -> bool:
    """Undoes the transaction if not. A host's row is the last that anybody locks."""
    holds = still_ours.select_for_update(no_key=True).exists()
    transaction.set_rollback(not holds)
    return holds


@contextmanager
def saving(what: str) -> Iterator[QuerySet[Host]]:
    """Keeps garbage collection away. Yields a row that is gone if this host was lost meanwhile."""
    host = Host.objects.filter(name=config().host_name)
    host.update(saving_since=Now())
    try:
        yield host.exclude(saving_since=None)
    except (OSError, Problem) as error:
        logger.warning("Could not back up %s: %s", what, error)
        if isinstance(error, Problem):  # The store's or the pool's, so the rest would fail too.
            raise Postponed from error
    finally:
        host.update(saving_since=None)


class Postponed(Exception):
    pass


def check_room(done: float) -> None:
    if archive.is_beside_pool() and space.room(space.free_bytes()) != space.Room.ENOUGH:
        raise OSError("The pool is nearly full")
