"""The way to the provider, and back."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, cast

from allauth.decorators import rate_limit
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET

from forkyard.oidc import oidc, passwords_are_on
from ide.accounts import sessions
from ide.accounts.forms import CurrentPasswordForm, UsersForm
from ide.accounts.models import Invitation
from ide.accounts.oidc import identities
from ide.accounts.views import get_or_post
from sandboxes.errors import Problem

if TYPE_CHECKING:
    from ide.accounts.oidc.protocol import Flow

logger = logging.getLogger(__name__)

_TITLES = {
    "provider_fault": "Signing in is not working",
    "sign_in_expired": "That sign-in has expired",
    "not_admitted": "You cannot use this server",
}


def _with_flow(view: Callable[[HttpRequest, "Flow"], HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def wrapper(request: HttpRequest) -> HttpResponse:
        if not (settings := oidc()):
            raise Http404
        from forkyard.oidc_discovery import ProviderFault
        from ide.accounts.oidc.protocol import Flow

        try:
            return view(request, Flow(request, settings))
        except ProviderFault as fault:
            logger.error("Sign-in through %s failed: %s", settings.issuer, fault)
            detail = (
                "The provider cannot be reached, or does not accept this server. Try again in a "
                "moment. An admin finds the cause in the log, or with “forkyard doctor”."
            )
            problem = Problem("provider_fault", detail, 503)
        except Problem as refusal:
            problem = refusal
        context = {"title": _TITLES.get(problem.code, "That did not work"), "problem": problem}
        return render(request, "account/provider_problem.html", context, status=problem.status)

    limited = rate_limit(action="oidc", limit_get=True)(wrapper)
    return never_cache(limited)  # type: ignore[no-any-return]


@require_GET
@_with_flow
def begin(request: HttpRequest, flow: "Flow") -> HttpResponse:
    """A link leads here. A form could not, under a content security policy's `form-action`."""
    data: dict[str, Any] = {}
    if url_has_allowed_host_and_scheme(target := request.GET.get("next"), None):
        data["next"] = target
    if token := request.GET.get("invitation"):
        if not (invitation := Invitation.find(token)):
            return render(request, "account/dead_invitation.html", status=410)
        data["invitation"] = invitation.id
    # Or the provider's own session would bring back the person who was just refused.
    anew = {"prompt": "login"} if "anew" in request.GET else {}
    return HttpResponseRedirect(flow.begin(data, **anew))


@get_or_post
@login_required
@sensitive_post_parameters()
@rate_limit(action="change_password")  # type: ignore[untyped-decorator]
@_with_flow
def connect(request: HttpRequest, flow: "Flow") -> HttpResponse:
    # A connected sign-in is as good as a password, so an open browser is not enough to add one.
    signed_in = cast(sessions.SignedInRequest, request)
    is_asked = passwords_are_on() and sessions.needs_current_password(signed_in)
    form_class = CurrentPasswordForm if is_asked else UsersForm
    form = form_class(request.POST if request.method == "POST" else None, user=signed_in.user)
    if not form.is_valid():
        return render(request, "account/connect.html", {"form": form})
    # On a shared computer, the provider's session may be somebody else's.
    url = flow.begin({"connect": request.user.pk}, prompt="login")
    response = render(request, "account/connect.html", {"provider_url": url})
    response["Refresh"] = f"0; url={url}"
    return response


@require_GET
@_with_flow
def callback(request: HttpRequest, flow: "Flow") -> HttpResponse:
    data = flow.resume()
    person = flow.person()
    if "connect" in data:
        if not (isinstance(request.user, User) and request.user.pk == data["connect"]):
            raise Problem("sign_in_expired", "You were signed out meanwhile.", 400)
        identities.connect(flow.settings, person, request.user)
        messages.success(request, f"You can now sign in with {flow.settings.name}.")
        return redirect("dashboard")
    invitation = Invitation.unexpired().filter(pk=data.get("invitation", "")).first()
    user = identities.user_for(flow.settings, person, invitation)
    if not user.is_active:
        return render(request, "account/deactivated.html", status=403)
    sessions.sign_in(request, user)
    return HttpResponseRedirect(data["next"]) if "next" in data else redirect("dashboard")
