"""Which account a person from the provider has.

An email address never decides that. The provider's may be verified, but an account's own is
whatever its maker typed, so a match could put somebody in an account that a stranger controls.
"""

import re
import unicodedata
from contextlib import suppress
from itertools import count

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from forkyard.oidc import Oidc, oidc
from ide.accounts import invitations, users
from ide.accounts.models import Identity, Invitation
from ide.accounts.oidc.claims import Person
from sandboxes import audit
from sandboxes.errors import Conflict, Problem


def current() -> QuerySet[Identity]:
    """Those of an earlier issuer let nobody in."""
    settings = oidc()
    return Identity.objects.filter(issuer=settings.issuer) if settings else Identity.objects.none()


def user_for(settings: Oidc, person: Person, invitation: Invitation | None) -> User:
    """Makes the account if there is none. The caller checks that it is active."""
    known = current().filter(subject=person.subject).select_related("user")
    obstacle = person.obstacle(settings)
    while not known.exists():
        if obstacle and not invitation:
            raise _refused(person, obstacle)
        # The same person may be signing in from another tab, or a namesake at this moment.
        with suppress(IntegrityError, Conflict):
            _make_account(settings, person, invitation)
    identity = known.get()
    _follow_groups(settings, person, identity)
    if obstacle and identity.is_by_rule and not (invitation and _readmit(identity, invitation)):
        raise _refused(person, obstacle, username=identity.user.username)
    return identity.user


@transaction.atomic
def _readmit(identity: Identity, invitation: Invitation) -> bool:
    if not invitation.use_up():
        return False
    Identity.objects.filter(pk=identity.pk).update(is_by_rule=False)
    audit.record("invitation.accepted", actor=identity.user, invitation=invitation.id)
    if invitation.admin:
        users.change_rank(identity.user, admin=True, actor=invitation.created_by)
    return True


@transaction.atomic
def connect(settings: Oidc, person: Person, user: User) -> None:
    """The caller has shown that they hold both. This replaces the user's earlier identity."""
    for other in current().filter(subject=person.subject).exclude(user=user):
        _release(other)
    named = {"issuer": settings.issuer, "subject": person.subject}
    identity, _ = Identity.objects.update_or_create(user=user, defaults=named)
    _record_connection(identity)
    _follow_groups(settings, person, identity)


def _release(identity: Identity) -> None:
    """Most often it is an empty account, made by signing in before connecting."""
    holder = identity.user
    if not holder.is_active or holder.sandboxes.filter(deleted_at=None).exists():
        why = "has sandboxes. Delete them first" if holder.is_active else "is deactivated"
        detail = f"That sign-in belongs to the account {holder.username}, which {why}."
        raise Conflict("identity_taken", detail)
    users.disconnect(holder, actor=holder)


@transaction.atomic
def _make_account(settings: Oidc, person: Person, invitation: Invitation | None) -> None:
    plain = unicodedata.normalize("NFKD", person.wanted_name).encode("ascii", "ignore").decode()
    stem = re.sub(r"[^a-z0-9._+-]+", "-", plain.lower()).strip("._+-")[:48] or "user"
    taken = set(User.objects.filter(username__startswith=stem).values_list("username", flat=True))
    names = (f"{stem}{n if n > 1 else ''}" for n in count(1))
    name = next(name for name in names if name not in taken)
    if invitation:
        user = invitations.accept(invitation, name, password=None, email=person.email)
    else:
        user = users.create_user(name, email=person.email)
    identity = Identity.objects.create(
        user=user, issuer=settings.issuer, subject=person.subject, is_by_rule=invitation is None
    )
    _record_connection(identity)


def _record_connection(identity: Identity) -> None:
    user, issuer, subject = identity.user, identity.issuer, identity.subject
    audit.record(
        "user.connected", actor=user, username=user.username, issuer=issuer, subject=subject
    )


@transaction.atomic
def _follow_groups(settings: Oidc, person: Person, identity: Identity) -> None:
    """The provider takes away only what it gave, so that it cannot lock the first admin out."""
    user = identity.user
    # A teacher may know the password of an account that a classroom made.
    should_be = person.is_admin(settings) and not hasattr(user, "supervision")
    if should_be != user.is_superuser and (should_be or identity.made_admin):
        users.change_rank(user, admin=should_be, actor=None)
        Identity.objects.filter(pk=identity.pk).update(made_admin=should_be)


def _refused(person: Person, obstacle: str, **details: str) -> Problem:
    about = {"subject": person.subject, "email": person.email, "reason": obstacle}
    audit.record("sign_in.refused", actor=None, sandbox=None, **about, **details)
    return Problem("not_admitted", f"{obstacle} Ask an admin of this server.", 403)
