"""Handing work in: by the student, or for them at their deadline."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Case, F, Q, QuerySet, When
from django.db.models.functions import Now
from django.utils import timezone

from ide.classrooms import access, deadlines, working
from ide.classrooms.models import Member, Role, Submission, Work
from sandboxes import actions, audit, limits, operations, waiting
from sandboxes.actions.creating import lend_checkpoint
from sandboxes.db import in_db
from sandboxes.errors import Conflict, NotFound, Problem
from sandboxes.models import MAX_NAME_LENGTH, Checkpoint, Operation

logger = logging.getLogger(__name__)

MAX_KEPT = 20
OPENED_FOR = timedelta(days=1)
# If the server was away for longer, and the student has worked since, what it finds is late.
_PROMPTLY = timedelta(minutes=2)
_RETRY_AFTER = timedelta(seconds=30)


@transaction.atomic
def submit(work: Work) -> tuple[Submission, Operation]:
    now, due_at = timezone.now(), deadlines.of(work)
    limits.lock_user(work.member.user)
    # A fix may have been applied since, and the handout before it let go.
    work.refresh_from_db(fields=["handout"], from_queryset=Work.objects.select_for_update())
    if work.assignment is None:
        raise Conflict("nothing_to_submit", "A practice sandbox is not handed in.")
    if due_at and now > due_at and not work.assignment.accepts_late:
        raise Conflict("too_late", "The deadline has passed, and late work is not accepted.")
    return _take(work, now, is_automatic=False)


def _take(work: Work, counts_at: datetime, *, is_automatic: bool) -> tuple[Submission, Operation]:
    sandbox = working.sandbox_of(work)
    taking = actions.checkpoint(None, sandbox, "Submission", is_lasting=True)
    submission = work.submissions.create(
        checkpoint_id=str(taking.checkpoint_id),
        handout_id=str(work.handout_id),
        counts_at=counts_at,
        is_automatic=is_automatic,
        created_at=timezone.now() if is_automatic else counts_at,
    )
    actor = None if is_automatic else work.member.user
    audit.record("work.submitted", actor=actor, sandbox=sandbox, submission=submission.id)
    access.tell_about(work)
    return submission, taking


async def confirm(submission: Submission) -> bool:
    """Wait for its checkpoint. If that fails, the submission goes, and this is False."""
    sandbox_id = str(submission.work.sandbox_id)
    pending = operations.pending(sandbox_id).filter(
        kind=Operation.Kind.CHECKPOINT, checkpoint=submission.checkpoint_id
    )
    if taking := await in_db(lambda: list(pending)):
        with suppress(Problem):
            await waiting.finished(taking)
    return await in_db(_settle, submission)


@transaction.atomic
def _settle(submission: Submission) -> bool:
    work = submission.work
    if not (checkpoint := Checkpoint.objects.filter(pk=submission.checkpoint_id).first()):
        Submission.objects.filter(pk=submission.pk).delete()
        if submission.is_automatic:  # So that it is tried again, after a while.
            work.change(collected_for=None, collect_after=timezone.now() + _RETRY_AFTER)
        access.tell_about(work)
        return False
    if not checkpoint.is_ready:
        raise Conflict("still_working", "The work is handed in, and is still being copied.")
    all_of_them = list(work.submissions.order_by("-created_at"))
    needed = (deadlines.counted(work, all_of_them), deadlines.last_on_time(work, all_of_them))
    returned_id = work.returned and work.returned["submission_id"]
    for old in all_of_them[MAX_KEPT:]:
        if old not in needed and old.id != returned_id:
            with suppress(NotFound):
                actions.delete_checkpoint(work.member.user, checkpoint.sandbox, old.checkpoint_id)
            old.delete()
    return True


def overdue() -> QuerySet[Work]:
    is_extended = When(extended_to__gt=F("assignment__due_at"), then=F("extended_to"))
    started = Work.objects.filter(member__role=Role.STUDENT, sandbox__isnull=False)
    dated = started.annotate(due=Case(is_extended, default=F("assignment__due_at")))
    unseen = Q(collected_for=None) | ~Q(collected_for=F("due"))
    return dated.filter(unseen, due__lte=Now())


def to_collect() -> list[str]:
    resting = Q(collect_after__gt=timezone.now())
    return list(overdue().exclude(resting).values_list("pk", flat=True))


def collect(work_id: str) -> None:
    """One that fails is put off, so that it holds up nobody else's."""
    try:
        _collect(work_id)
    except Exception as error:
        is_bug = not isinstance(error, Problem)
        logger.warning("Work %s cannot be collected yet: %s", work_id, error, exc_info=is_bug)
        Work.objects.filter(pk=work_id).update(collect_after=timezone.now() + _RETRY_AFTER)


@transaction.atomic
def _collect(work_id: str) -> None:
    """For a student who began and has handed nothing in on time."""
    Work.objects.select_for_update().filter(pk=work_id).exists()
    if not overdue().filter(pk=work_id).exists():
        return
    work = access.all_work().get(pk=work_id)
    due_at, now = deadlines.of(work), timezone.now()
    assert due_at is not None
    assert work.sandbox is not None
    work.change(collected_for=due_at)
    began_in_time = (
        working.has_begun(work) and (work.opened_at or work.sandbox.created_at) <= due_at
    )
    by_hand = work.submissions.filter(is_automatic=False, counts_at__lte=due_at)
    if began_in_time and work.sandbox.has_disk and not by_hand.exists():
        is_as_it_was = now - due_at <= _PROMPTLY or work.sandbox.last_active_at <= due_at
        _take(work, due_at if is_as_it_was else now, is_automatic=True)


@transaction.atomic
def open_as_fork(me: Member, submission: Submission) -> Operation:
    work = submission.work
    return lend_checkpoint(
        me.user,
        working.sandbox_of(work),
        submission.checkpoint_id,
        name=f"{work.member.name}: {work.assignment and work.assignment.title}"[:MAX_NAME_LENGTH],
        memory_mb=me.classroom.memory_mb,
        network=me.classroom.network,
        labels={"submission": submission.id},
        idle={"pause_after_s": 600, "stop_after_s": 3600},
        expires_at=timezone.now() + OPENED_FOR,
    )
