"""Making users, and changing what lets them in."""

import re
from contextlib import suppress

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet

from ide.accounts.models import Identity, Invitation, SignInLink
from sandboxes import audit, events
from sandboxes.errors import Conflict, Invalid, NotFound, Problem
from sandboxes.models import AWAKE, Operation

USERNAME_LENGTH = 64
USERNAME = re.compile(rf"[a-z0-9][a-z0-9._@+-]{{0,{USERNAME_LENGTH - 1}}}")


def clean_username(text: str) -> str:
    """Names are stored in lower case, so the unique index also keeps `Ada` from joining `ada`."""
    username = text.strip().lower()
    if not USERNAME.fullmatch(username):
        raise Invalid(
            "invalid_username",
            f"A username has 1 to {USERNAME_LENGTH} characters from a-z, 0-9 and . _ - + @, "
            "and starts with a letter or digit.",
        )
    return username


def get_user(username: str) -> User:
    try:
        return User.objects.get(username=clean_username(username))
    except (Invalid, User.DoesNotExist):
        raise NotFound("user_not_found", f"There is no user named {username!r}.") from None


def require_admin(user: User) -> None:
    if not user.is_superuser:
        raise Problem("admin_required", "Only an admin can do this.", status=403)


def everyone(actor: User) -> QuerySet[User]:
    require_admin(actor)
    return User.objects.all()


def create_user(
    username: str, admin: bool = False, *, password: str | None = None, email: str = ""
) -> User:
    """Without a password, the user gets in by sign-in link or API key only."""
    return save_new_user(new_user(username, admin=admin, password=password, email=email))


def new_user(username: str, *, admin: bool, password: str | None, email: str) -> User:
    """Not yet saved: hashing a password is too slow to do while a transaction holds locks."""
    user = User(username=clean_username(username), email=email, is_superuser=admin)
    user.set_password(password)
    return user


@transaction.atomic
def save_new_user(user: User) -> User:
    try:
        user.save(force_insert=True)
    except IntegrityError:
        raise Conflict(
            "username_taken", f"The username {user.username} is taken. Choose another."
        ) from None
    audit.record("user.created", actor=user, username=user.username, admin=user.is_superuser)
    return user


def make_admin(user: User) -> None:
    """For the operator's command line, which needs no permission."""
    change_rank(user, admin=True, actor=None)


def set_admin(actor: User, username: str, *, admin: bool) -> None:
    require_admin(actor)
    user = get_user(username)
    if user == actor and not admin:
        raise Conflict("cannot_demote_self", "You cannot give up being an admin. Ask another one.")
    if admin and hasattr(user, "supervision"):
        detail = "A classroom made this account, so a teacher can reset its password. Invite them."
        raise Conflict("supervised", detail)
    change_rank(user, admin=admin, actor=actor)


@transaction.atomic
def change_rank(user: User, *, admin: bool, actor: User | None) -> None:
    if User.objects.filter(pk=user.pk, is_superuser=not admin).update(is_superuser=admin):
        action = "user.made_admin" if admin else "user.demoted"
        audit.record(action, actor=actor, username=user.username)
    Identity.objects.filter(user=user).update(made_admin=False)
    if not admin:
        _void_handed_out(user)
    user.is_superuser = admin


@transaction.atomic
def disconnect(user: User, *, actor: User) -> None:
    """Their provider's sign-in no longer opens the account."""
    for identity in Identity.objects.filter(user=user):
        if identity.made_admin:
            change_rank(user, admin=False, actor=None)
        identity.delete()
        audit.record("user.disconnected", actor=actor, username=user.username)


def set_password(user: User, password: str) -> None:
    """This ends the user's sessions, which are tied to the old password, and voids their links."""
    user.set_password(password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        SignInLink.objects.filter(user=user).delete()
        audit.record("user.password_changed", actor=user)
        announce_access_change(user)


@transaction.atomic
def set_active(actor: User, username: str, *, active: bool) -> User:
    """A deactivated user keeps their sandboxes and keys, but nothing of theirs runs or gets in."""
    require_admin(actor)
    user = get_user(username)
    if user == actor and not active:
        raise Conflict(
            "cannot_deactivate_self", "You cannot deactivate yourself. Ask another admin."
        )
    if not User.objects.filter(pk=user.pk, is_active=not active).update(is_active=active):
        return user
    user.is_active = active
    if not active:
        SignInLink.objects.filter(user=user).delete()
        _void_handed_out(user)
        _stop_sandboxes(actor, user)
        announce_access_change(user)
    action = "user.reactivated" if active else "user.deactivated"
    audit.record(action, actor=actor, username=user.username)
    return user


def _void_handed_out(admin: User) -> None:
    SignInLink.objects.filter(created_by=admin).delete()
    Invitation.objects.filter(created_by=admin).delete()


def _stop_sandboxes(actor: User, owner: User) -> None:
    # The command line loads this module, and has no other need of the task queue.
    from sandboxes import actions

    # In the middle of a restart, a sandbox is stopped and has a start to come.
    starts = Operation.objects.filter(kind=Operation.Kind.START, finished_at=None)
    awake = Q(state__in=AWAKE) | Q(pk__in=starts.values("sandbox"))
    for sandbox in owner.sandboxes.filter(awake, deleted_at=None):
        with suppress(NotFound):
            actions.stop(actor, sandbox, memory=False)


def announce_access_change(user: User) -> None:
    """Have each of the user's open WebSockets check its credentials again."""
    events.publish(user.pk, {"type": "access.changed"})
