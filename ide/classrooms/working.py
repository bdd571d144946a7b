"""A member's own sandbox for an assignment: starting it, asking for help, being woken."""

from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from ide.classrooms import access, assignments, deadlines
from ide.classrooms.models import Assignment, Handout, Member, Work
from sandboxes import actions, audit, limits
from sandboxes.errors import Conflict
from sandboxes.models import MAX_NAME_LENGTH, Operation, Sandbox, State

# A wake counts as activity, and lands this much after it was asked for.
_WAKE_TAKES = timedelta(seconds=5)
ACTIVE_FOR = timedelta(minutes=3)


def of(member: Member, assignment: Assignment | None) -> Work:
    work, _ = Work.objects.get_or_create(member=member, assignment=assignment)
    work.member, work.assignment = member, assignment
    return work


def of_all(assignment: Assignment) -> list[Work]:
    """One for each student, whether or not they have started, in order of name."""
    students = access.students(assignment.classroom)
    lacking = students.exclude(work__assignment=assignment)
    if new := [Work(member=member, assignment=assignment) for member in lacking]:
        Work.objects.bulk_create(new, ignore_conflicts=True)
    rows = assignment.work.filter(member__in=students).order_by("member__name", "member")
    related = ("member__user", "member__classroom", "sandbox__host", "handout__template__current")
    return list(rows.select_related(*related).prefetch_related("submissions"))


def sandbox_of(work: Work) -> Sandbox:
    if work.sandbox is None or work.sandbox.deleted_at:
        raise Conflict("not_started", f"{work.member.name} has not started this yet.")
    return work.sandbox


def was_used(work: Work) -> bool:
    """Whether its last activity was a person's, rather than that of being woken for class."""
    woken = work.woken_at and work.woken_at + _WAKE_TAKES
    return bool(work.sandbox and not (woken and work.sandbox.last_active_at <= woken))


def is_active(work: Work) -> bool:
    if not (work.sandbox and work.sandbox.state == State.RUNNING):
        return False
    return timezone.now() - work.sandbox.last_active_at < ACTIVE_FOR and was_used(work)


def has_begun(work: Work) -> bool:
    return bool(work.sandbox and (work.opened_at or (was_used(work) and not work.wake_at)))


@transaction.atomic
def start(me: Member, assignment: Assignment | None) -> tuple[Work, list[Operation]]:
    """However often it is called, there is one sandbox."""
    if assignment and me.is_staff:
        raise Conflict("use_preview", "Teachers and assistants try an assignment by previewing it.")
    limits.lock_user(me.user)
    work = of(me, assignment)
    starts = _awake(work)
    if not work.opened_at:
        work.change(opened_at=timezone.now())
        access.tell_about(work)
    return work, starts


@transaction.atomic
def preview(me: Member, assignment: Assignment, handout: Handout) -> tuple[Work, list[Operation]]:
    """What a student would get. An earlier preview goes."""
    limits.lock_user(me.user)
    earlier = assignment.work.filter(member=me)
    if earlier.filter(is_preview=False, sandbox__isnull=False).exists():
        detail = "You worked on this assignment as a student, and a preview would replace that."
        raise Conflict("has_own_work", detail)
    assignments.delete_sandboxes(earlier)
    earlier.delete()
    work = of(me, assignment)
    work.change(is_preview=True, opened_at=timezone.now())
    starts = _create(work, handout)
    assignments.forget_unused_handouts(assignment)
    return work, starts


def _awake(work: Work) -> list[Operation]:
    if work.sandbox and not work.sandbox.deleted_at:
        start = actions.use(work.member.user, work.sandbox)
        return [start] if start else []
    # Since these were read, a fix may have let the handout go, or the rules may have changed.
    work.member.classroom.refresh_from_db()
    if work.assignment:
        assignments.lock(work.assignment)
    return _create(work, work.assignment.handout if work.assignment else None)


def _create(work: Work, handout: Handout | None) -> list[Operation]:
    classroom = work.member.classroom
    title = work.assignment.title if work.assignment else f"{classroom.name} practice"
    sandbox, starts = actions.create(
        work.member.user,
        template=assignments.version_of(handout)
        if work.assignment
        else assignments.template_of(classroom),
        name=title[:MAX_NAME_LENGTH],
        size=size_of(work.member),
        runtime=classroom.runtime,
        network=classroom.network,
        secret_names=[],
        is_granted=True,
    )
    sandbox.change(is_supervised=True, folder=handout.folder if handout else "")
    work.change(sandbox=sandbox, handout=handout)
    return starts


def size_of(member: Member) -> limits.Size:
    classroom = member.classroom
    return limits.Size(classroom.cpus, classroom.memory_mb, classroom.disk_mb)


@transaction.atomic
def set_hand(work: Work, is_raised: bool, question: str = "") -> None:
    raised_at = (work.hand_raised_at or timezone.now()) if is_raised else None
    work.change(hand_raised_at=raised_at, question=question)
    access.tell_about(work)


@transaction.atomic
def prepare(me: Member, assignment: Assignment, at: datetime | None) -> None:
    """`clock` does the waking."""
    if not assignment.handout:
        raise Conflict("not_published", "Publish the assignment first.")
    now = timezone.now()
    when = deadlines.instant(at, me.classroom.time_zone) if at else now
    if when < now - timedelta(minutes=1):
        raise Conflict("invalid_time", "That time has passed. Leave it out to prepare now.")
    assignment.change(prepare_at=when)
    audit.record("assignment.prepared", actor=me.user, assignment=assignment.id, at=str(when))
    if not at:
        begin_preparing(assignment)


@transaction.atomic
def begin_preparing(assignment: Assignment) -> None:
    due = Assignment.objects.filter(pk=assignment.pk, prepare_at__lte=timezone.now())
    if due.update(prepare_at=None):
        assignment.prepare_at = None
        # Waking somebody who is at work would show them as idle.
        resting = [work.pk for work in of_all(assignment) if not is_active(work)]
        Work.objects.filter(pk__in=resting).update(wake_at=timezone.now(), wake_problem="")
        access.tell_staff(assignment.classroom)


@transaction.atomic
def wake(work_id: str) -> list[Operation]:
    work = access.all_work().get(pk=work_id)
    limits.lock_user(work.member.user)
    work.refresh_from_db()
    if not work.opened_at and work.sandbox and was_used(work) and work.woken_at:
        work.change(opened_at=work.sandbox.last_active_at)
    return _awake(work)
