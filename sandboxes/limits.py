"""How large a sandbox may be, and how much a user may have."""

from dataclasses import astuple, dataclass, replace

from django.contrib.auth.models import User
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from forkyard.config import MIB, config
from sandboxes.errors import Conflict, Invalid, Problem
from sandboxes.models import AWAKE, Sandbox, Supervision, TemplateVersion
from sandboxes.prepared import Prepared

# An admin's overrides ride on queries that are made anyway.
_OVERRIDES = {f"own_{name}": F(f"quota__{name}") for name in ("sandboxes", "memory_mb", "disk_mb")}


def _to_lock(pk: int) -> QuerySet[User]:
    users = User.objects.select_for_update(no_key=True, of=("self",))
    return users.filter(pk=pk).annotate(**_OVERRIDES)


_locked_user = Prepared(_to_lock, -1)


@dataclass(frozen=True)
class Size:
    cpus: float
    memory_mb: int
    disk_mb: int


@dataclass(frozen=True)
class Wanted:
    """A size as it is asked for. What is missing depends on whose sandbox it will be."""

    cpus: float | None = None
    memory_mb: int | None = None
    disk_mb: int | None = None


@dataclass(frozen=True)
class Quotas:
    sandboxes: int
    memory_mb: int | None
    disk_mb: int | None


@dataclass(frozen=True)
class Used:
    sandboxes: int
    memory_mb: int
    disk_mb: int


SMALLEST = Size(cpus=0.1, memory_mb=64, disk_mb=64)


def server_quotas() -> Quotas:
    settings = config()
    return Quotas(
        settings.max_sandboxes_per_user,
        settings.max_memory_mb_per_user,
        settings.max_disk_mb_per_user,
    )


def overrides_in(row: User) -> dict[str, int]:
    """Of a user that `with_totals` gave."""
    given = {name.removeprefix("own_"): vars(row)[name] for name in _OVERRIDES}
    return {name: value for name, value in given.items() if value is not None}


def quotas_in(row: User) -> Quotas:
    return replace(server_quotas(), **overrides_in(row))


def largest(quotas: Quotas | None = None) -> Size:
    settings, quotas = config(), quotas or server_quotas()
    return Size(
        settings.max_cpus,
        min(settings.max_memory_mb, quotas.memory_mb or settings.max_memory_mb),
        min(settings.max_disk_mb, quotas.disk_mb or settings.max_disk_mb),
    )


def default(quotas: Quotas | None = None) -> Size:
    """A larger quota leaves it as it is, so that the warm pool still serves that user."""
    bounds = (Size(2, 2048, 10_240), largest(), largest(quotas))
    return Size(*map(min, *map(astuple, bounds)))


def checked_size(
    cpus: float | None, memory_mb: int | None, disk_mb: int | None, quotas: Quotas | None = None
) -> Size:
    usual = default(quotas)
    size = Size(
        usual.cpus if cpus is None else cpus,
        usual.memory_mb if memory_mb is None else memory_mb,
        usual.disk_mb if disk_mb is None else disk_mb,
    )
    for field, value in vars(size).items():
        least, most = getattr(SMALLEST, field), getattr(largest(quotas), field)
        if not least <= value <= most:
            where = "on this server" if most == getattr(largest(), field) else "with your quota"
            raise Invalid(
                "invalid_size", f"{field} must be from {least} to {most} {where}, not {value}."
            )
    return size


def settled(size: Size | Wanted | None, quotas: Quotas) -> Size:
    if isinstance(size, Size):
        return size
    return checked_size(**vars(size or Wanted()), quotas=quotas)


def with_totals(users: QuerySet[User]) -> QuerySet[User]:
    live = Q(sandboxes__deleted_at=None)
    # A deleted version that only other people still use is beyond its owner's power to free.
    in_use = Sandbox.objects.filter(template_version=OuterRef("pk"), owner=OuterRef(OuterRef("pk")))
    held = Q(retired_at=None) | Q(Exists(in_use))
    versions = TemplateVersion.objects.filter(held, template__owner=OuterRef("pk"))
    images = versions.values("template__owner").annotate(size=Sum("size_bytes")).values("size")
    return users.annotate(
        **_OVERRIDES,
        is_supervised=Exists(Supervision.objects.filter(user=OuterRef("pk"))),
        count=Count("sandboxes", filter=live),
        memory=Sum("sandboxes__memory_mb", filter=live & Q(sandboxes__state__in=AWAKE), default=0),
        disk=Sum("sandboxes__stored_bytes", filter=live, default=0) + Coalesce(Subquery(images), 0),
    )


_totals = Prepared(lambda pk: with_totals(User.objects.filter(pk=pk)), -1)


def standing_of(user: User) -> tuple[Used, Quotas]:
    row = _totals(user.pk)[0]
    return used_in(row), quotas_in(row)


def used_in(row: User) -> Used:
    totals = vars(row)
    return Used(totals["count"], totals["memory"], totals["disk"] // MIB)


def supervised_account() -> Problem:
    detail = "This account was made for a classroom. It gets its sandboxes from there."
    return Problem("supervised", detail, 403)


def lock_user(user: User) -> Quotas:
    """Take this before any sandbox's row, so that two transactions cannot wait for each other."""
    return next(map(quotas_in, _locked_user(user.pk)), server_quotas())


def require_quota(
    user: User, *, count: int = 0, memory_mb: int = 0, disk: bool = False, is_granted: bool = False
) -> None:
    """Refuse `count` more sandboxes, `memory_mb` more awake, or anything that holds more `disk`.

    The caller has locked the user. A supervised account gets only a sandbox that `is_granted`.
    """
    row = _totals(user.pk)[0]
    used, quotas = used_in(row), quotas_in(row)
    if count and vars(row)["is_supervised"] and not is_granted:
        raise supervised_account()
    if count and used.sandboxes + count > quotas.sandboxes:
        raise _exceeded(
            f"You have {used.sandboxes} of at most {quotas.sandboxes} sandboxes, "
            f"so there is no room for {count} more. Delete some"
        )
    most = quotas.memory_mb
    if memory_mb and most and used.memory_mb + memory_mb > most:
        raise _exceeded(
            f"Your running and paused sandboxes have {used.memory_mb} of at most {most} MB of "
            f"memory, so there is no room for {memory_mb} MB more. Stop some"
        )
    most = quotas.disk_mb
    if disk and most and used.disk_mb >= most:
        raise _exceeded(
            f"Your sandboxes, checkpoints and templates hold {used.disk_mb} MB of disk, and you "
            f"may have {most} MB. Delete some of them, or files"
        )


def _exceeded(detail: str) -> Conflict:
    return Conflict("quota_exceeded", f"{detail}, or ask an admin to raise your quota.")
