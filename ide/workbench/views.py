"""Page shells. What they show, the front end fetches from the REST API."""

from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.clickjacking import xframe_options_sameorigin
from django.views.decorators.http import require_http_methods, require_safe

from ide.accounts.sessions import SignedInRequest
from sandboxes.access import find_sandbox
from sandboxes.actions import sharing
from sandboxes.errors import NotFound, Problem
from sandboxes.models import Role


@require_safe
@login_required
def dashboard(request: SignedInRequest) -> HttpResponse:
    if hasattr(request.user, "supervision"):
        return redirect("classrooms")
    return render(request, "dashboard.html")


@require_safe
@login_required
def workbench(request: SignedInRequest, sandbox_id: str) -> HttpResponse:
    try:
        sandbox = find_sandbox(request.user, sandbox_id)
    except NotFound:
        raise Http404 from None
    page = "fork.html" if sandbox.role == Role.FORK else "workbench.html"
    return render(request, page, {"sandbox": sandbox})


@require_http_methods(["GET", "HEAD", "POST"])
def share_link(request: HttpRequest, token: str) -> HttpResponse:
    """Joining takes a click, or any site could learn who its visitors are."""
    try:
        # Before signing in, so that nobody does that for a dead link.
        link = sharing.find_link(token)
        if not request.user.is_authenticated:
            return redirect_to_login(request.path)
        is_new = link.sandbox.owner != request.user and not link.shares.filter(user=request.user)
        if request.method != "POST" and is_new:
            return render(request, "share_link.html", {"link": link})
        sandbox = sharing.use_link(request.user, token)
    except Problem as problem:
        is_dead = isinstance(problem, NotFound)
        heading = "This link no longer works" if is_dead else "This link cannot be used now"
        context = {"heading": heading, "problem": problem}
        return render(request, "share_link.html", context, status=problem.status)
    # The page makes the copy, because it can show progress.
    forks = link.role == Role.FORK and request.method == "POST"
    return redirect(f"/s/{sandbox.id}{'#fork' * forks}")


@require_safe
@login_required
def templates(request: SignedInRequest) -> HttpResponse:
    return render(request, "templates.html")


@require_safe
@xframe_options_sameorigin
def notebook_frame(request: HttpRequest) -> HttpResponse:
    return notebook_frame_for(request, [])


def notebook_frame_for(request: HttpRequest, other_ancestors: list[str]) -> HttpResponse:
    """Runs whatever HTML the workbench posts to it, so it must never have the app's origin."""
    response = render(request, "notebook_frame.html")
    response["Content-Security-Policy"] = (
        "sandbox allow-scripts allow-popups allow-popups-to-escape-sandbox allow-downloads; "
        + " ".join(["frame-ancestors 'self'", *other_ancestors])
    )
    return response


@require_safe
def api_reference(request: HttpRequest) -> HttpResponse:
    return render(request, "api_reference.html")
