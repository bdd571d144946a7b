"""Forkyard's wording and policy for allauth's sign-in flow."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from forkyard.config import config
from forkyard.oidc import passwords_are_on


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = {
        **DefaultAccountAdapter.error_messages,
        "username_password_mismatch": "That username and password do not match.",
        "too_many_login_attempts": (
            "Too many failed attempts. Wait five minutes, or ask an admin for a sign-in link."
        ),
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return config().open_signup and passwords_are_on()

    def respond_user_inactive(self, request: HttpRequest, user: User) -> HttpResponse:
        return render(request, "account/deactivated.html", status=403)

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """Drop allauth's "Successfully signed in" notices: the next page shows as much."""

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: str) -> str:
        """allauth's key holds the Host header, so each made-up port would get fresh tries."""
        return credentials.get("username", "").lower()
