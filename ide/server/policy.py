"""The content security policy of the app's own pages: no script runs but the built files."""

import secrets
from collections.abc import Awaitable, Callable

from django.http import HttpRequest, HttpResponseBase
from django.utils.decorators import async_only_middleware

from forkyard.config import config
from ide.server import observing

Respond = Callable[[HttpRequest], Awaitable[HttpResponseBase]]

_HEADER = "Content-Security-Policy"
_SOURCES = {
    "default-src": "'none'",
    "base-uri": "'none'",
    "form-action": "'self'",
    # The editor and the terminal write their own style sheets.
    "style-src": "'self' 'unsafe-inline'",
    "font-src": "'self' data:",
    # Markdown may show any site's pictures.
    "img-src": "'self' data: blob: https:",
    "media-src": "'self' data: blob:",
    # This also governs where a previewed app may send its own frame.
    "frame-src": "'self' https: http:",
}


@async_only_middleware
def middleware(respond: Respond) -> Respond:
    async def add_policy(request: HttpRequest) -> HttpResponseBase:
        nonce = vars(request)["nonce"] = secrets.token_urlsafe(12)
        response = await respond(request)
        observing.note_route(request)
        own = response.get(_HEADER, "")
        # What is sandboxed has no origin, and is there to run other people's scripts.
        if not own.startswith("sandbox"):
            sources = _SOURCES | {
                "script-src": f"'self' 'nonce-{nonce}'",
                "connect-src": f"'self' blob: ws{config().url.removeprefix('http')}",
            }
            if response.get("X-Frame-Options") == "DENY":
                sources["frame-ancestors"] = "'none'"
            directives = (f"{name} {allowed}" for name, allowed in sources.items())
            response[_HEADER] = "; ".join([*directives, *filter(None, [own])])
        return response

    return add_policy
