"""One-time links with which a new person makes their own account."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from ide.accounts import tokens, users
from ide.accounts.models import Invitation
from sandboxes import audit
from sandboxes.errors import NotFound

LIFETIME = timedelta(days=7)


@transaction.atomic
def invite(actor: User, *, note: str = "", admin: bool = False) -> tuple[Invitation, str]:
    """Return the invitation and its URL, which cannot be read again."""
    users.require_admin(actor)
    token = tokens.new_token()
    invitation = Invitation.objects.create(
        created_by=actor,
        note=note.strip(),
        admin=admin,
        digest=tokens.digest(token),
        expires_at=timezone.now() + LIFETIME,
    )
    audit.record("invitation.created", actor=actor, invitation=invitation.id, admin=admin)
    return invitation, tokens.token_url("invitation", token)


def pending(actor: User) -> QuerySet[Invitation]:
    users.require_admin(actor)
    return Invitation.unexpired().select_related("created_by")


@transaction.atomic
def revoke(actor: User, invitation_id: str) -> None:
    revocable = pending(actor)
    if not (tokens.is_id(invitation_id) and revocable.filter(id=invitation_id).delete()[0]):
        raise _gone()
    audit.record("invitation.revoked", actor=actor, invitation=invitation_id)


def accept(invitation: Invitation, username: str, *, password: str | None, email: str = "") -> User:
    """If the name is refused, the invitation stays good for another try."""
    user = users.new_user(username, admin=invitation.admin, password=password, email=email)
    with transaction.atomic():
        if not invitation.use_up():
            raise _gone()
        users.save_new_user(user)
        audit.record("invitation.accepted", actor=user, invitation=invitation.id)
    return user


def _gone() -> NotFound:
    return NotFound("invitation_not_found", "That invitation was used, was revoked or has expired.")
