"""A host's part in `forkyard backup`: putting in the store all that only this host has."""

import json
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.db import transaction
from django.db.models import QuerySet
from redis import Redis, RedisError

from forkyard.config import config
from sandboxes import placement, queues
from sandboxes.errors import Problem, Unavailable
from sandboxes.models import AWAKE, Checkpoint, Purpose, Sandbox, TemplateVersion
from workers import archive
from workers.cluster import backups
from workers.disks.disk import Disk
from workers.images import templates
from workers.leases import lease

TASK = "forkyard.save_all"
_BUSY_FOR_S = 60
_SIGN_OF_LIFE_EVERY_S = 5
# The task may have to wait for a bulk slot.
_SILENT_FOR_S = 600


def save_all(*, only_new: bool, patience_s: float = _BUSY_FOR_S) -> list[str]:
    """Returns the sandboxes that stayed too busy. `only_new` skips disks that have any backup."""
    with _turn():
        for version in TemplateVersion.objects.order_by("created_at"):
            _save_template(version)
        here = Sandbox.objects.filter(
            host=config().host_name, purpose=Purpose.USER, deleted_at=None
        )
        disks = here.filter(has_disk=True, disk_is_archived=False)
        left = list((disks.filter(manifest="") if only_new else disks).values_list("pk", flat=True))
        deadline = None
        while left := [pk for pk in left if not _save_disk(disks.filter(pk=pk))]:
            deadline = deadline or time.monotonic() + patience_s
            if time.monotonic() >= deadline:
                break
            time.sleep(0.5)
        unsaved = Checkpoint.objects.filter(
            sandbox__in=here, is_ready=True, deleted_at=None, manifest=""
        )
        for sandbox_id in set(unsaved.values_list("sandbox", flat=True)):
            _save_checkpoints(unsaved.filter(sandbox=sandbox_id))
    return left


def ask(host: str, *, only_new: bool) -> Callable[[], list[str]]:
    """Have a host's worker do `save_all`. The function returned waits for it, or raises Problem."""
    key = f"{TASK}.{secrets.token_hex(8)}"
    queue = queues.bulk_queue(host)
    queues.app.send_task(TASK, [key, only_new], queue=queue, expires=_SILENT_FOR_S)

    def wait() -> list[str]:
        heard_at = time.monotonic()
        with Redis.from_url(config().redis_url) as redis:
            while time.monotonic() - heard_at < _SILENT_FOR_S:
                if popped := redis.blpop([key], 2):
                    heard_at, news = time.monotonic(), json.loads(popped[1])
                    if "failure" in news:
                        raise Unavailable("host_error", news["failure"])
                    if "busy" in news:
                        return list(map(str, news["busy"]))
                elif not placement.live().filter(name=host).exists():
                    break
        raise Unavailable("worker_down", "Its worker is not answering.")

    return wait


def answer(key: str, only_new: bool) -> None:
    ended = threading.Event()

    def tell(**news: object) -> None:
        with suppress(RedisError), Redis.from_url(config().redis_url) as redis:
            redis.pipeline().rpush(key, json.dumps(news)).expire(key, 86_400).execute()

    def show_life() -> None:
        while not ended.wait(_SIGN_OF_LIFE_EVERY_S):
            tell()

    threading.Thread(target=show_life, daemon=True).start()
    try:
        tell(busy=save_all(only_new=only_new))
    except Problem as problem:
        tell(failure=problem.detail)
    except Exception as error:
        tell(failure=f"Its worker failed: {error!r}.")
        raise
    finally:
        ended.set()


@contextmanager
def _turn() -> Iterator[None]:
    """With the host's periodic backups, which use the same files and the same mark."""
    while True:
        with lease("forkyard.back_up") as held:
            if held:
                try:
                    yield
                except backups.Postponed as postponed:
                    raise postponed.__cause__ or postponed from None
                return
        time.sleep(0.2)


def _is_intact(manifest: str) -> bool:
    return archive.is_intact(manifest, lambda done: None)


def _save_template(version: TemplateVersion) -> None:
    image = templates.image_path(version.id)
    if image.exists() and not _is_intact(version.manifest):
        with backups.saving(f"template {version.id}") as still_ours:
            (manifest,) = archive.save([image], backups.check_room)
            with transaction.atomic():
                TemplateVersion.objects.filter(pk=version.pk).update(manifest=manifest)
                backups.holds_still(still_ours)


def _save_disk(row: QuerySet[Sandbox]) -> bool:
    """Whether the store has it as it is now, or there is nothing left to save."""
    if not (sandbox := row.first()) or not Disk(sandbox.id).path.exists():
        return True
    # The kernel's count of unflushed writes lags, so only a sleeper is taken to be unchanged.
    is_unchanged = sandbox.state not in AWAKE and not backups.has_changed(sandbox)
    if is_unchanged and _is_intact(sandbox.manifest):
        return True
    with backups.saving(f"sandbox {sandbox.id}") as still_ours:
        backups.back_up_one(row, still_ours)
    after = row.first()
    return not after or after.backed_up_at != sandbox.backed_up_at


def _save_checkpoints(rows: QuerySet[Checkpoint]) -> None:
    """Together, so that the blocks that they share are read once."""
    paths = {pk: Disk.of_checkpoint(pk).path for pk in rows.values_list("pk", flat=True)}
    if not (images := {pk: path for pk, path in paths.items() if path.exists()}):
        return
    with backups.saving(f"checkpoints {', '.join(images)}") as still_ours:
        manifests = archive.save(list(images.values()), backups.check_room)
        with transaction.atomic():
            for pk, manifest in zip(images, manifests, strict=True):
                rows.filter(pk=pk).update(manifest=manifest)
            backups.holds_still(still_ours)
