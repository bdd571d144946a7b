"""Who may do what: API keys, a sandbox's two tokens, and signed URLs. Use a database thread.

A token is worked out from a sandbox and the key that asked for it, so it ends with that key.
"""

import base64
import hashlib
import hmac
import time
from collections.abc import Iterator
from typing import Literal

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from ide.accounts import tokens
from ide.accounts.keys import user_for_key
from ide.accounts.models import ApiKey
from ide.e2b import lifecycle
from ide.e2b.http import Request
from ide.e2b.models import Profile
from sandboxes import access, sealing
from sandboxes.actions.checks import locked
from sandboxes.errors import NotFound, Problem
from sandboxes.models import Sandbox
from sandboxes.prepared import Prepared
from sandboxes.scopes import scope_of

Purpose = Literal["envd", "traffic"]
HEADERS: dict[Purpose, str] = {"envd": "x-access-token", "traffic": "e2b-traffic-access-token"}
_KEYS_REMEMBERED = 16

_by_digest = Prepared(lambda digest: ApiKey.objects.filter(digest=digest), "digest")
_by_id = Prepared(
    lambda pk: ApiKey.objects.select_related("user").filter(pk=pk, user__is_active=True), "id"
)


def _refused(detail: str) -> Problem:
    return Problem("unauthenticated", detail, 401)


def not_running() -> Problem:
    """The SDKs look for the words `was not found`."""
    return Problem("sandbox_gone", "The sandbox was not found, or is paused", 502)


def admit_to_api(request: Request) -> None:
    given = request.header("x-api-key") or request.header("authorization").removeprefix("Bearer ")
    # Older SDKs insist on E2B's own prefix.
    secret = "fy_" + given.removeprefix("e2b_") if given.startswith("e2b_") else given
    user, found = user_for_key(secret), _by_digest(tokens.digest(secret))
    if not (user and found):
        raise _refused("The API key is missing, unknown or revoked. See `forkyard e2b-env`.")
    if scope_of(user):
        detail = "E2B's API takes no key that is read-only or for one sandbox. Use another key."
        raise Problem("key_limited", detail, 403)
    request.user, request.key_id = user, found[0].id


def own_sandbox(request: Request) -> Sandbox:
    """The one that an API route names."""
    sandbox = access.get_sandbox(request.user, request.arguments["sandbox"])
    if lifecycle.has_expired(sandbox):
        raise access.no_such_sandbox()
    return sandbox


def token(purpose: Purpose, sandbox_id: str, key_id: str) -> str:
    key = sealing.derived_key(f"e2b {purpose} tokens")
    digest = hmac.digest(key, f"{sandbox_id} {key_id}".encode(), "sha256")
    return f"{key_id}_{digest[:20].hex()}"


def grant(request: Request, sandbox: Sandbox) -> Profile:
    """Note that the caller's key has tokens for the sandbox, which a signed URL does not say."""
    profile = lifecycle.profile_of(sandbox)
    if request.key_id not in profile.key_ids:
        with transaction.atomic():
            profile = lifecycle.profile_of(locked(request.user, sandbox))
            profile.key_ids = [request.key_id, *profile.key_ids][:_KEYS_REMEMBERED]
            profile.save()
    return profile


def holder(purpose: Purpose, sandbox_id: str, given: str) -> User | None:
    key_id = given.partition("_")[0]
    if hmac.compare_digest(given.encode(), token(purpose, sandbox_id, key_id).encode()):
        for key in _by_id(key_id):
            if not key.expires_at or key.expires_at > timezone.now():
                return key.user
    return None


def _all_tokens(sandbox_id: str) -> Iterator[tuple[str, str]]:
    profiles = Profile.objects.filter(sandbox__deleted_at=None)
    if sandbox_id:
        profiles = profiles.filter(pk=sandbox_id if tokens.is_id(sandbox_id) else None)
    for found_id, key_ids in profiles.values_list("pk", "key_ids"):
        for key_id in key_ids:
            yield found_id, token("envd", found_id, key_id)


def redeem_signature(request: Request) -> None:
    """Give a signed URL's request the sandbox and the token that it was signed with."""
    query, expiry = request.query, request.query.get("signature_expiration")
    operation = "read" if request.method == "GET" else "write"
    start = f"{query.get('path', '')}:{operation}:{query.get('username', '')}:"
    end = "" if expiry is None else f":{expiry}"
    for sandbox_id, candidate in _all_tokens(request.header("e2b-sandbox-id")):
        digest = hashlib.sha256(f"{start}{candidate}{end}".encode()).digest()
        expected = b"v1_" + base64.b64encode(digest).rstrip(b"=")
        if hmac.compare_digest(expected, query["signature"].encode()):
            if expiry is not None and not (expiry.isdecimal() and float(expiry) >= time.time()):
                raise _refused("signature is already expired")
            request.headers |= {"e2b-sandbox-id": sandbox_id, HEADERS["envd"]: candidate}
            request.headers.pop("authorization", None)  # It could name a user that was not signed.
            return
    raise _refused("invalid signature")


def admit_to_sandbox(request: Request, purposes: tuple[Purpose, ...]) -> None:
    sandbox_id = request.header("e2b-sandbox-id")
    holders = (holder(each, sandbox_id, request.header(HEADERS[each])) for each in purposes)
    if not (user := next(filter(None, holders), None)):
        raise _refused("The sandbox's access token is missing or wrong, or its key was revoked.")
    try:
        sandbox = access.get_sandbox(user, sandbox_id)
    except NotFound:
        raise not_running() from None
    if lifecycle.has_expired(sandbox):
        raise not_running()
    request.user, request.sandbox, request.profile = user, sandbox, lifecycle.profile_of(sandbox)
