"""The public keys with which users connect over SSH."""

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from ide.accounts import public_keys, tokens
from ide.accounts.models import NAME_LENGTH, SshKey
from ide.accounts.users import announce_access_change
from sandboxes import audit
from sandboxes.errors import Conflict, NotFound

MAX_KEYS = 100


def add(user: User, pasted: str, name: str) -> SshKey:
    """With no name, the key's comment serves."""
    return _save(user, public_keys.parse(pasted), name)


@transaction.atomic
def _save(user: User, parsed: public_keys.PublicKey, name: str) -> SshKey:
    if own := user.ssh_keys.filter(digest=parsed.fingerprint).first():
        raise Conflict("duplicate_key", f"You have added this key already, as {own.name}.")
    if user.ssh_keys.count() >= MAX_KEYS:
        raise Conflict("too_many_keys", f"You have {MAX_KEYS} SSH keys. Delete one first.")
    name = (name.strip() or parsed.comment or parsed.text.split()[0])[:NAME_LENGTH]
    try:
        key = SshKey.objects.create(
            user=user, name=name, digest=parsed.fingerprint, public_key=parsed.text
        )
    except IntegrityError:
        raise Conflict(
            "duplicate_key",
            "Another account has this key, and a key can belong to only one. Delete it there, or "
            "make a new one with `ssh-keygen -t ed25519`.",
        ) from None
    audit.record("ssh_key.added", actor=user, key=key.id, name=name, fingerprint=key.digest)
    return key


@transaction.atomic
def delete(user: User, key_id: str) -> None:
    if not (tokens.is_id(key_id) and user.ssh_keys.filter(id=key_id).delete()[0]):
        raise NotFound("key_not_found", "You have no SSH key with that id.")
    audit.record("ssh_key.deleted", actor=user, key=key_id)
    announce_access_change(user)


def usable(fingerprint: str) -> SshKey | None:
    keys = SshKey.objects.select_related("user")
    return keys.filter(digest=fingerprint, user__is_active=True).first()
