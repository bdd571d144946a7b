from typing import Any

from django.contrib.auth.models import User

from sandboxes import feed
from sandboxes.models import AuditEntry, Sandbox


def record(
    action: str, *, actor: User | None, sandbox: Sandbox | None = None, **details: Any
) -> None:
    """Call this inside the transaction that makes the change. No actor means the server."""
    if sandbox and sandbox.owner_id is None:
        return
    entry = AuditEntry.objects.create(
        action=action,
        actor=actor,
        actor_name=actor.username if actor else "",
        sandbox_id=sandbox.id if sandbox else "",
        owner_id=sandbox.owner_id if sandbox else None,
        details=details,
    )
    if entry.owner_id:
        feed.queue_deliveries(entry)
