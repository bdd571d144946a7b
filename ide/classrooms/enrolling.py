"""Bringing a roster's students into a classroom. Doing it again changes nothing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from django.db import transaction
from django.db.models import Exists, OuterRef

from ide.accounts import users
from ide.classrooms import members
from ide.classrooms.models import NAME_LENGTH, Member, Role
from ide.classrooms.sheets.roster import Student

_IDENTITY = ("student_id", "email", "username")


@dataclass(frozen=True)
class Enrolment:
    student: Student
    status: Literal["new", "existing", "linked", "removed"]
    account: str


@transaction.atomic
def enrol(me: Member, students: Sequence[Student], *, dry_run: bool) -> list[Enrolment]:
    """An account that this teacher did not make is never used, whatever its name or address."""
    members.lock(classroom := me.classroom)
    known = _Index(classroom.members.filter(role=Role.STUDENT).select_related("user"))
    others = Member.objects.filter(made_account=True, user__in=members.managed_by(me.user))
    others = others.exclude(user__in=classroom.members.values("user")).select_related("user")
    # Anybody can name this user a teacher of their own classroom, and know its passwords.
    earlier = Member.objects.filter(
        classroom=OuterRef("classroom"), created_at__lt=OuterRef("created_at")
    )
    founded = Member.objects.filter(~Exists(earlier), user=me.user).values("classroom")
    taught_elsewhere = _Index(others.filter(role=Role.STUDENT, classroom__in=founded))
    namesakes = Counter((student.name or "").casefold() for student in students)
    reserved: set[str] = set()
    done = []
    for student in students:
        facts = {field: (getattr(student, field) or "")[:254] for field in _IDENTITY}
        name = (student.name or next(filter(None, facts.values()), ""))[:NAME_LENGTH]
        is_only = namesakes[name.casefold()] <= 1 or not any(facts.values())
        if member := known.take(facts, name if is_only else None):
            status: Literal["existing", "removed"] = "removed" if member.removed_at else "existing"
            done.append(Enrolment(student, status, member.user.username))
            if not dry_run:
                member.change(**{f: v for f, v in facts.items() if v and not getattr(member, f)})
            continue
        twin = taught_elsewhere.take(facts, None, must_be_named=name)
        wishes = (facts["username"].partition("@")[0], facts["email"].partition("@")[0], name)
        account = twin.user.username if twin else None
        account = account or members.free_username(members.usernames_for(*wishes), reserved)
        reserved.add(account)
        done.append(Enrolment(student, "linked" if twin else "new", account))
        if not dry_run:
            user = twin.user if twin else None
            user = user or members.save_supervised(
                users.new_user(account, admin=False, password=None, email="")
            )
            members.admit(
                me.user, classroom, user, Role.STUDENT, name=name, made_account=True, **facts
            )
    members.require_room(classroom, len(reserved) if dry_run else 0)
    return done


class _Index:
    """Finds the member whom a row means. Each is found once at most."""

    def __init__(self, rows: Iterable[Member]) -> None:
        self._by: dict[tuple[str, str], list[Member]] = {}
        self._taken: set[int] = set()
        for member in sorted(rows, key=lambda member: member.created_at):
            for field in (*_IDENTITY, "name"):
                self._by.setdefault((field, getattr(member, field).casefold()), []).append(member)

    def take(
        self, facts: dict[str, str], name: str | None, must_be_named: str | None = None
    ) -> Member | None:
        given = [(field, value.casefold()) for field, value in facts.items() if value]
        for field, value in [*given, *([("name", name.casefold())] if name else [])]:
            # A likeness counts only if nothing surer says that they differ.
            surer = given[: given.index((field, value))] if field != "name" else given
            for member in self._by.get((field, value), ()):
                differs = any(getattr(member, f).casefold() not in ("", v) for f, v in surer)
                differs |= bool(
                    must_be_named and member.name.casefold() != must_be_named.casefold()
                )
                if not differs and member.user_id not in self._taken:
                    self._taken.add(member.user_id)
                    return member
        return None
