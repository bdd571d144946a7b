"""Joining a classroom, and the accounts that it makes."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import count
from typing import Any

from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from ide.accounts import users
from ide.accounts.models import SignInLink
from ide.classrooms import access, visits
from ide.classrooms.classes import random_text
from ide.classrooms.models import Classroom, Member, Role
from sandboxes import actions, audit
from sandboxes.errors import Conflict, NotFound, Problem
from sandboxes.models import AWAKE, Sandbox, Supervision

MAX_MEMBERS = 2000
# A class's worth at the usual strength would take a minute. These passwords have 59 random bits,
# and Django strengthens each hash at its first use.
_SLIP_ITERATIONS = 5000


def classroom_with(code: str) -> Classroom:
    plain = re.sub(r"[^a-z0-9]", "", code.lower())
    if classroom := Classroom.objects.filter(code=plain).first():
        return classroom
    raise NotFound("code_not_found", "No classroom has this code. Check it with your teacher.")


def lock(classroom: Classroom) -> None:
    classroom.refresh_from_db(from_queryset=Classroom.objects.select_for_update())


def require_room(classroom: Classroom, more: int) -> None:
    if classroom.members.count() + more > MAX_MEMBERS:
        raise Conflict("classroom_full", f"A classroom can have {MAX_MEMBERS} people.")


def require_open(classroom: Classroom) -> None:
    if not classroom.is_open:
        detail = "This classroom is not taking anyone new. Ask your teacher to open it."
        raise Problem("classroom_closed", detail, 403)


@transaction.atomic
def join(user: User, code: str, name: str | None, *, is_new: bool = False) -> Member:
    """A user who `is_new` is not saved yet, and becomes an account of this classroom."""
    lock(classroom := classroom_with(code))
    if not is_new and (member := classroom.members.filter(user=user).first()):
        if member.removed_at:
            detail = "You were removed from this classroom. Only its teacher can bring you back."
            raise Problem("classroom_closed", detail, 403)
        return member
    require_open(classroom)
    require_room(classroom, 1)
    if is_new:
        save_supervised(user)
    return admit(user, classroom, user, name=name or user.username, made_account=is_new)


def save_supervised(user: User) -> User:
    Supervision.objects.create(user=users.save_new_user(user))
    return user


def admit(
    actor: User, classroom: Classroom, user: User, role: Role = Role.STUDENT, **fields: Any
) -> Member:
    member = classroom.members.create(user=user, role=role, **fields)
    details: dict[str, Any] = {"classroom": classroom.id, "username": user.username, "role": role}
    audit.record("classroom.joined", actor=actor, **details)
    access.tell({member, *access.present(classroom).exclude(role=Role.STUDENT)})
    return member


def usernames_for(*wishes: str) -> Iterator[str]:
    """The first wish that has any usable letters, and then that with a number."""
    plain = (unicodedata.normalize("NFKD", wish.lower()).replace(" ", ".") for wish in wishes)
    usable = (re.sub(r"[^a-z0-9._-]", "", text).strip("._-")[:50] for text in plain)
    stem = next(filter(None, usable), "student")
    return (f"{stem}{number if number > 1 else ''}" for number in count(1))


def free_username(candidates: Iterator[str], reserved: set[str]) -> str:
    return next(
        name
        for name in candidates
        if name not in reserved and not User.objects.filter(username=name).exists()
    )


@transaction.atomic
def add(me: Member, role: Role, *, username: str | None, name: str | None) -> Member:
    """With a username, somebody who has an account and will help. Otherwise a new account."""
    lock(classroom := me.classroom)
    require_room(classroom, 1)
    if username is None:
        new = free_username(usernames_for(name or ""), set())
        user = save_supervised(users.new_user(new, admin=False, password=None, email=""))
        return admit(me.user, classroom, user, role, name=name or new, made_account=True)
    user = users.get_user(username)
    if classroom.members.filter(user=user).exists():
        raise Conflict(
            "already_member", f"{user.username} is on the list. Change their role there."
        )
    if role == Role.STUDENT or hasattr(user, "supervision"):
        detail = f"{user.username} must join with the code. You can change their role afterwards."
        raise Conflict("must_join", detail)
    return admit(me.user, classroom, user, role, name=name or user.username)


@transaction.atomic
def update(me: Member, member_id: str, **fields: Any) -> Member:
    lock(me.classroom)
    member = access.find(me.classroom.members.select_related("user"), member_id, "member")
    if "removed" in fields:
        fields["removed_at"] = timezone.now() if fields.pop("removed") else None
    before = member.role, member.removed_at
    member.change(**fields)
    if not access.present(me.classroom).filter(role=Role.TEACHER).exists():
        raise Conflict("last_teacher", "A classroom needs a teacher. Make somebody else one first.")
    if before != (member.role, member.removed_at):
        visits.end(member.visits.all())
        _withhold_if_removed(member)
        if me.classroom.presented and me.classroom.presented.owner_id == member.user_id:
            visits.present(me, None)
    details: dict[str, Any] = {"classroom": me.classroom_id, "username": member.user.username}
    audit.record("classroom.member_updated", actor=me.user, fields=list(fields), **details)
    access.tell({member, me})
    return member


def _withhold_if_removed(member: Member) -> None:
    theirs = Sandbox.objects.filter(work__member=member, deleted_at=None)
    theirs.update(is_withheld=member.removed_at is not None)
    for sandbox in theirs.filter(is_withheld=True, state__in=AWAKE):
        actions.stop(member.user, sandbox, memory=False)
    users.announce_access_change(member.user)


def managed_by(user: User) -> QuerySet[User]:
    """The accounts whose password this user may reset.

    One that has gained powers elsewhere is no longer the classroom's to hand out.
    """
    taught = access.memberships(user).filter(role=Role.TEACHER).values("classroom")
    made = Member.objects.filter(classroom__in=taught, made_account=True)
    staff_elsewhere = Member.objects.exclude(role=Role.STUDENT).exclude(classroom__in=taught)
    accounts = User.objects.filter(pk__in=made.values("user"), is_superuser=False, is_active=True)
    return accounts.exclude(pk__in=staff_elsewhere.values("user")).exclude(pk=user.pk)


def issue_slips(me: Member, member_ids: list[str] | None) -> list[tuple[Member, str]]:
    """New passwords, for these members or else for all who have never signed in."""
    everyone = access.present(me.classroom).order_by("name", "pk")
    managed = everyone.filter(user__in=managed_by(me.user))
    chosen = list(managed.filter(user__last_login=None))
    if member_ids is not None:
        chosen = [access.find(everyone, each, "member") for each in dict.fromkeys(member_ids)]
        if foreign := set(chosen) - set(managed):
            detail = f"{foreign.pop().name}'s account is not yours to reset. Ask an admin."
            raise Problem("not_managed", detail, 403)
    slips = [(member, "-".join(random_text(4) for _ in range(3))) for member in chosen]
    hasher = PBKDF2PasswordHasher()
    hashes = [hasher.encode(password, hasher.salt(), _SLIP_ITERATIONS) for _, password in slips]
    with transaction.atomic():
        for member, hashed in zip(chosen, hashes, strict=True):
            User.objects.filter(pk=member.user_id).update(password=hashed)
            SignInLink.objects.filter(user=member.user_id).delete()
            # Whoever read the old slip may have connected a sign-in of their own.
            users.disconnect(member.user, actor=me.user)
            audit.record("user.password_reset", actor=me.user, username=member.user.username)
            users.announce_access_change(member.user)
    return slips
