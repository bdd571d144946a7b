"""The forms for signing in, making an account and choosing a password."""

from typing import Any

from allauth.account.forms import LoginForm
from django import forms
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password

from forkyard.oidc import passwords_are_on
from ide.accounts import users
from sandboxes.errors import Invalid


def _username_input() -> forms.TextInput:
    return forms.TextInput(
        {"autocomplete": "username", "autocapitalize": "none", "autofocus": True}
    )


def _password_field(label: str, *, new: bool) -> forms.CharField:
    autocomplete = "new-password" if new else "current-password"
    return forms.CharField(
        label=label, strip=False, widget=forms.PasswordInput({"autocomplete": autocomplete})
    )


class SignInForm(LoginForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["login"].widget = _username_input()
        self.fields["password"] = _password_field("Password", new=False)
        self.fields["remember"].label = "Stay signed in"


class UsersForm(forms.Form):
    def __init__(self, *args: Any, user: User | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user


class NewPasswordForm(UsersForm):
    """Asks twice, since no mail server stands behind a mistyped password."""

    password = _password_field("New password", new=True)
    password.help_text = "At least 8 characters, and not a common password."
    password_again = _password_field("Repeat the password", new=True)

    def clean(self) -> None:
        if not passwords_are_on():
            raise forms.ValidationError(
                "Passwords are turned off on this server. Sign in first, with the link below."
            )

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        validate_password(password, self.user or User(username=self.data.get("username", "")))
        return password

    def clean_password_again(self) -> str:
        again: str = self.cleaned_data["password_again"]
        if again != self.data.get("password"):
            raise forms.ValidationError("The two passwords differ. Type them again.")
        return again


class CurrentPasswordForm(UsersForm):
    current_password = _password_field("Current password", new=False)

    def clean_current_password(self) -> str:
        password: str = self.cleaned_data["current_password"]
        if not (self.user and self.user.check_password(password)):
            raise forms.ValidationError("That is not your current password.")
        return password


class ChangePasswordForm(CurrentPasswordForm, NewPasswordForm):
    field_order = ["current_password"]


class JoinForm(NewPasswordForm):
    username = forms.CharField(max_length=users.USERNAME_LENGTH, widget=_username_input())
    email = forms.EmailField(
        label="Email (optional)",
        required=False,
        max_length=254,
        help_text="Admins can see it. Forkyard sends no mail.",
    )

    field_order = ["username", "email"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password"].label = "Password"

    def clean_username(self) -> str:
        try:
            return users.clean_username(self.cleaned_data["username"])
        except Invalid as problem:
            raise forms.ValidationError(problem.detail) from None
