"""Previews: each port of each sandbox has an origin of its own, `PORT-ID.<preview domain>`."""

import hmac
import re
from functools import cache
from urllib.parse import urlsplit

from django.contrib.auth.models import User
from django.db import transaction

from forkyard.config import config
from sandboxes import audit, events, sealing
from sandboxes.actions.checks import locked
from sandboxes.errors import Conflict, NotFound
from sandboxes.models import Preview, Sandbox

MAX_PER_SANDBOX = 100


def are_available() -> bool:
    return config().preview_domain is not None


def origin(sandbox_id: str, port: int) -> str:
    if not are_available():
        raise Conflict(
            "previews_unavailable",
            "Previews need host names, and this server is reached by an address. Ask an admin to "
            "set FORKYARD_PREVIEW_DOMAIN.",
        )
    return f"{urlsplit(config().url).scheme}://{port}-{sandbox_id}.{config().preview_domain}"


def at_host(host: str) -> tuple[str, int] | None:
    """The sandbox's id and the port that a Host header names, if it is a preview's."""
    match = _host_pattern().fullmatch(host.lower()) if are_available() else None
    return (match[2], int(match[1])) if match and int(match[1]) <= 65_535 else None


@cache
def _host_pattern() -> re.Pattern[str]:
    domain = re.escape((config().preview_domain or "").partition(":")[0])
    return re.compile(rf"([1-9][0-9]{{0,4}})-([a-z0-9]{{12}})\.{domain}(?::[0-9]+)?")


def token(preview: Preview) -> str:
    """It is worked out, not stored, so the database alone does not give it away."""
    digest = hmac.digest(sealing.derived_key("preview tokens"), preview.id.encode(), "sha256")
    return f"fyp_{digest[:20].hex()}"


@transaction.atomic
def put(user: User, sandbox: Sandbox, port: int, *, is_public: bool, keeps_host: bool) -> Preview:
    sandbox = locked(user, sandbox)
    origin(sandbox.id, port)
    if sandbox.previews.exclude(port=port).count() >= MAX_PER_SANDBOX:
        detail = f"A sandbox can have {MAX_PER_SANDBOX} previews. Delete some."
        raise Conflict("too_many_previews", detail)
    options = {"is_public": is_public, "keeps_host": keeps_host}
    preview, _ = sandbox.previews.update_or_create(port=port, defaults=options)
    audit.record("preview.saved", actor=user, sandbox=sandbox, port=port, public=is_public)
    events.about(sandbox, "previews.changed")
    return preview


@transaction.atomic
def revoke(user: User, sandbox: Sandbox, port: int) -> None:
    if not locked(user, sandbox).previews.filter(port=port).delete()[0]:
        raise NotFound("preview_not_found", f"This sandbox has no preview of port {port}.")
    audit.record("preview.revoked", actor=user, sandbox=sandbox, port=port)
    events.about(sandbox, "previews.changed")
