"""The routes that a limited key may call. One that is not named here is refused."""

from dataclasses import replace

from django.contrib.auth.models import User
from django.http import HttpRequest

from sandboxes import scopes
from sandboxes.access import no_such_sandbox
from sandboxes.errors import Problem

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
# Output only as a stream: an answer that is collected first takes the web process's memory.
_FOR_READERS = {
    *(("GET", _SANDBOX + view) for view in ("", "/files", "/files/stat", "/dir", "/ports")),
    *(("GET", _SANDBOX + view) for view in ("/terminals", "/run", "/kernels", "/desktop")),
    *(("POST", _SANDBOX + call) for call in ("/exec/stream", "/code/stream", "/terminals", "/run")),
    *(("POST", _SANDBOX + call) for call in ("/code/contexts/<name>/interrupt", "/dir")),
    *(("DELETE", _SANDBOX + part) for part in ("/files", "/run", "/terminals/<terminal_id>")),
    ("PUT", f"{_SANDBOX}/files"),
    ("DELETE", "embeds/<embed_id>/forks/<sandbox_id>"),
}


def admit(request: HttpRequest, user: User) -> None:
    """Within a sandbox, `access.find_sandbox` narrows the key's role as well."""
    if not (scope := scopes.scope_of(user)):
        return
    route = request.resolver_match.route.removeprefix("api/v1/") if request.resolver_match else ""
    if scope.is_anonymous:
        if (request.method, route) not in _FOR_READERS:
            raise Problem("key_limited", "A reader's token only edits and runs its own fork.", 403)
        assert request.resolver_match
        if request.resolver_match.kwargs["sandbox_id"] != scope.sandbox_id:
            raise no_such_sandbox()
        return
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
