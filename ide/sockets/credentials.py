"""Who is at the other end of a WebSocket, and whether they still may be."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User
from django.http import parse_cookie
from django.http.request import split_domain_port, validate_host

from forkyard.config import config
from ide.accounts.keys import user_for_key
from ide.accounts.sessions import user_for_session
from ide.embeds import tokens
from sandboxes.errors import Problem


class Credentials:
    def __init__(self, raw_headers: Iterable[tuple[bytes, bytes]]) -> None:
        self._headers = {name.decode(): value.decode("latin1") for name, value in raw_headers}

    def origin_is_ours(self) -> bool:
        """Browsers send cookies along with any site's WebSocket, but they also name the site."""
        origin = self._headers.get("origin")
        if origin is None:
            return "authorization" in self._headers or "cookie" not in self._headers
        host = self._headers.get("host", "")
        if not validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS):
            return False
        return origin in (config().url, f"{urlsplit(config().url).scheme}://{host}")

    @property
    def reader_token(self) -> str | None:
        """A page cannot set a socket's headers, so it offers this as the subprotocol."""
        offered = self._headers.get("sec-websocket-protocol", "").strip()
        return offered if offered.startswith(tokens.PREFIX) and "," not in offered else None

    def user(self) -> User:
        """Asks the database afresh each time."""
        if self.reader_token:
            user = tokens.reader(self.reader_token)
        elif header := self._headers.get("authorization"):
            scheme, _, secret = header.partition(" ")
            user = user_for_key(secret.strip()) if scheme.lower() == "bearer" else None
        else:
            key = parse_cookie(self._headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
            user = user_for_session(key)
        if user:
            return user
        raise Problem("unauthenticated", "Sign in again, or use an API key that is valid.", 401)
