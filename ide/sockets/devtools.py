"""/ws/sandboxes/ID/desktop/cdp: the Chrome DevTools Protocol of the desktop's Chromium."""

import base64
import json
import time
from contextlib import closing, suppress
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import parse_qs, urlsplit

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from forkyard.config import config
from guest.desktop import MAX_DEVTOOLS_MESSAGE
from guest.tasks import race
from ide.sockets.base import SandboxConsumer, bad_message
from sandboxes import activity, sealing
from sandboxes.client import desktop
from sandboxes.errors import Problem
from sandboxes.models import Role

TOKEN_LIFETIME_S = 3600
# A client that has gone quiet for this long no longer keeps the sandbox awake.
_QUIET_S = 2


def _cipher(sandbox_id: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(sealing.derived_key(f"cdp tokens of {sandbox_id}")))


def address(request: HttpRequest, sandbox_id: str) -> tuple[str, datetime]:
    """The token is the caller's own credential, encrypted for this sandbox's socket alone.

    So it needs no row, and whatever revokes the credential ends the token and its connections.
    """
    if key := request.headers.get("Authorization"):
        header = {"authorization": key}
    else:
        name = settings.SESSION_COOKIE_NAME
        header = {"cookie": f"{name}={request.COOKIES[name]}"}
    token = _cipher(sandbox_id).encrypt(json.dumps(header).encode()).decode()
    origin = config().url.replace("http", "ws", 1)
    expires_at = timezone.now() + timedelta(seconds=TOKEN_LIFETIME_S)
    return f"{origin}/ws/sandboxes/{sandbox_id}/desktop/cdp?token={token}", expires_at


class DevToolsConsumer(SandboxConsumer):
    role = Role.EDITOR
    max_message = MAX_DEVTOOLS_MESSAGE

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if tokens := parse_qs(scope["query_string"].decode("latin1")).get("token"):
            # With a bad token there is no credential, which is refused in the usual way.
            # No other site has the token, so where the caller comes from does not matter.
            headers = {"origin": config().url, "host": urlsplit(config().url).netloc}
            with suppress(InvalidToken, ValueError):
                cipher = _cipher(scope["url_route"]["kwargs"]["sandbox_id"])
                headers |= json.loads(cipher.decrypt(tokens[0], TOKEN_LIFETIME_S))
            encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
            scope = scope | {"headers": encoded}
        await super().__call__(scope, receive, send)

    async def serve(self) -> None:
        self._busy_until = 0.0
        with closing(await desktop.open_devtools(self.sandbox)) as browser:
            await race(self._pass_answers(browser), self._pass_requests(browser))

    async def _pass_answers(self, browser: desktop.DevTools) -> None:
        while True:
            await self.send_text(await browser.receive())

    async def _pass_requests(self, browser: desktop.DevTools) -> None:
        while isinstance(message := await self.next_frame(), str):
            if not self._is_busy():
                activity.note_call(self.sandbox.id, self._is_busy)
            self._busy_until = time.monotonic() + _QUIET_S
            with suppress(Problem):  # `_pass_answers` reports it, after the last answer.
                await browser.send(message)
        raise bad_message("This socket takes only text frames.")

    def _is_busy(self) -> bool:
        return time.monotonic() < self._busy_until
