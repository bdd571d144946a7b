"""API keys: `fy_<hex>`, shown once."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from ide.accounts import tokens
from ide.accounts.models import NAME_LENGTH, ApiKey
from ide.accounts.users import announce_access_change
from sandboxes import audit, scopes
from sandboxes.access import get_sandbox
from sandboxes.errors import Invalid, NotFound
from sandboxes.models import Role
from sandboxes.prepared import Prepared

PREFIX_LENGTH = len("fy_") + 6
# Coarse, so that a busy agent does not turn each read into a database write.
LAST_USED_PRECISION = timedelta(minutes=1)

_usable_key = Prepared(
    lambda digest: ApiKey.objects.select_related("user").filter(
        digest=digest, user__is_active=True
    ),
    "digest",
)


@transaction.atomic
def create_api_key(
    user: User,
    name: str,
    *,
    expires_in_s: int | None = None,
    read_only: bool = False,
    sandbox_id: str | None = None,
) -> tuple[ApiKey, str]:
    """Return the new key's record and its secret, which cannot be read again."""
    name = name.strip()
    if not 0 < len(name) <= NAME_LENGTH:
        raise Invalid("invalid_name", f"Give the key a name of 1 to {NAME_LENGTH} characters.")
    secret = f"fy_{tokens.new_token()}"
    key = ApiKey.objects.create(
        user=user,
        name=name,
        digest=tokens.digest(secret),
        prefix=secret[:PREFIX_LENGTH],
        expires_at=timezone.now() + timedelta(seconds=expires_in_s) if expires_in_s else None,
        is_read_only=read_only,
        sandbox=None if sandbox_id is None else get_sandbox(user, sandbox_id, Role.VIEWER),
    )
    audit.record("key.created", actor=user, key=key.id, name=name)
    return key, secret


@transaction.atomic
def revoke_api_key(user: User, key_id: str) -> None:
    if not (tokens.is_id(key_id) and user.api_keys.filter(id=key_id).delete()[0]):
        raise NotFound("key_not_found", "You have no API key with that id.")
    audit.record("key.revoked", actor=user, key=key_id)
    announce_access_change(user)


def user_for_key(secret: str) -> User | None:
    """The active user whom `secret` belongs to, within the key's scope. Notes that it was used."""
    key, now = next(iter(_usable_key(tokens.digest(secret))), None), timezone.now()
    if key is None or (key.expires_at and key.expires_at <= now):
        return None
    if key.is_read_only or key.sandbox_id:
        scopes.limit(key.user, scopes.Scope(key.is_read_only, key.sandbox_id))
    if key.last_used_at is None or now - key.last_used_at >= LAST_USED_PRECISION:
        ApiKey.objects.filter(id=key.id).update(last_used_at=now)
    return key.user
