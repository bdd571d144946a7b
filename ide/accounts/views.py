"""Account pages. The sign-in form itself is allauth's."""

import re
from collections.abc import Callable
from functools import partial

from allauth.account.adapter import get_adapter
from allauth.account.views import LoginView
from allauth.decorators import rate_limit
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from forkyard.oidc import passwords_are_on
from ide.accounts import invitations, links, sessions, users
from ide.accounts.forms import ChangePasswordForm, JoinForm, NewPasswordForm
from ide.accounts.models import Invitation, SignInLink
from ide.accounts.sessions import SignedInRequest
from sandboxes.errors import Conflict, NotFound

# Not HEAD, with which link checkers would use a link up.
get_or_post = require_http_methods(["GET", "POST"])


def _share_link_next(request: HttpRequest) -> str | None:
    """The share link that the visitor is on the way to, if any."""
    path = request.POST.get("next") or request.GET.get("next", "")
    return path if re.fullmatch(r"/share/[a-z0-9]+", path) else None


class SignInView(LoginView):  # type: ignore[misc]
    def post(self, request: HttpRequest, *args: object, **kwargs: object) -> HttpResponse:
        if not passwords_are_on():
            raise PermissionDenied("Passwords are turned off on this server.")
        response: HttpResponse = super().post(request, *args, **kwargs)
        return response

    def get_context_data(self, **kwargs: object) -> dict[str, object]:
        open_signup = get_adapter().is_open_for_signup(self.request)
        own = {"open_signup": open_signup, "share_link": _share_link_next(self.request)}
        return {**super().get_context_data(**kwargs), **own}


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    sessions.sign_out(request)
    return redirect("account_login")


@get_or_post
@never_cache
def sign_in_link(request: HttpRequest, token: str) -> HttpResponse:
    link = SignInLink.find(token)
    # An admin passes a link on by chat or mail, where a preview robot opens it first.
    if link and link.created_by and request.method == "GET":
        return render(request, "account/confirm_link.html", {"link": link})
    if link and (user := links.redeem(link)):
        sessions.sign_in(request, user, may_reset_password=True)
        return redirect("password" if link.created_by else "dashboard")
    return _dead_link(request, "account/dead_link.html")


@get_or_post
@never_cache
@sensitive_post_parameters()
@rate_limit(action="signup")  # type: ignore[untyped-decorator]
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    found = Invitation.find(token)
    if found is None:
        return _dead_link(request, "account/dead_invitation.html")
    try:
        return _join(request, partial(invitations.accept, found), found)
    except NotFound:
        return _dead_link(request, "account/dead_invitation.html")


@get_or_post
@never_cache
@sensitive_post_parameters()
@rate_limit(action="signup")  # type: ignore[untyped-decorator]
def sign_up(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated:
        return redirect("dashboard")
    if not passwords_are_on():
        return redirect("account_login")
    if not get_adapter().is_open_for_signup(request):
        return render(request, "account/signup_closed.html", status=403)
    return _join(request, users.create_user, None)


@get_or_post
@login_required
@never_cache
@sensitive_post_parameters()
@rate_limit(action="change_password")  # type: ignore[untyped-decorator]
def password(request: SignedInRequest) -> HttpResponse:
    if not passwords_are_on():
        return redirect("dashboard")
    form_class = ChangePasswordForm if sessions.needs_current_password(request) else NewPasswordForm
    form = form_class(request.POST or None, user=request.user)
    if not form.is_valid():
        return render(request, "account/password.html", {"form": form})
    users.set_password(request.user, form.cleaned_data["password"])
    sessions.keep_after_password_change(request)
    messages.success(request, f"Password saved. Sign in with it as {request.user.username}.")
    return redirect("dashboard")


@require_safe
@login_required
def keys(request: SignedInRequest) -> HttpResponse:
    return render(request, "account/keys.html")


@require_safe
@login_required
def secrets(request: SignedInRequest) -> HttpResponse:
    return render(request, "account/secrets.html")


def _join(
    request: HttpRequest, create: Callable[..., User], invited: Invitation | None
) -> HttpResponse:
    form = JoinForm(request.POST or None)
    if form.is_valid():
        data = form.cleaned_data
        try:
            user = create(data["username"], password=data["password"], email=data["email"])
        except Conflict as problem:
            form.add_error("username", problem.detail)
        else:
            sessions.sign_in(request, user)
            return redirect(_share_link_next(request) or "dashboard")
    return render(request, "account/join.html", {"form": form, "invitation": invited})


def _dead_link(request: HttpRequest, template: str) -> HttpResponse:
    # Most often it is the person who used the link, opening it again.
    if request.user.is_authenticated:
        return redirect("dashboard")
    return render(request, template, status=410)
