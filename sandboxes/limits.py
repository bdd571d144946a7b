"""How large a sandbox may be, and how much a user may have."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from forkyard.config import MIB, config
from sandboxes.errors import Conflict, Invalid, Problem
from sandboxes.models import AWAKE, Sandbox, Supervision, TemplateVersion
from sandboxes.prepared import Prepared

_locked_user = Prepared(lambda pk: User.objects.select_for_update(no_key=True).filter(pk=pk), -1)


@dataclass(frozen=True)
class Size:
    cpus: float
    memory_mb: int
    disk_mb: int


@dataclass(frozen=True)
class Used:
    sandboxes: int
    memory_mb: int
    disk_mb: int


SMALLEST = Size(cpus=0.1, memory_mb=64, disk_mb=64)


def largest() -> Size:
    settings = config()
    return Size(
        settings.max_cpus,
        min(settings.max_memory_mb, settings.max_memory_mb_per_user or settings.max_memory_mb),
        min(settings.max_disk_mb, settings.max_disk_mb_per_user or settings.max_disk_mb),
    )


def default() -> Size:
    most = largest()
    return Size(min(2, most.cpus), min(2048, most.memory_mb), min(10_240, most.disk_mb))


def checked_size(cpus: float | None, memory_mb: int | None, disk_mb: int | None) -> Size:
    usual = default()
    size = Size(
        usual.cpus if cpus is None else cpus,
        usual.memory_mb if memory_mb is None else memory_mb,
        usual.disk_mb if disk_mb is None else disk_mb,
    )
    for field, value in vars(size).items():
        least, most = getattr(SMALLEST, field), getattr(largest(), field)
        if not least <= value <= most:
            raise Invalid(
                "invalid_size",
                f"{field} must be from {least} to {most} on this server, not {value}.",
            )
    return size


def _with_totals(user_id: int) -> QuerySet[User]:
    live = Q(sandboxes__deleted_at=None)
    # A deleted version that only other people still use is beyond its owner's power to free.
    in_use = Sandbox.objects.filter(template_version=OuterRef("pk"), owner=OuterRef(OuterRef("pk")))
    held = Q(retired_at=None) | Q(Exists(in_use))
    versions = TemplateVersion.objects.filter(held, template__owner=OuterRef("pk"))
    images = versions.values("template__owner").annotate(size=Sum("size_bytes")).values("size")
    return User.objects.filter(pk=user_id).annotate(
        is_supervised=Exists(Supervision.objects.filter(user=OuterRef("pk"))),
        count=Count("sandboxes", filter=live),
        memory=Sum("sandboxes__memory_mb", filter=live & Q(sandboxes__state__in=AWAKE), default=0),
        disk=Sum("sandboxes__stored_bytes", filter=live, default=0) + Coalesce(Subquery(images), 0),
    )


_totals = Prepared(_with_totals, -1)


def used_by(user: User) -> Used:
    return _used(vars(_totals(user.pk)[0]))


def _used(totals: dict[str, int]) -> Used:
    return Used(totals["count"], totals["memory"], totals["disk"] // MIB)


def supervised_account() -> Problem:
    detail = "This account was made for a classroom. It gets its sandboxes from there."
    return Problem("supervised", detail, 403)


def lock_user(user: User) -> None:
    """Take this before any sandbox's row, so that two transactions cannot wait for each other."""
    _locked_user(user.pk)


def require_quota(
    user: User, *, count: int = 0, memory_mb: int = 0, disk: bool = False, is_granted: bool = False
) -> None:
    """Refuse `count` more sandboxes, `memory_mb` more awake, or anything that holds more `disk`.

    The caller has locked the user. A supervised account gets only a sandbox that `is_granted`.
    """
    totals = vars(_totals(user.pk)[0])
    used, settings = _used(totals), config()
    if count and totals["is_supervised"] and not is_granted:
        raise supervised_account()
    if count and used.sandboxes + count > settings.max_sandboxes_per_user:
        raise _exceeded(
            f"You have {used.sandboxes} of at most {settings.max_sandboxes_per_user} sandboxes, "
            f"so there is no room for {count} more. Delete some",
            "MAX_SANDBOXES_PER_USER",
        )
    most = settings.max_memory_mb_per_user
    if memory_mb and most and used.memory_mb + memory_mb > most:
        raise _exceeded(
            f"Your running and paused sandboxes have {used.memory_mb} of at most {most} MB of "
            f"memory, so there is no room for {memory_mb} MB more. Stop some",
            "MAX_MEMORY_MB_PER_USER",
        )
    most = settings.max_disk_mb_per_user
    if disk and most and used.disk_mb >= most:
        raise _exceeded(
            f"Your sandboxes, checkpoints and templates hold {used.disk_mb} MB of disk, and you "
            f"may have {most} MB. Delete some of them, or files",
            "MAX_DISK_MB_PER_USER",
        )


def _exceeded(detail: str, setting: str) -> Conflict:
    return Conflict("quota_exceeded", f"{detail}, or ask an admin to raise FORKYARD_{setting}.")
