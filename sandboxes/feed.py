"""Events: the audit entries of a user's sandboxes, as programs get them."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Self

from django.contrib.auth.models import User
from django.db import connection
from django.db.models import QuerySet
from pydantic import BaseModel, Field

from sandboxes.models import AuditEntry, Delivery, Webhook
from sandboxes.prepared import Prepared
from sandboxes.scopes import scope_of

_webhooks = Prepared(lambda owner: Webhook.objects.filter(owner=owner), -1)


class Event(BaseModel):
    id: int = Field(description="Later events have larger ones.")
    type: str = Field(examples=["sandbox.running"])
    at: datetime
    sandbox_id: str | None
    actor: str | None = Field(description="A user's name, or null for the server.")
    details: dict[str, Any]

    @classmethod
    def of(cls, entry: AuditEntry) -> Self:
        return cls(
            id=entry.pk,
            type=entry.action,
            at=entry.at,
            sandbox_id=entry.sandbox_id or None,
            actor=entry.actor_name or None,
            details=entry.details,
        )


def entries_of(user: User) -> QuerySet[AuditEntry]:
    entries = AuditEntry.objects.filter(owner=user).order_by("pk")
    scope = scope_of(user)
    return entries.filter(sandbox_id=scope.sandbox_id) if scope and scope.sandbox_id else entries


def is_wanted(event_type: str, patterns: Iterable[str]) -> bool:
    return any(
        event_type.startswith(pattern[:-1]) if pattern.endswith("*") else event_type == pattern
        for pattern in patterns
    )


def queue_deliveries(entry: AuditEntry) -> None:
    for webhook in _webhooks(entry.owner_id or 0):
        if is_wanted(entry.action, webhook.events) and hold(webhook):
            Delivery.objects.create(webhook=webhook, event=entry, due_at=entry.at)


def hold(webhook: Webhook) -> bool:
    """Whether it is still there. If so, it cannot be deleted until this transaction ends."""
    if connection.vendor == "sqlite":  # It has one writer at a time.
        return True
    # Django has no lock this weak. A stronger one would make a user's actions wait for each other.
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM sandboxes_webhook WHERE id = %s FOR KEY SHARE", [webhook.pk])
        return cursor.fetchone() is not None
