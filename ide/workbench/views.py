"""Page shells. What they show, the front end fetches from the REST API."""

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.clickjacking import xframe_options_sameorigin
from django.views.decorators.http import require_safe

from ide.accounts.sessions import SignedInRequest
from sandboxes.access import get_sandbox
from sandboxes.errors import NotFound


@require_safe
@login_required
def dashboard(request: SignedInRequest) -> HttpResponse:
    return render(request, "dashboard.html")


@require_safe
@login_required
def workbench(request: SignedInRequest, sandbox_id: str) -> HttpResponse:
    try:
        sandbox = get_sandbox(request.user, sandbox_id)
    except NotFound:
        raise Http404 from None
    return render(request, "workbench.html", {"sandbox": sandbox})


@require_safe
@login_required
def templates(request: SignedInRequest) -> HttpResponse:
    return render(request, "templates.html")


@require_safe
@xframe_options_sameorigin
def notebook_frame(request: HttpRequest) -> HttpResponse:
    """Runs whatever HTML the workbench posts to it, so it must never have the app's origin."""
    response = render(request, "notebook_frame.html")
    response["Content-Security-Policy"] = (
        "sandbox allow-scripts allow-popups allow-popups-to-escape-sandbox allow-downloads; "
        "frame-ancestors 'self'"
    )
    return response


@require_safe
def api_reference(request: HttpRequest) -> HttpResponse:
    return render(request, "api_reference.html")
