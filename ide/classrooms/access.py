"""Who may see what in a classroom. To an outsider or a fellow student, it does not exist."""

from collections.abc import Iterable
from typing import TypeVar

from django.contrib.auth.models import User
from django.db.models import Model, QuerySet

from ide.accounts.tokens import is_id
from ide.classrooms.models import Assignment, Classroom, Member, Role, Submission, Work
from sandboxes import events
from sandboxes.errors import NotFound, Problem

M = TypeVar("M", bound=Model)


def memberships(user: User) -> QuerySet[Member]:
    return Member.objects.filter(user=user, removed_at=None).select_related("classroom", "user")


def present(classroom: Classroom) -> QuerySet[Member]:
    return classroom.members.filter(removed_at=None).select_related("user")


def students(classroom: Classroom) -> QuerySet[Member]:
    return present(classroom).filter(role=Role.STUDENT).order_by("name", "pk")


def missing(thing: str) -> NotFound:
    return NotFound(f"{thing}_not_found", f"You have no {thing} with this id. It may be deleted.")


def find(rows: QuerySet[M], row_id: str, thing: str) -> M:
    # Not `first`: Django takes longer to order a query this wide than the database to answer it.
    if is_id(row_id) and (found := rows.filter(pk=row_id).order_by()):
        return found[0]
    raise missing(thing)


def require(me: Member, role: Role) -> Member:
    if list(Role).index(Role(me.role)) > list(Role).index(role):
        who = "teachers" if role == Role.TEACHER else "teachers and assistants"
        raise Problem("role_required", f"Only the classroom's {who} can do this.", 403)
    return me


def _member(user: User, classroom_id: str, thing: str) -> Member:
    if is_id(classroom_id) and (me := memberships(user).filter(classroom=classroom_id).first()):
        return me
    raise missing(thing)


def in_classroom(user: User, classroom_id: str, role: Role) -> Member:
    return require(_member(user, classroom_id, "classroom"), role)


def all_assignments() -> QuerySet[Assignment]:
    return Assignment.objects.select_related("classroom", "handout__template__current", "source")


def in_assignment(user: User, assignment_id: str, role: Role) -> tuple[Member, Assignment]:
    assignment = find(all_assignments(), assignment_id, "assignment")
    me = _member(user, assignment.classroom_id, "assignment")
    if not (me.is_staff or assignment.handout):
        raise missing("assignment")
    return require(me, role), assignment


def all_work() -> QuerySet[Work]:
    return Work.objects.select_related(
        *("member__classroom", "member__user", "assignment__classroom", "sandbox__host"),
        *("handout__template__current", "assignment__handout__template__current"),
    )


def in_work(user: User, work_id: str, role: Role, thing: str = "work") -> tuple[Member, Work]:
    work = find(all_work(), work_id, thing)
    me = _member(user, work.member.classroom_id, thing)
    if not (me.is_staff or me == work.member):
        raise missing(thing)
    return require(me, role), work


def own_work(user: User, work_id: str) -> Work:
    me, work = in_work(user, work_id, Role.STUDENT)
    if me != work.member:
        raise Problem("role_required", "Only the one whose work it is can do this.", 403)
    return work


def in_submission(user: User, submission_id: str, role: Role) -> tuple[Member, Submission]:
    rows = Submission.objects.select_related("handout__template__current")
    submission = find(rows, submission_id, "submission")
    me, submission.work = in_work(user, submission.work_id, role, "submission")
    return me, submission


def tell(members: Iterable[Member]) -> None:
    for member in members:
        events.publish(member.user_id, {"type": "classroom.changed", "id": member.classroom_id})


def tell_all(classroom: Classroom) -> None:
    tell(present(classroom))


def tell_staff(classroom: Classroom) -> None:
    tell(present(classroom).exclude(role=Role.STUDENT))


def tell_about(work: Work) -> None:
    """Its student, and the staff."""
    tell({work.member, *present(work.member.classroom).exclude(role=Role.STUDENT)})
