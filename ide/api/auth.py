"""REST callers sign in with an API key, or with the session cookie and a CSRF token."""

from contextlib import suppress

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.security import HttpBearer
from ninja.utils import check_csrf

from ide.accounts.keys import user_for_key
from ide.accounts.sessions import user_for_session
from ide.api import limited_keys, rates
from ide.embeds import tokens
from sandboxes import scopes
from sandboxes.access import find_sandbox
from sandboxes.db import in_db
from sandboxes.errors import NotFound, Problem

FETCHED = "fetched_sandbox"
_COUNTED = "is_counted"


async def caller(request: HttpRequest) -> User:
    user = await identify(request)
    if not vars(request).get(_COUNTED):
        vars(request)[_COUNTED] = True
        rates.count(user)
    return user


async def identify(request: HttpRequest) -> User:
    """Asks the database afresh each time."""
    if header := request.headers.get("Authorization"):
        scheme, _, secret = header.partition(" ")
        if scheme.lower() == "bearer" and (user := await in_db(_by_key, request, secret.strip())):
            return user
        raise Problem(
            "invalid_key",
            "This API key is unknown, expired or revoked. Send `Authorization: Bearer fy_...`.",
            401,
        )
    session_key = request.COOKIES.get(settings.SESSION_COOKIE_NAME)
    if session_key and (visitor := await in_db(user_for_session, session_key)):
        if check_csrf(request) is not None:
            raise Problem("csrf_failed", "The page is out of date. Reload it.", 403)
        return visitor
    raise Problem("unauthenticated", "Sign in, or send `Authorization: Bearer fy_...`.", 401)


def _by_key(request: HttpRequest, secret: str) -> User | None:
    """Also fetches the route's sandbox, because the trip to this thread costs more than a query."""
    user = tokens.reader(secret)
    if not user and (user := user_for_key(secret)):
        scopes.note_key(user, lambda: user_for_key(secret) is not None)
    arguments = request.resolver_match.kwargs if request.resolver_match else {}
    if user:
        limited_keys.admit(request, user)
    if user and "sandbox_id" in arguments:
        vars(request).pop(FETCHED, None)
        with suppress(NotFound):
            vars(request)[FETCHED] = find_sandbox(user, arguments["sandbox_id"])
    return user


class ApiKey(HttpBearer):
    """Names the scheme in the OpenAPI schema."""

    async def __call__(self, request: HttpRequest) -> User:
        return await self.authenticate(request, "")

    async def authenticate(self, request: HttpRequest, token: str) -> User:
        return await caller(request)
