"""What several actions do first."""

from django.contrib.auth.models import User

from sandboxes import limits, placement
from sandboxes.access import no_such_sandbox
from sandboxes.errors import Conflict, pool_full
from sandboxes.models import Sandbox, State


def payer(user: User, sandbox: Sandbox) -> User:
    """Whoever uses a sandbox, it counts against its owner's quotas."""
    return User(pk=sandbox.owner_id or user.pk)


def locked(user: User | None, sandbox: Sandbox) -> Sandbox:
    """The sandbox as it is now, and stays until the transaction ends."""
    if user:
        limits.lock_user(payer(user, sandbox))
    for fresh in Sandbox.objects.select_for_update().filter(pk=sandbox.pk, deleted_at=None):
        return fresh
    raise no_such_sandbox()


def require_owners_quota(
    user: User, sandbox: Sandbox, *, memory_mb: int = 0, disk: bool = False
) -> None:
    try:
        limits.require_quota(payer(user, sandbox), memory_mb=memory_mb, disk=disk)
    except Conflict as refusal:
        if sandbox.owner_id not in (None, user.pk):
            raise Conflict(refusal.code, "The sandbox's owner has no quota left.") from None
        raise


def require_room(host_name: str) -> None:
    if not placement.named(host_name)[0].pool_has_room:
        raise pool_full()


def require_disk(sandbox: Sandbox) -> None:
    if sandbox.needs_setup:
        raise Conflict("no_disk", "This sandbox is not set up yet. Try again once it has started.")
    if not sandbox.has_disk and sandbox.state != State.STARTING:
        raise Conflict("no_disk", "This sandbox never started, so it has no disk yet.")
