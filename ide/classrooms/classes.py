"""Making, changing, copying and deleting classrooms."""

import secrets
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from forkyard.config import config
from ide.accounts.users import announce_access_change, require_admin
from ide.classrooms import access, assignments, visits
from ide.classrooms.models import Classroom, Member, Role, Visit, Work
from sandboxes import actions, audit, limits, runtimes
from sandboxes.errors import Conflict, Invalid, Problem
from sandboxes.models import AWAKE, Sandbox, Supervision, Template
from sandboxes.templates import catalog

MAX_TAUGHT = 100
# With none that can be mistaken for another, on a projector or on paper.
ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"
_SETTINGS = (
    "time_zone",
    "template",
    "cpus",
    "memory_mb",
    "disk_mb",
    "network",
    "chosen_runtime",
    "required_runtime",
)


def random_text(length: int) -> str:
    return "".join(secrets.choice(ALPHABET) for _ in range(length))


def may_teach(user: User) -> bool:
    if config().only_admins_teach:
        return user.is_superuser
    return not Supervision.objects.filter(user=user).exists()


@transaction.atomic
def create(user: User, name: str, **settings: Any) -> Member:
    if not may_teach(user):
        detail = "This account cannot make classrooms. Ask the server's admin."
        raise Problem("role_required", detail, 403)
    limits.lock_user(user)
    if access.memberships(user).filter(role=Role.TEACHER).count() >= MAX_TAUGHT:
        raise Conflict("quota_exceeded", f"You can teach {MAX_TAUGHT} classrooms. Delete some.")
    usual = limits.default()
    defaults = {
        "template": Template.objects.get(owner=None, name="base"),
        "cpus": min(1, usual.cpus),
        "memory_mb": min(1024, usual.memory_mb),
        "disk_mb": min(2048, usual.disk_mb),
        "chosen_runtime": config().default_runtime,
    }
    classroom = Classroom(name=name, code=random_text(8), **defaults)
    _set(user, classroom, settings)
    runtimes.require(classroom.runtime, user)
    audit.record("classroom.created", actor=user, classroom=classroom.id)
    return classroom.members.create(user=user, role=Role.TEACHER, name=user.username)


@transaction.atomic
def update(me: Member, **settings: Any) -> None:
    """The network rule holds at once, and CPUs and memory from each sandbox's next start."""
    classroom = me.classroom = Classroom.objects.select_for_update().get(pk=me.classroom_id)
    _set(me.user, classroom, settings)
    if changed := [field for field in ("network", "cpus", "memory_mb") if field in settings]:
        for sandbox in _sandboxes(classroom):
            actions.update(me.user, sandbox, **{f: getattr(classroom, f) for f in changed})
    if "runtime" in settings:
        _stop_weaker(me.user, classroom)
    audit.record("classroom.updated", actor=me.user, classroom=classroom.id, fields=list(settings))
    access.tell_all(classroom)


@transaction.atomic
def require_runtime(admin: User, classroom_id: str, least: str) -> Classroom:
    require_admin(admin)
    classroom = access.find(Classroom.objects.select_for_update(), classroom_id, "classroom")
    classroom.required_runtime = runtimes.require(least, admin)
    classroom.save()
    _stop_weaker(admin, classroom)
    audit.record("classroom.runtime_required", actor=admin, classroom=classroom.id, runtime=least)
    access.tell_all(classroom)
    return classroom


def _sandboxes(classroom: Classroom) -> QuerySet[Sandbox]:
    return Sandbox.objects.filter(work__member__classroom=classroom, deleted_at=None)


def _stop_weaker(actor: User, classroom: Classroom) -> None:
    """Each then moves to the classroom's runtime, with its disk, as it next starts."""
    for sandbox in _sandboxes(classroom).filter(state__in=AWAKE):
        if runtimes.is_weaker(sandbox.runtime, classroom.runtime):
            actions.stop(actor, sandbox, memory=False)


def _choose_runtime(user: User, classroom: Classroom, name: str) -> None:
    if runtimes.falls_short(runtimes.require(name, user), classroom.least_runtime):
        least = classroom.least_runtime
        detail = f"An admin requires {least} of this classroom, and {name} isolates less."
        raise Invalid("runtime_too_weak", detail)
    classroom.chosen_runtime = name


def _set(user: User, classroom: Classroom, settings: dict[str, Any]) -> None:
    for field, value in settings.items():
        if field == "runtime":
            _choose_runtime(user, classroom, value)
            continue
        if field == "template" and isinstance(value, str):
            value = _template_named(user, value)
        setattr(classroom, field, classroom.network | value if field == "network" else value)
    limits.checked_size(classroom.cpus, classroom.memory_mb, classroom.disk_mb)
    classroom.save()


def _template_named(user: User, name: str) -> Template:
    visible = {catalog.reference(row, user.pk): row for row in catalog.visible_to(user)}
    if name not in visible:
        known = ", ".join(list(visible)[:30])
        raise Invalid("unknown_template", f"There is no template {name!r}. There is: {known}.")
    return visible[name]


@transaction.atomic
def renew_code(me: Member) -> None:
    me.classroom.change(code=random_text(8))
    audit.record("classroom.code_renewed", actor=me.user, classroom=me.classroom_id)


@transaction.atomic
def copy(me: Member, name: str, shift_days: int | None) -> Member:
    """Its settings and assignments, unpublished. Deadlines keep their local time of day."""
    old = me.classroom
    teacher = create(me.user, name, **{field: getattr(old, field) for field in _SETTINGS})
    for assignment in old.assignments.order_by("created_at"):
        due_at = None
        if assignment.due_at and shift_days is not None:
            due_at = assignment.due_at.astimezone(ZoneInfo(old.time_zone)) + timedelta(shift_days)
        assignments.copy(assignment, teacher, due_at)
    return teacher


@transaction.atomic
def delete(me: Member) -> None:
    """With all of its students' work. Accounts that it made, and that have no other, are closed."""
    classroom = me.classroom
    access.tell_all(classroom)
    visits.end(Visit.objects.filter(member__classroom=classroom))
    for assignment in classroom.assignments.all():
        assignments.delete(me, assignment)
    assignments.delete_sandboxes(Work.objects.filter(member__classroom=classroom))
    made = classroom.members.filter(made_account=True, user__is_superuser=False)
    for member in made.exclude(user=me.user):
        if not member.user.memberships.exclude(classroom=classroom).exists():
            User.objects.filter(pk=member.user_id).update(is_active=False)
            announce_access_change(member.user)
    audit.record("classroom.deleted", actor=me.user, classroom=classroom.id, name=classroom.name)
    classroom.delete()
