"""How large a sandbox may be, and how many a user may have."""

from dataclasses import dataclass

from django.contrib.auth.models import User

from forkyard.config import config
from sandboxes.access import sandboxes_of
from sandboxes.errors import Conflict, Invalid


@dataclass(frozen=True)
class Size:
    cpus: float
    memory_mb: int
    disk_mb: int


SMALLEST = Size(cpus=0.1, memory_mb=64, disk_mb=64)


def largest() -> Size:
    return Size(config().max_cpus, config().max_memory_mb, config().max_disk_mb)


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


def reserve_quota(user: User, count: int) -> None:
    """Refuse `count` more sandboxes, or hold the user's place until the transaction ends."""
    User.objects.select_for_update(no_key=True).get(pk=user.pk)
    owned, most = sandboxes_of(user).count(), config().max_sandboxes_per_user
    if owned + count > most:
        raise Conflict(
            "quota_exceeded",
            f"You have {owned} of at most {most} sandboxes, so there is no room for {count} more. "
            "Delete some, or ask an admin to raise FORKYARD_MAX_SANDBOXES_PER_USER.",
        )
