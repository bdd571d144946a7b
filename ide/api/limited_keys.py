"""The routes that a limited key may call. One that is not named here is refused."""

from dataclasses import replace

from django.contrib.auth.models import User
from django.http import HttpRequest

from sandboxes import scopes

_SANDBOX = "sandboxes/<sandbox_id>"
_READ_BY_ANY_KEY = {"me", "limits", "sandboxes"}
# They name people and secrets, as the audit trail does, which is closed to viewers.
_READ_BY_A_SANDBOXS_KEY = {"events", "events/stream"}
_READING_POSTS = {"/search", "/start"}
# The owner's calls that neither outlast the key nor reach past the sandbox.
_MANAGING = {
    *(("POST", f"/{step}") for step in ("pause", "stop", "archive", "restore", "files/restore")),
    *(("GET", f"/{view}") for view in ("changes", "diff", "network/contacts")),
    ("DELETE", ""),
}
# It may also be a person giving up their own role, which takes none.
_NEVER = "/shares/"


def admit(request: HttpRequest, user: User) -> None:
    """Within a sandbox, `access.find_sandbox` narrows the key's role as well."""
    if not (scope := scopes.scope_of(user)):
        return
    route = request.resolver_match.route.removeprefix("api/v1/") if request.resolver_match else ""
    if not route.startswith(_SANDBOX):
        readable = _READ_BY_ANY_KEY | (set() if scope.is_read_only else _READ_BY_A_SANDBOXS_KEY)
        if request.method != "GET" or route not in readable:
            raise scopes.beyond_key()
        return
    action = route.removeprefix(_SANDBOX)
    writes = request.method != "GET" and action not in _READING_POSTS
    if (scope.is_read_only and writes) or action.startswith(_NEVER):
        raise scopes.beyond_key()
    scopes.limit(user, replace(scope, manages=(request.method, action) in _MANAGING))
