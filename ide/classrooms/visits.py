"""Looking into somebody else's sandbox: staff into a student's, and students into a presented one.

A visit's role lasts exactly as long as its row, and the student is shown every row.
"""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from ide.classrooms import access
from ide.classrooms.models import Member, Visit, Work
from sandboxes import audit
from sandboxes.access import get_sandbox, no_such_sandbox
from sandboxes.actions import sharing
from sandboxes.errors import Conflict, Problem
from sandboxes.models import Role, Sandbox, Share

# The visitor's page renews it. A browser wakes a page in the background only once a minute.
LASTS = timedelta(minutes=3)


@transaction.atomic
def begin(me: Member, work: Work, sandbox: Sandbox, role: Role) -> None:
    if me == work.member:
        return
    mine = work.visits.filter(member=me)
    if not mine.filter(share__role=role).update(seen_at=timezone.now()):
        end(mine)
        share = sharing.admit(me.user, sandbox, me.user, role, None)
        Visit.objects.create(share=share, member=me, work=work)
        access.tell_about(work)


@transaction.atomic
def end(visits: QuerySet[Visit]) -> None:
    for visit in visits.select_related("share__sandbox", "member__user", "work__member__classroom"):
        sandbox = visit.share.sandbox
        sharing.remove(sandbox, Share.objects.filter(pk=visit.share_id))
        audit.record(
            "sandbox.unshared", actor=None, sandbox=sandbox, username=visit.member.user.username
        )
        if visit.work:
            access.tell_about(visit.work)


def abandoned() -> QuerySet[Visit]:
    return Visit.objects.exclude(work=None).filter(seen_at__lt=Now() - LASTS)


def end_the_abandoned() -> None:
    if abandoned().exists():
        end(abandoned())


@transaction.atomic
def present(me: Member, sandbox_id: str | None, *, reveal: bool = False) -> None:
    """With no sandbox, stop presenting."""
    sandbox = None if sandbox_id is None else get_sandbox(me.user, sandbox_id, Role.EDITOR)
    if sandbox and sandbox.owner_id != me.user_id:
        raise no_such_sandbox()
    # Or a student could show their work to the others in a classroom of their own making.
    if sandbox and sandbox.is_supervised and not me.work.filter(sandbox=sandbox).exists():
        detail = "This sandbox belongs to another classroom, and cannot be presented in this one."
        raise Problem("supervised", detail, 403)
    if sandbox and not reveal and (assignment := sandbox.assignments.first()):
        raise Conflict(
            "holds_hidden_files",
            f"{assignment.title} is prepared in this sandbox, so students could read its hidden "
            "tests and solutions. Present your preview of it instead.",
        )
    if sandbox != me.classroom.presented:
        end(Visit.objects.filter(member__classroom=me.classroom, work=None))
    me.classroom.change(presented=sandbox)
    audit.record("classroom.presented", actor=me.user, sandbox=sandbox, classroom=me.classroom_id)
    access.tell_all(me.classroom)


@transaction.atomic
def attend(me: Member) -> Sandbox:
    me.classroom.refresh_from_db(from_queryset=type(me.classroom).objects.select_for_update())
    sandbox = me.classroom.presented
    if sandbox is None or sandbox.deleted_at:
        raise Conflict("not_presenting", "Nothing is being presented now.")
    if sandbox.owner_id != me.user_id and not me.visits.filter(work=None).exists():
        share = sharing.admit(me.user, sandbox, me.user, Role.VIEWER, None)
        Visit.objects.create(share=share, member=me)
    return sandbox
