"""One-time links that sign somebody in: the first admin, or a user who lost their password."""

from datetime import timedelta
from itertools import count

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from forkyard.oidc import passwords_are_on
from ide.accounts import tokens, users
from ide.accounts.models import SignInLink
from ide.accounts.oidc import identities
from sandboxes import audit
from sandboxes.errors import Conflict

LIFETIME = timedelta(hours=24)
FIRST_ADMIN = "admin"


def first_admin_link() -> str | None:
    """Return a link that signs in as the first admin, unless an admin can sign in by now."""
    if _an_admin_can_sign_in():
        return None
    return _replace_link(user=None, created_by=None)[1]


def sign_in_link(user: User) -> str:
    """For the operator's command line, which needs no permission."""
    return _replace_link(user=user, created_by=None)[1]


def issue_sign_in_link(actor: User, username: str) -> tuple[SignInLink, str]:
    users.require_admin(actor)
    return _replace_link(user=users.get_user(username), created_by=actor)


@transaction.atomic
def redeem(link: SignInLink) -> User | None:
    """Use the link up. Return whom to sign in, or None if it has stopped working."""
    if not link.use_up():
        return None
    user = link.user or _first_admin()
    if user is None or not user.is_active:
        return None
    audit.record("sign_in_link.used", actor=user, link=link.id)
    return user


@transaction.atomic
def _replace_link(user: User | None, created_by: User | None) -> tuple[SignInLink, str]:
    if user and not user.is_active:
        raise Conflict("user_inactive", f"{user.username} is deactivated. Reactivate them first.")
    SignInLink.objects.filter(user=user).delete()
    token = tokens.new_token()
    link = SignInLink.objects.create(
        user=user,
        created_by=created_by,
        digest=tokens.digest(token),
        expires_at=timezone.now() + LIFETIME,
    )
    username = user.username if user else None
    audit.record("sign_in_link.created", actor=created_by, link=link.id, username=username)
    # With all routes, the supervisor and the command line would load the whole API for this.
    return link, tokens.token_url("sign_in_link", token, "ide.accounts.urls")


def _an_admin_can_sign_in() -> bool:
    admins = User.objects.filter(is_superuser=True, is_active=True)
    if identities.current().filter(user__in=admins).exists():
        return True
    with_password = admins.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)
    return passwords_are_on() and with_password.exists()


def _first_admin() -> User | None:
    if _an_admin_can_sign_in():
        return None
    # Somebody else may hold the name already, and must not be promoted by this link.
    others = User.objects.exclude(is_superuser=True, is_active=True)
    names = (f"{FIRST_ADMIN}{n if n > 1 else ''}" for n in count(1))
    name = next(name for name in names if not others.filter(username=name).exists())
    return User.objects.filter(username=name).first() or users.create_user(name, admin=True)
