"""Users' secrets, and what a sandbox's processes and its gateway get of them.

A sandbox holds only names, which are looked up among its present owner's secrets.
"""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from cryptography.fernet import InvalidToken
from django.contrib.auth.models import User
from django.db import transaction

from sandboxes import audit, events, limits, sealing
from sandboxes.access import sandboxes_of
from sandboxes.errors import Conflict, Invalid, NotFound
from sandboxes.models import Sandbox, Secret
from sandboxes.network import rules
from sandboxes.prepared import Prepared

MAX_PER_USER = 100
MAX_BYTES_PER_USER = 256 * 1024
PLACEHOLDER_PREFIX = "forkyard-placeholder-"
_FORMAT = "1"

_owned = Prepared(lambda pk: Secret.objects.filter(owner=pk).order_by("name"), -1)


@transaction.atomic
def put(
    user: User, name: str, value: str | None, hosts: list[str] | None, is_default: bool | None
) -> tuple[Secret, bool]:
    """None leaves a field as it is. Also says whether the secret is new."""
    limits.lock_user(user)
    others = list(user.secrets.exclude(name=name))
    secret = user.secrets.filter(name=name).first()
    if is_new := secret is None:
        if value is None:
            raise Invalid("invalid_request", f"value: {name} is a new secret, so it needs one.")
        if len(others) >= MAX_PER_USER:
            raise Conflict("too_many_secrets", f"You can have {MAX_PER_USER} secrets. Delete some.")
    placeholder = f"{PLACEHOLDER_PREFIX}{secrets.token_hex(12)}"
    secret = secret or Secret(owner=user, name=name, placeholder=placeholder)
    value = _opened(secret) if value is None else value
    secret.sealed_value = f"{_FORMAT}:{sealing.cipher('secrets').encrypt(value.encode()).decode()}"
    secret.size = len(value.encode())
    secret.hosts = secret.hosts if hosts is None else hosts
    secret.is_default = secret.is_default if is_default is None else is_default
    if secret.size + sum(other.size for other in others) > MAX_BYTES_PER_USER:
        detail = f"Your secrets can hold {MAX_BYTES_PER_USER} bytes in all. Delete some."
        raise Conflict("too_many_secrets", detail)
    if secret.hosts and not (value.isascii() and value.isprintable() and value == value.strip()):
        raise Invalid(
            "invalid_request",
            "value: a secret that is bound to hosts goes into HTTP headers, so it must be one line "
            "of ASCII with no space at either end.",
        )
    secret.save()
    audit.record("secret.saved", actor=user, name=name, hosts=secret.hosts)
    events.publish(user.pk, {"type": "secrets.changed"})
    return secret, is_new


@transaction.atomic
def delete(user: User, name: str) -> None:
    limits.lock_user(user)
    if not user.secrets.filter(name=name).delete()[0]:
        raise NotFound("secret_not_found", "You have no secret of that name.")
    # Or a later secret of the same name would reach them unasked.
    for sandbox in sandboxes_of(user).exclude(secret_names=[]):
        if name in sandbox.secret_names:
            sandbox.change(secret_names=[other for other in sandbox.secret_names if other != name])
            events.sandbox_changed(sandbox)
    audit.record("secret.deleted", actor=user, name=name)
    events.publish(user.pk, {"type": "secrets.changed"})


def checked_names(user: User, names: Sequence[str] | None) -> list[str]:
    """The names for a sandbox to hold. None stands for the user's default secrets."""
    if names == []:
        return []
    known = {secret.name: secret.is_default for secret in _owned(user.pk)}
    if names is None:
        return [name for name, is_default in known.items() if is_default]
    if unknown := [name for name in names if name not in known]:
        detail = f"You have no secret {unknown[0]}. Make it with PUT /secrets/{unknown[0]}."
        raise Invalid("unknown_secret", detail)
    return sorted(set(names))


def variables(sandbox: Sandbox) -> dict[str, str]:
    return {
        secret.name: secret.placeholder if secret.hosts else _opened(secret)
        for secret in _held_by(sandbox)
    }


class Bound(NamedTuple):
    """A secret that is bound to hosts, still sealed."""

    name: str
    hosts: list[str]
    placeholder: str
    sealed_value: str

    def goes_to(self, host: str, port: int) -> bool:
        return any(rules.parse(bound).matches(host, port) for bound in self.hosts)


def bound(sandbox: Sandbox) -> list[Bound]:
    held = (secret for secret in _held_by(sandbox) if secret.hosts)
    return [Bound(each.name, each.hosts, each.placeholder, each.sealed_value) for each in held]


def values_by_placeholder(chosen: Sequence[Bound]) -> dict[bytes, bytes]:
    values = {}
    for secret in chosen:
        with suppress(Conflict):  # The sandbox's commands say what is wrong.
            values[secret.placeholder.encode()] = _opened(secret).encode()
    return values


def _held_by(sandbox: Sandbox) -> list[Secret]:
    if not sandbox.secret_names or sandbox.owner_id is None:
        return []
    held = Secret.objects.filter(owner=sandbox.owner_id, name__in=sandbox.secret_names)
    return list(held.order_by("name"))


def _opened(secret: Secret | Bound) -> str:
    try:
        return sealing.cipher("secrets").decrypt(secret.sealed_value.partition(":")[2]).decode()
    except InvalidToken:
        raise Conflict(
            "secret_unreadable",
            f"The secret {secret.name} cannot be decrypted, because the server's secret key has "
            "changed. Set its value again, or delete it.",
        ) from None
