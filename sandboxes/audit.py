from typing import Any

from django.contrib.auth.models import User

from sandboxes.models import AuditEntry, Sandbox


def record(
    action: str, *, actor: User | None, sandbox: Sandbox | None = None, **details: Any
) -> None:
    """Call this inside the transaction that makes the change. No actor means the server."""
    if sandbox and sandbox.owner_id is None:
        return
    AuditEntry.objects.create(
        action=action,
        actor=actor,
        actor_name=actor.username if actor else "",
        sandbox_id=sandbox.id if sandbox else "",
        details=details,
    )
