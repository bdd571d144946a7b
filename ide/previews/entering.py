"""How a browser gets a private preview's cookie.

The preview sends it to the app, which knows its session. The app sends it back with a short-lived
grant, which the preview swaps for a cookie. A last hop checks that the cookie was kept.
"""

from typing import cast
from urllib.parse import urlencode

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.http import require_safe

from forkyard.config import config
from ide.accounts.sessions import SignedInRequest
from ide.previews import access, pages
from ide.previews.visit import OWN_PATH, Visit
from ide.server.bodies import Send
from sandboxes import previews
from sandboxes.access import get_sandbox
from sandboxes.errors import NotFound, Problem
from sandboxes.models import Role
from sandboxes.network.rules import ALL_PORTS

ENTER, ENTERED = f"{OWN_PATH}enter", f"{OWN_PATH}entered"


def door(visit: Visit) -> str:
    query = urlencode({"path": visit.target})
    return f"{config().url}/s/{visit.sandbox_id}/preview/{visit.port}?{query}"


@require_safe
@never_cache
@xframe_options_exempt
def open_preview(request: HttpRequest, sandbox_id: str, port: int) -> HttpResponse:
    if request.user.is_authenticated or request.headers.get("Sec-Fetch-Dest") != "iframe":
        return _grant(cast(SignedInRequest, request), sandbox_id, port)
    # A frame that a preview sent here has no session cookie. It has one when this page sends it
    # again, but only inside the app's own pages. The sign-in page cannot be framed.
    context = {
        "title": "This preview is private",
        "problem": Problem("unauthenticated", "Open it in a tab of its own, and sign in.", 401),
        "tries_again": "again" not in request.GET,
    }
    return render(request, "preview.html", context, status=401)


@login_required
def _grant(request: SignedInRequest, sandbox_id: str, port: int) -> HttpResponse:
    try:
        if port not in ALL_PORTS:
            raise Http404
        origin = previews.origin(get_sandbox(request.user, sandbox_id, Role.EDITOR).id, port)
    except NotFound:
        raise Http404 from None
    except Problem as problem:
        title = "This preview is private" if problem.status == 403 else "Previews are not set up"
        context = {"title": title, "problem": problem}
        return render(request, "preview.html", context, status=problem.status)
    proof = {"session": request.session.session_key or ""}
    grant = access.seal_pass("grant", sandbox_id, port, proof)
    query = urlencode({"grant": grant, "path": request.GET.get("path", "/")})
    return HttpResponseRedirect(f"{origin}{ENTER}?{query}")


async def enter(send: Send, visit: Visit) -> None:
    if not (proof := access.open_pass("grant", visit, visit.parameter("grant"))):
        raise Problem("grant_expired", "This link has expired. Open the preview again.", 403)
    await _keep(send, visit, proof, visit.parameter("path"))


async def enter_with_token(send: Send, visit: Visit, admission: access.Admission) -> None:
    """The token leaves the address bar, and the page's own requests get in by the cookie."""
    if admission.needs_token:
        await _keep(send, visit, {"token": visit.parameter(access.TOKEN_PARAMETER)}, visit.target)
    else:
        await pages.redirect(send, f"{visit.origin}/{visit.target.removeprefix('/')}")


async def _keep(send: Send, visit: Visit, proof: dict[str, str], path: str) -> None:
    sealed = access.seal_pass("cookie", visit.sandbox_id, visit.port, proof)
    cookie = f"{access.COOKIE}={sealed}".encode()
    await pages.redirect(send, f"{visit.origin}{ENTERED}?{urlencode({'path': path})}", cookie)


async def finish(send: Send, visit: Visit, is_admitted: bool) -> None:
    """Without this hop, a browser that drops the cookie would go round for ever."""
    if not is_admitted:
        advice = "Open the preview in a tab of its own, or allow cookies for it."
        raise Problem("cookie_refused", advice, 403)
    path = visit.parameter("path")
    is_sound = path.isascii() and path.isprintable() and not path.startswith(OWN_PATH)
    await pages.redirect(send, f"{visit.origin}/{path.removeprefix('/') if is_sound else ''}")
