"""Starting and ending a browser's session."""

import time
from importlib import import_module

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.http import HttpRequest

from ide.accounts.users import announce_access_change

# A sign-in link stands in for the old password only briefly: the browser may be a shared one.
RESET_WINDOW_S = 30 * 60
_RESET_UNTIL = "password_reset_until"


class SignedInRequest(HttpRequest):
    """What a view behind `login_required` receives."""

    user: User


def sign_in(request: HttpRequest, user: User, *, may_reset_password: bool = False) -> None:
    if request.user != user:
        sign_out(request)
    auth.login(request, user)
    if may_reset_password:
        request.session[_RESET_UNTIL] = time.time() + RESET_WINDOW_S


def sign_out(request: HttpRequest) -> None:
    user = request.user
    auth.logout(request)
    # Not on Django's signal, which is sent while the session would still pass the check.
    if isinstance(user, User):
        announce_access_change(user)


def needs_current_password(request: SignedInRequest) -> bool:
    in_window = time.time() < request.session.get(_RESET_UNTIL, 0)
    return request.user.has_usable_password() and not in_window


def keep_after_password_change(request: SignedInRequest) -> None:
    request.session.pop(_RESET_UNTIL, None)
    auth.update_session_auth_hash(request, request.user)


def user_for_session(key: str | None) -> User | None:
    request = HttpRequest()
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
    user = auth.get_user(request)
    return user if isinstance(user, User) else None
