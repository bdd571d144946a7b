"""What a reader holds. Each is worked out from a fork's id, and is useless once that fork ends."""

import hmac

from django.contrib.auth.models import User

from sandboxes import scopes, sealing

PREFIX = "fyr_"
_ID_LENGTH = 12


def token(sandbox_id: str) -> str:
    return PREFIX + _signed("reader tokens", sandbox_id)


def reader(secret: str) -> User | None:
    if not secret.startswith(PREFIX):
        return None
    sandbox_id = _checked("reader tokens", secret.removeprefix(PREFIX))
    return scopes.anonymous(sandbox_id) if sandbox_id else None


def copy_ticket(sandbox_id: str) -> str:
    """It travels in a URL, so it is not the token: it only lets a signed-in user take a copy."""
    return _signed("copy tickets", sandbox_id)


def fork_to_copy(ticket: str) -> str | None:
    return _checked("copy tickets", ticket)


def _signed(purpose: str, sandbox_id: str) -> str:
    digest = hmac.digest(sealing.derived_key(purpose), sandbox_id.encode(), "sha256")
    return sandbox_id + digest[:20].hex()


def _checked(purpose: str, signed: str) -> str | None:
    sandbox_id = signed[:_ID_LENGTH]
    is_sound = signed.isascii() and hmac.compare_digest(signed, _signed(purpose, sandbox_id))
    return sandbox_id if is_sound else None
