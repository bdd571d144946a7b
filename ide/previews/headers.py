"""What the proxy changes in a request's and an answer's headers. Pure functions."""

import re
from collections.abc import Iterable
from functools import cache

from django.conf import settings

from forkyard.config import config
from ide.previews import access
from ide.previews.visit import Visit
from sandboxes import previews

Headers = list[tuple[bytes, bytes]]

_HOP_BY_HOP = {
    *(b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization"),
    *(b"te", b"trailer", b"transfer-encoding", b"upgrade"),
}
# The server in front has answered `Expect`. The rest would contradict the Host that the app gets.
_NOT_FOR_THE_APP = re.compile(
    rb"host|expect|forwarded|x-forwarded-.*|x-real-ip|forkyard-.*|e2b-traffic-access-token"
)
# These would speak for the whole domain, or for the proxy.
_NOT_FOR_THE_BROWSER = re.compile(
    rb"x-frame-options|strict-transport-security|alt-svc|clear-site-data|x-accel-.*|forkyard-.*"
)
_LOCAL_ORIGIN = re.compile(
    rb"https?://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])(?::([0-9]{1,5}))?(?=[/?#]|$)", re.I
)
_OUR_COOKIE_ATTRIBUTES = {b"domain", b"samesite", b"secure", b"partitioned"}


def for_the_app(visit: Visit, masked_host: str, *, keeps_host: bool) -> Headers:
    """By default the app is told that it is at localhost, where dev servers expect to be."""
    local = b"localhost" if visit.port == 80 else b"localhost:%d" % visit.port
    origin = visit.origin.encode()
    headers = [(b"Host", masked_host.encode() or (visit.host.encode() if keeps_host else local))]
    for name, value in _end_to_end(visit.headers):
        known_as = name.lower()
        if known_as == b"cookie":
            value = b"; ".join(pair.strip() for pair in value.split(b";") if _is_apps_cookie(pair))
        elif known_as in (b"origin", b"referer"):
            value = re.sub(rb"(?<=[?&])forkyard_token=[^&]*&?", b"", value)
            if not keeps_host and (value == origin or value.startswith(origin + b"/")):
                value = b"http://" + local + value.removeprefix(origin)
        is_key = known_as == b"authorization" and access.api_key(value.decode("latin1"))
        is_emptied = known_as == b"cookie" and not value
        if not (is_key or is_emptied or _NOT_FOR_THE_APP.fullmatch(known_as)):
            headers.append((name, value))
    if keeps_host:
        headers.append((b"X-Forwarded-Proto", origin.partition(b":")[0]))
    if visit.is_upgrade:
        return [*headers, (b"Connection", b"Upgrade"), (b"Upgrade", b"websocket")]
    if visit.header("transfer-encoding"):
        headers.append((b"Transfer-Encoding", b"chunked"))
    return [*headers, (b"Connection", b"close")]


def for_the_browser(
    visit: Visit, answered: Headers, *, is_public: bool, framed_by: Iterable[str] = ()
) -> Headers:
    is_chunked = any(name.lower() == b"transfer-encoding" for name, _ in answered)
    # Asks a proxy in front not to buffer.
    headers = [(b"X-Accel-Buffering", b"no")]
    for name, value in _end_to_end(answered):
        known_as = name.lower()
        if known_as == b"location":
            value = _at_preview(visit, value)
        elif known_as == b"set-cookie":
            value = _for_a_frame(value) if _is_apps_cookie(value) else b""
        elif known_as == b"content-security-policy":
            value = re.sub(rb"(?i)\bframe-ancestors\b[^;,]*;?", b"", value).strip()
        elif known_as == b"cache-control" and not is_public:
            value = _uncached_by_others(value)
        elif _NOT_FOR_THE_BROWSER.fullmatch(known_as) or (
            is_chunked and known_as == b"content-length"
        ):
            continue
        if value:
            headers.append((name, value))
    if not is_public:
        ancestors = b" ".join([_framed_only_by_us(), *map(str.encode, framed_by)])
        headers.append((b"Content-Security-Policy", ancestors))
        if not any(name.lower() == b"cache-control" for name, _ in headers):
            # An edit must show. A browser would guess a lifetime from this date, and the date
            # cannot tell two saves in one second apart.
            headers = [header for header in headers if header[0].lower() != b"last-modified"]
            headers.append((b"Cache-Control", b"private, no-cache"))
    return headers


def cookie_attributes() -> bytes:
    """In the workbench's frame a preview is a third party, and gets only such cookies back."""
    domain = (config().preview_domain or "").partition(":")[0]
    is_secure = config().url.startswith("https://") or f".{domain}".endswith(".localhost")
    return b"; SameSite=None; Secure; Partitioned" if is_secure else b"; SameSite=Lax"


@cache
def _framed_only_by_us() -> bytes:
    app = config().public_url or f"{config().url} http://127.0.0.1:{config().port}"
    return f"frame-ancestors 'self' {app}".encode()


def _end_to_end(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    return [(name, value) for name, value in headers if name.lower() not in _HOP_BY_HOP]


def _is_apps_cookie(cookie: bytes) -> bool:
    ours = (access.COOKIE, settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME)
    return cookie.partition(b"=")[0].strip().decode("latin1") not in ours


def _for_a_frame(cookie: bytes) -> bytes:
    pair, *attributes = cookie.split(b";")
    kept = [
        attribute
        for attribute in attributes
        if attribute.partition(b"=")[0].strip().lower() not in _OUR_COOKIE_ATTRIBUTES
    ]
    return b";".join([pair, *kept]) + cookie_attributes()


def _uncached_by_others(cache_control: bytes) -> bytes:
    directives = [part.strip() for part in cache_control.split(b",")]
    shared = (b"public", b"private", b"s-maxage")
    return b", ".join([b"private", *(d for d in directives if not d.lower().startswith(shared))])


def _at_preview(visit: Visit, location: bytes) -> bytes:
    """Where the app redirects to one of the sandbox's own ports, that port's preview."""
    if not (local := _LOCAL_ORIGIN.match(location)):
        return location
    return previews.origin(visit.sandbox_id, int(local[1] or 80)).encode() + location[local.end() :]
