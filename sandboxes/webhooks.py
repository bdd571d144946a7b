"""Webhooks: setting them up, signing, and the turns of a delivery. The gateway sends them."""

import base64
import hmac
from collections import Counter
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Min
from django.db.models.functions import Now
from django.utils import timezone

from forkyard.config import config
from sandboxes import audit, feed, limits, sealing
from sandboxes.errors import Conflict, Invalid, NotFound
from sandboxes.models import AuditEntry, Delivery, Webhook
from sandboxes.network import policy, rules
from sandboxes.prepared import any_of

MAX_WEBHOOKS = 10
TIMEOUT_S = 10
RETRY_AFTER_S = (1, 5, 30, 300, 1800, 7200, 18_000, 36_000)
KEPT_FOR = timedelta(days=7)
# A sender that dies leaves its delivery to another after this.
_CLAIMED_FOR = timedelta(seconds=3 * TIMEOUT_S)
# So that one user's dead addresses cannot hold up the others'.
_AT_ONCE_FOR_A_USER = 8
PRIVATE = (
    "{} is not a public address. The operator can allow it with FORKYARD_EGRESS_ALLOW_PRIVATE."
)


def destination(url: str) -> tuple[str, int]:
    """The host and the port. Raises ValueError."""
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").rstrip("."), parts.port
    except ValueError:
        raise ValueError("is not an address") from None
    if parts.scheme not in ("http", "https") or port == 0:
        raise ValueError("must start with http:// or https://")
    if not (url.isascii() and url.isprintable()) or " " in url:
        raise ValueError("must have only ASCII, with no spaces: percent-encode the rest")
    if not (rules.as_address(host) or rules.is_name(host)):
        raise ValueError("must have a host name or an IP address")
    if parts.username is not None:
        raise ValueError("must not hold a password: check the signature instead")
    return host, port or (443 if parts.scheme == "https" else 80)


def egress_policy(own_addresses: frozenset[rules.Address]) -> policy.Policy:
    """That of a sandbox with `public` egress."""
    return policy.Policy.of(
        {}, list(map(rules.parse, config().egress_allow_private)), own_addresses
    )


@transaction.atomic
def create(user: User, url: str, events: list[str]) -> Webhook:
    """A name is judged at each delivery, by what it resolves to then."""
    host, port = destination(url)
    address = rules.as_address("127.0.0.1" if host in ("localhost", policy.HOST_NAME) else host)
    if address and egress_policy(frozenset()).judge(host, port, address):
        raise Invalid("private_address", PRIVATE.format(host))
    limits.lock_user(user)
    if user.webhooks.count() >= MAX_WEBHOOKS:
        raise Conflict("too_many_webhooks", f"You may have {MAX_WEBHOOKS} webhooks. Delete some.")
    webhook = user.webhooks.create(url=url, events=events)
    audit.record("webhook.created", actor=user, webhook=webhook.id, host=host)
    return webhook


def find(user: User, webhook_id: str) -> Webhook:
    for webhook in user.webhooks.all():
        if webhook.id == webhook_id:
            return webhook
    raise _no_such_webhook()


def _no_such_webhook() -> NotFound:
    return NotFound("webhook_not_found", "You have no webhook with that id.")


@transaction.atomic
def delete(user: User, webhook_id: str) -> None:
    # Locked first, so that no delivery is added between the deletion of those it has and its own.
    for webhook in user.webhooks.select_for_update().filter(pk=find(user, webhook_id).pk):
        webhook.delete()
    audit.record("webhook.deleted", actor=user, webhook=webhook_id)


@transaction.atomic
def ping(user: User, webhook_id: str) -> Delivery:
    if not feed.hold(webhook := find(user, webhook_id)):
        raise _no_such_webhook()
    event = AuditEntry.objects.create(
        action="webhook.ping", actor=user, actor_name=user.username, details={"webhook": webhook_id}
    )
    return webhook.deliveries.create(event=event, due_at=event.at)


@transaction.atomic
def redeliver(user: User, webhook_id: str, delivery_id: str) -> Delivery:
    deliveries = find(user, webhook_id).deliveries.select_related("event")
    is_id = delivery_id.isascii() and delivery_id.isalnum()
    if not (is_id and deliveries.filter(pk=delivery_id).update(due_at=timezone.now(), attempts=0)):
        raise NotFound("delivery_not_found", "This webhook has no delivery with that id.")
    return deliveries.get(pk=delivery_id)


def _key(webhook_id: str) -> bytes:
    """It is worked out, not stored, so the database alone does not give it away."""
    return hmac.digest(sealing.derived_key("webhooks"), webhook_id.encode(), "sha256")


def secret_of(webhook: Webhook) -> str:
    return f"whsec_{base64.b64encode(_key(webhook.id)).decode()}"


def signed_headers(delivery: Delivery, body: bytes) -> dict[str, str]:
    """As the Standard Webhooks specification has them."""
    now = int(timezone.now().timestamp())
    signed = f"{delivery.id}.{now}.".encode() + body
    signature = base64.b64encode(hmac.digest(_key(delivery.webhook_id), signed, "sha256"))
    return {
        "webhook-id": delivery.id,
        "webhook-timestamp": str(now),
        "webhook-signature": f"v1,{signature.decode()}",
    }


_any_due = any_of(lambda: Delivery.objects.filter(due_at__lte=Now()))


def claim_due(under_way: list[Delivery]) -> list[Delivery]:
    """Oldest first. Of several gateways, the database gives each delivery to one."""
    now, claimed = timezone.now(), []
    if not _any_due():
        return []
    busy = Counter(delivery.webhook.owner_id for delivery in under_way)
    due = Delivery.objects.filter(due_at__lte=now, webhook__owner__is_active=True)
    owners = due.values("webhook__owner").annotate(first=Min("due_at")).order_by("first")
    for owner_id in owners.values_list("webhook__owner", flat=True)[:100]:
        theirs = due.filter(webhook__owner=owner_id).select_related("webhook", "event")
        for delivery in theirs.order_by("due_at")[: _AT_ONCE_FOR_A_USER - busy[owner_id]]:
            if due.filter(pk=delivery.pk).update(due_at=now + _CLAIMED_FOR):
                claimed.append(delivery)
    return claimed


def settle(delivery: Delivery, status: int | None, error: str, *, is_final: bool = False) -> None:
    """With no error, it was delivered."""
    now = timezone.now()
    due_at: datetime | None = None
    if error and not is_final and delivery.attempts < len(RETRY_AFTER_S):
        due_at = now + timedelta(seconds=RETRY_AFTER_S[delivery.attempts])
    Delivery.objects.filter(pk=delivery.pk).update(
        attempts=delivery.attempts + 1,
        due_at=due_at,
        delivered_at=None if error else now,
        status=status,
        error=error,
    )


def forget_old_deliveries() -> None:
    Delivery.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
