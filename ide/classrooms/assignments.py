"""Making, changing, publishing and deleting assignments."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import F, Max, QuerySet
from django.utils import timezone

from forkyard.config import config
from ide.classrooms import access, deadlines, visits
from ide.classrooms.models import (
    Assignment,
    Classroom,
    Contents,
    Handout,
    Member,
    Submission,
    Visit,
    Work,
)
from sandboxes import actions, audit, limits, runtimes
from sandboxes.access import get_sandbox
from sandboxes.actions import templates
from sandboxes.errors import Conflict, Problem
from sandboxes.models import MAX_NAME_LENGTH, Operation, Sandbox, Template, TemplateVersion

MAX_ASSIGNMENTS = 200
HIDDEN = ["*hidden*", "*Hidden*"]
PROTECTED = ["tests", "test_*", "*_test.*", "*.test.*", "conftest.py", "pytest.ini"]
_COPIED = (
    *("title", "instructions", "hidden", "protected", "checks", "time_limit_s"),
    *("manual_points", "accepts_late", "shows_scores_at_once"),
)


def template_of(classroom: Classroom) -> str | TemplateVersion:
    template = classroom.template
    if template and template.owner_id is None:
        return template.name
    if template and template.current:
        return template.current
    detail = "The classroom's template was deleted. A teacher must choose another in its settings."
    raise Conflict("unknown_template", detail)


def version_of(handout: Handout | None) -> TemplateVersion:
    if handout and handout.template and handout.template.current:
        return handout.template.current
    raise Conflict("no_handout", "This handout is not ready, or is no longer kept. Make a new one.")


def lock(assignment: Assignment) -> None:
    if not Assignment.objects.select_for_update().filter(pk=assignment.pk).values_list("pk"):
        raise access.missing("assignment")
    assignment.refresh_from_db(from_queryset=access.all_assignments())


@transaction.atomic
def create(me: Member, sandbox_id: str | None, **fields: Any) -> Assignment:
    if me.classroom.assignments.count() >= MAX_ASSIGNMENTS:
        raise Conflict("quota_exceeded", f"A classroom can have {MAX_ASSIGNMENTS} assignments.")
    assignment = me.classroom.assignments.create(hidden=HIDDEN, protected=PROTECTED)
    update(me, assignment, sandbox_id, **fields)
    if sandbox_id is None:
        assignment.change(source=new_source(me, assignment, None)[0])
    return assignment


@transaction.atomic
def update(me: Member, assignment: Assignment, sandbox_id: str | None, **fields: Any) -> None:
    if sandbox_id is not None:
        fields["source"] = get_sandbox(me.user, sandbox_id)
    if fields.get("due_at"):
        fields["due_at"] = deadlines.instant(fields["due_at"], me.classroom.time_zone)
    assignment.change(**fields)
    audit.record("assignment.saved", actor=me.user, assignment=assignment.id, fields=list(fields))
    access.tell_all(me.classroom)


@transaction.atomic
def new_source(
    me: Member, assignment: Assignment, handout: Handout | None
) -> tuple[Sandbox, list[Operation]]:
    """A sandbox of the teacher's own to prepare it in. It has room for packages and data."""
    sandbox, start = actions.create(
        me.user,
        template=version_of(handout) if handout else template_of(me.classroom),
        name=assignment.title[:MAX_NAME_LENGTH],
        size=limits.default(),
        runtime=runtimes.strongest(me.classroom.runtime, config().default_runtime),
        is_granted=True,
    )
    sandbox.change(folder=handout.folder if handout else "")
    return sandbox, start


def newest_handout(assignment: Assignment) -> Handout | None:
    ready = assignment.handouts.filter(state=Handout.State.READY).order_by("number")
    return ready.select_related("template__current").last()


@transaction.atomic
def order_handout(me: Member, assignment: Assignment) -> Handout:
    """`clock` builds it."""
    lock(assignment)
    source = assignment.source
    if source is None or source.deleted_at:
        raise Conflict("no_sandbox", "This assignment's sandbox was deleted. Give it a new one.")
    if source.owner_id != me.user_id:
        detail = "This assignment's sandbox is another teacher's. Make a copy of your own first."
        raise Problem("role_required", detail, 403)
    if building := assignment.handouts.filter(state=Handout.State.BUILDING).first():
        return building
    limits.require_quota(me.user, disk=True)
    number = assignment.handouts.aggregate(last=Max("number", default=0))["last"] + 1
    return assignment.handouts.create(number=number, hidden=assignment.hidden)


@transaction.atomic
def publish(me: Member, assignment: Assignment, handout: Handout, note: str, command: str) -> None:
    """`clock` then brings it to each sandbox that is on an earlier one, once that is awake."""
    lock(assignment)
    require_publishable(assignment, handout)
    handout.change(published_at=timezone.now(), note=note, command=command)
    assignment.change(handout=handout)
    forget_unused_handouts(assignment)
    audit.record(
        "assignment.published", actor=me.user, assignment=assignment.id, number=handout.number
    )
    access.tell_all(me.classroom)


def require_publishable(assignment: Assignment, handout: Handout) -> None:
    handout.refresh_from_db()
    version_of(handout)
    current = assignment.handout
    if current and current.number >= handout.number:
        raise Conflict("stale_handout", "Students have this handout or a later one already.")
    if handout.hidden != assignment.hidden:
        detail = "The list of hidden files has changed since this handout was made. Make a new one."
        raise Conflict("stale_handout", detail)
    if current and current.folder != handout.folder:
        detail = f"Students' work is in {current.folder}. Make that the project's folder again."
        raise Conflict("folder_changed", detail)


def forget_unused_handouts(assignment: Assignment) -> None:
    """Each holds a whole disk. One is needed while it is the base of a merge or of a diff."""
    needed = {assignment.handout_id, getattr(newest_handout(assignment), "pk", None)}
    needed |= set(assignment.work.values_list("handout", flat=True))
    needed |= set(
        Submission.objects.filter(work__assignment=assignment).values_list("handout", flat=True)
    )
    unused = assignment.handouts.exclude(state=Handout.State.BUILDING).exclude(template=None)
    _let_go(unused.exclude(pk__in=needed - {None}))


def _let_go(handouts: QuerySet[Handout]) -> None:
    held = list(Template.objects.filter(handouts__in=handouts).distinct())
    Contents.objects.filter(handout__in=handouts).delete()
    handouts.update(template=None)
    for template in held:
        if not template.handouts.exists():  # A copy of the classroom may share it.
            templates.withdraw(template)


def copy(old: Assignment, teacher: Member, due_at: datetime | None) -> None:
    new = teacher.classroom.assignments.create(
        due_at=due_at,
        source=old.source if old.source and old.source.owner_id == teacher.user_id else None,
        **{field: getattr(old, field) for field in _COPIED},
    )
    if handout := old.handout or newest_handout(old):
        kept = ("state", "template", "folder", "hidden", "hidden_files", "left_out")
        twin = new.handouts.create(number=1, **{field: getattr(handout, field) for field in kept})
        contents = Contents.objects.get(handout=handout)
        contents.handout = twin
        contents.save(force_insert=True)


@transaction.atomic
def regrade(me: Member, submissions: QuerySet[Submission]) -> None:
    submissions.update(state=Submission.State.WAITING, round=F("round") + 1, tries=0)
    audit.record("assignment.regraded", actor=me.user, classroom=me.classroom_id)
    access.tell([me])


@transaction.atomic
def delete(me: Member, assignment: Assignment) -> None:
    """With its students' sandboxes and submissions. The teacher's own sandbox stays."""
    lock(assignment)
    delete_sandboxes(assignment.work.all())
    _let_go(assignment.handouts.all())
    audit.record("assignment.deleted", actor=me.user, title=assignment.title)
    assignment.delete()
    access.tell_all(me.classroom)


def delete_sandboxes(work: QuerySet[Work]) -> None:
    visits.end(Visit.objects.filter(work__in=work))
    for sandbox in Sandbox.objects.filter(work__in=work, deleted_at=None):
        actions.delete(None, sandbox)
