"""One request to a preview's origin."""

from functools import cached_property
from urllib.parse import parse_qs

from django.http import parse_cookie

from ide.server.bodies import Scope
from sandboxes import previews

# Paths below this are the proxy's own, and never reach a sandbox.
OWN_PATH = "/.forkyard/"


class Visit:
    def __init__(self, scope: Scope) -> None:
        self.method: str = scope["method"]
        self.path: str = scope["raw_path"].decode()
        self.query: str = scope["query_string"].decode()
        self.headers: list[tuple[bytes, bytes]] = scope["headers"]
        self._named: dict[bytes, bytes] = {name.lower(): value for name, value in self.headers}
        self.host = self.header("host")
        target = previews.at_host(self.host)
        assert target is not None
        self.sandbox_id, self.port = target
        self.origin = previews.origin(*target)

    def header(self, name: str) -> str:
        return self._named.get(name.encode(), b"").decode("latin1")

    def parameter(self, name: str) -> str:
        return parse_qs(self.query).get(name, [""])[0] if name in self.query else ""

    @cached_property
    def cookies(self) -> dict[str, str]:
        lines = (value for name, value in self.headers if name.lower() == b"cookie")
        return parse_cookie(b"; ".join(lines).decode("latin1"))

    @property
    def target(self) -> str:
        """The path and query, without the proxy's own parameter."""
        kept = [pair for pair in self.query.split("&") if not pair.startswith("forkyard_token=")]
        return f"{self.path}?{'&'.join(kept)}" if self.query and kept else self.path

    @property
    def is_upgrade(self) -> bool:
        return self.header("upgrade").lower() == "websocket"

    @property
    def wants_a_page(self) -> bool:
        """Whether a person will look at the answer."""
        # Browsers send the mode to secure origins only.
        may_navigate = self.header("sec-fetch-mode") in ("navigate", "")
        return may_navigate and "text/html" in self.header("accept")
