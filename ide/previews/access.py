"""Who may use a preview: anybody if it is public, else its token's holders and the editors."""

import hmac
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal
from urllib.parse import urlsplit

from cryptography.fernet import InvalidToken
from django.contrib.auth.models import User

from ide.accounts.keys import user_for_key
from ide.accounts.sessions import user_for_session
from ide.e2b import lifecycle, traffic
from ide.e2b.models import Profile
from ide.embeds.models import Fork
from ide.previews.visit import Visit
from sandboxes import previews, sealing
from sandboxes.access import find_sandbox, for_use, shared_roles
from sandboxes.errors import NotFound, Problem
from sandboxes.models import Preview, Role, Sandbox
from sandboxes.prepared import Prepared
from sandboxes.scopes import anonymous, scope_of

TOKEN_HEADER = "forkyard-preview-token"
TOKEN_PARAMETER = "forkyard_token"
COOKIE = "forkyard_preview"
# A grant travels in a URL, where logs keep it, so it cannot serve as a cookie.
PassKind = Literal["grant", "cookie"]
GRANT_LIFETIME_S = 60
# A page makes hundreds of requests, and reading a session costs more than all the rest of one.
_SESSION_REMEMBERED_S = 2

_sandbox = Prepared(
    lambda pk: for_use(Sandbox.objects.select_related("host", "owner")).filter(
        pk=pk, deleted_at=None, owner__is_active=True
    ),
    "id",
)
_fork = Prepared(lambda pk: Fork.objects.select_related("embed").filter(pk=pk), "id")
_preview = Prepared(lambda pk, port: Preview.objects.filter(sandbox=pk, port=port), "id", 70_000)


@dataclass(frozen=True)
class Admission:
    sandbox: Sandbox
    owner: User
    is_public: bool
    keeps_host: bool
    is_owner: bool
    needs_token: bool
    e2b: Profile
    masked_host: str
    framed_by: tuple[str, ...] = ()
    """Other sites whose pages may hold it."""


class NotAdmitted(Problem):
    """Missing and forbidden look the same."""

    def __init__(self) -> None:
        super().__init__(
            "preview_private",
            "This preview is private, or does not exist. Send its token in the header "
            "Forkyard-Preview-Token, or open it in a browser as its owner.",
            401,
        )


class NeedsTrafficToken(NotAdmitted):
    """As E2B answers for its sandboxes."""

    def __init__(self) -> None:
        detail = "This port is private. Send the header E2B-Traffic-Access-Token."
        Problem.__init__(self, "preview_private", detail, 403)


def admit(visit: Visit) -> Admission:
    """Call this on a database thread."""
    sandbox = next(iter(_sandbox(visit.sandbox_id)), None)
    if sandbox is None or sandbox.owner is None:
        return _admit_reader(visit)
    preview = next(iter(_preview(sandbox.id, visit.port)), None)
    e2b = lifecycle.profile_of(sandbox)
    is_public = preview.is_public if preview else traffic.is_public(e2b, visit.port)

    def holds(token: str) -> bool:
        return bool(
            preview and hmac.compare_digest(token.encode(), previews.token(preview).encode())
        )

    cookie = visit.cookies.get(COOKIE, "") if _may_use_cookie(visit) else ""
    pass_ = open_pass("cookie", visit, cookie)
    has_session = "session" in pass_ and _edits(_user_id_of(pass_["session"]), sandbox)
    by_cookie = has_session or holds(pass_.get("token", ""))
    holder = user_for_key(key) if (key := api_key(visit.header("authorization"))) else None
    has_key = holder is not None and _key_edits(holder, sandbox)
    has_token = holds(visit.header(TOKEN_HEADER) or visit.parameter(TOKEN_PARAMETER))
    by_e2b = traffic.holds_token(sandbox, visit.port, visit.header(traffic.TOKEN_HEADER))
    if not (is_public or by_cookie or has_key or has_token or by_e2b):
        raise NotAdmitted if e2b.is_adopted else NeedsTrafficToken
    is_owner, needs_token = bool(has_session or has_key), has_token and not by_cookie
    # With E2B an app sees the host name that was asked for, or a mask.
    keeps_host = preview.keeps_host if preview else not (e2b.is_adopted or is_owner)
    mask = "" if preview else traffic.masked_host(e2b, visit.port)
    return Admission(
        sandbox, sandbox.owner, is_public, keeps_host, is_owner, needs_token, e2b, mask
    )


def _admit_reader(visit: Visit) -> Admission:
    """A frame may have no cookies at all, so a reader's host name is itself the secret."""
    fork = next(iter(_fork(visit.sandbox_id)), None)
    if fork is None or fork.sandbox_id is None:
        raise NotAdmitted
    # Or else anybody could hand out links to a page of theirs on this server.
    if visit.header("sec-fetch-dest") == "document":
        raise Problem("preview_private", "A reader's preview opens only inside its embed.", 403)
    reader = anonymous(fork.sandbox_id)
    try:
        sandbox = find_sandbox(reader, fork.sandbox_id)
    except NotFound:
        raise Problem(
            "sandbox_gone", "This fork has ended. Press Run for a new one.", 410
        ) from None
    flags = dict.fromkeys(("is_public", "keeps_host", "is_owner", "needs_token"), False)
    sites = tuple(fork.embed.framed_by if fork.embed else ())
    e2b = lifecycle.profile_of(sandbox)
    return Admission(sandbox, reader, **flags, e2b=e2b, masked_host="", framed_by=sites)


def _edits(user_id: int | None, sandbox: Sandbox) -> bool:
    """Not a viewer, who could run things through the app behind the port."""
    if user_id is None:
        return False
    if user_id == sandbox.owner_id:
        return not sandbox.is_withheld
    return Role.EDITOR in shared_roles(user_id, sandbox.id)


def _key_edits(holder: User, sandbox: Sandbox) -> bool:
    scope = scope_of(holder)
    is_in_scope = not scope or (not scope.is_read_only and scope.sandbox_id == sandbox.id)
    return is_in_scope and _edits(holder.pk, sandbox)


def api_key(authorization: str) -> str | None:
    scheme, _, key = authorization.partition(" ")
    return key.strip() if scheme.lower() == "bearer" and key.strip().startswith("fy_") else None


def seal_pass(kind: PassKind, sandbox_id: str, port: int, proof: Mapping[str, str]) -> str:
    """It opens one preview, for as long as the proof's `session` or `token` holds."""
    content = json.dumps({**proof, "for": f"{port}-{sandbox_id}"})
    return sealing.cipher(f"preview {kind}").encrypt(content.encode()).decode().rstrip("=")


def open_pass(kind: PassKind, visit: Visit, sealed: str) -> dict[str, str]:
    """Empty unless it is a pass for this preview."""
    if not sealed:
        return {}
    try:
        padded = sealed + "=" * (-len(sealed) % 4)
        lifetime_s = GRANT_LIFETIME_S if kind == "grant" else None
        content = json.loads(sealing.cipher(f"preview {kind}").decrypt(padded, lifetime_s))
    except (InvalidToken, ValueError):
        return {}
    return dict(content) if content["for"] == f"{visit.port}-{visit.sandbox_id}" else {}


def _may_use_cookie(visit: Visit) -> bool:
    """Other sites can make a browser send it, and so can other people's previews."""
    if visit.method in ("GET", "HEAD") and visit.wants_a_page and not visit.header("origin"):
        return True
    site, source = visit.header("sec-fetch-site"), visit.header("origin") or visit.header("referer")
    if site in ("same-origin", "none") or not (site or source):
        return True
    try:
        asker = previews.at_host(urlsplit(source).netloc)
    except ValueError:
        return False
    return asker is not None and asker[0] == visit.sandbox_id


def _user_id_of(session_key: str) -> int | None:
    return _remembered_user_id(session_key, time.monotonic() // _SESSION_REMEMBERED_S)


@lru_cache(maxsize=1024)
def _remembered_user_id(session_key: str, _period: float) -> int | None:
    return user.pk if (user := user_for_session(session_key)) else None
