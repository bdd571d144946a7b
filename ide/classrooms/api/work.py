"""REST: doing an assignment, and watching it being done."""

from typing import Literal

from django.utils import timezone
from ninja import Router, Status
from pydantic import BaseModel, Field

from ide.api.base import ApiRequest, Body, running_sandbox, visible_sandbox
from ide.api.idempotency import idempotent
from ide.api.paging import Page
from ide.api.sandboxes import Wait
from ide.classrooms import (
    access,
    clock,
    grading,
    handouts,
    marks,
    models,
    submissions,
    updates,
    visits,
    working,
)
from ide.classrooms.api import assignments, classrooms
from ide.classrooms.api.assignment_schemas import Assignment
from ide.classrooms.api.classrooms import Classroom
from ide.classrooms.api.work_schemas import Work, WorkSummary
from ide.classrooms.checks import ProjectPath
from ide.classrooms.models import Role
from sandboxes import admission, scopes, waiting
from sandboxes import models as sandbox_models
from sandboxes.db import in_db
from sandboxes.errors import Conflict

router = Router()

ONE = "/work/{work_id}"


class Hand(Body):
    question: str = Field("", max_length=500)


class NewVisit(Body):
    mode: Literal["watch", "join"]


class Reset(Body):
    path: ProjectPath = Field(description="Relative to the project's folder.")


class WasReset(BaseModel):
    checkpoint_id: str = Field(description="Taken just before. It has your version.")


class Classwork(BaseModel):
    kind: Literal["work", "source", "presentation"] | None = Field(
        description="`source` is where an assignment is prepared. Null if no classroom uses it."
    )
    classroom: Classroom | None = None
    assignment: Assignment | None = None
    work: Work | None = None


NO_QUESTION = Hand.model_validate({})


async def read(request: ApiRequest, work_id: str) -> Work:
    def both() -> Work:
        me, work = access.in_work(request.auth, work_id, Role.STUDENT)
        return Work.of(work, me)

    return await in_db(both)


async def _own_running(
    request: ApiRequest, work_id: str
) -> tuple[models.Work, sandbox_models.Sandbox]:
    work = await in_db(access.own_work, request.auth, work_id)
    sandbox_id = working.sandbox_of(work).id
    return work, await running_sandbox(request, sandbox_id, sandbox_models.Role.EDITOR)


async def _start(
    request: ApiRequest, me: models.Member, assignment: models.Assignment | None, wait: bool
) -> Work:
    work, starts = await in_db(working.start, me, assignment)
    if wait and starts:
        await waiting.finished(starts)
    return await read(request, work.id)


@router.post(f"{assignments.ONE}/start", response=Work, summary="Start an assignment")
async def start_assignment(request: ApiRequest, assignment_id: str, wait: Wait = True) -> Work:
    """Makes your sandbox, or wakes it. However often you call this, you have one."""
    return await _start(
        request, *await assignments.opened(request, assignment_id, Role.STUDENT), wait
    )


@router.post(f"{classrooms.ONE}/practice", response=Work, summary="Open your practice sandbox")
async def start_practice(request: ApiRequest, classroom_id: str, wait: Wait = True) -> Work:
    """One for each classroom, with its template and rules."""
    me = await classrooms.member(request, classroom_id, Role.STUDENT)
    return await _start(request, me, None, wait)


@router.get(f"{assignments.ONE}/work", response=Page[WorkSummary], summary="See the whole class")
async def list_work(request: ApiRequest, assignment_id: str) -> Page[WorkSummary]:
    """Every student, in order of name, on one page. This wakes nobody."""
    me, assignment = await assignments.opened(request, assignment_id, Role.ASSISTANT)

    def grid() -> list[WorkSummary]:
        tests = marks.tests_of(assignment)
        visiting = models.Visit.objects.filter(work__assignment=assignment)
        seen = list(visiting.select_related("member", "share"))
        everyone = working.of_all(assignment)
        places = admission.positions(work.sandbox for work in everyone if work.sandbox)
        return [
            WorkSummary.model_validate(WorkSummary.facts(work, me, tests, seen, places))
            for work in everyone
        ]

    return Page(items=await in_db(grid), next_cursor=None)


@router.get(ONE, response=Work, summary="Read a student's work")
async def get_work(request: ApiRequest, work_id: str) -> Work:
    return await read(request, work_id)


@router.get("/sandboxes/{sandbox_id}/classwork", response=Classwork, summary="Find its classroom")
async def get_classwork(request: ApiRequest, sandbox_id: str) -> Classwork:
    """What a workbench shows beside the code. This does not wake the sandbox."""
    sandbox = await visible_sandbox(request, sandbox_id, None)
    if scopes.scope_of(request.auth):
        raise scopes.beyond_key()

    def find() -> Classwork:
        mine = {me.classroom_id: me for me in access.memberships(request.auth)}
        if not mine:
            return Classwork(kind=None)
        work = access.all_work().filter(sandbox=sandbox, member__classroom__in=mine).first()
        me = work and mine[work.member.classroom_id]
        if work and me and (me.is_staff or me == work.member):
            if me == work.member and not work.opened_at:
                work.change(opened_at=timezone.now())
            assignment = Assignment.of(work.assignment, me) if work.assignment else None
            shown = Work.of(work, me)
            return Classwork(
                kind="work", classroom=Classroom.of(me), assignment=assignment, work=shown
            )
        staffed = [classroom_id for classroom_id, each in mine.items() if each.is_staff]
        if (
            source := sandbox.assignments.filter(classroom__in=staffed)
            .order_by("created_at")
            .last()
        ):
            me = mine[source.classroom_id]
            assignment = Assignment.of(source, me)
            return Classwork(kind="source", classroom=Classroom.of(me), assignment=assignment)
        for me in mine.values():
            if me.classroom.presented_id == sandbox.id:
                return Classwork(kind="presentation", classroom=Classroom.of(me))
        return Classwork(kind=None)

    return await in_db(find)


@router.put(f"{ONE}/hand", response=Work, summary="Raise your hand")
async def raise_hand(request: ApiRequest, work_id: str, body: Hand = NO_QUESTION) -> Work:
    work = await in_db(access.own_work, request.auth, work_id)
    await in_db(working.set_hand, work, True, body.question)
    return await read(request, work_id)


@router.delete(f"{ONE}/hand", response={204: None}, summary="Lower a hand")
async def lower_hand(request: ApiRequest, work_id: str) -> Status[None]:
    _, work = await in_db(access.in_work, request.auth, work_id, Role.STUDENT)
    await in_db(working.set_hand, work, False)
    return Status(204, None)


@router.put(f"{ONE}/visit", response=Work, summary="Watch or join a student")
async def visit_student(request: ApiRequest, work_id: str, body: NewVisit) -> Work:
    """You become their sandbox's viewer or editor, as they can see. Repeat it within 3 minutes."""
    me, work = await in_db(access.in_work, request.auth, work_id, Role.ASSISTANT)
    role = sandbox_models.Role.VIEWER if body.mode == "watch" else sandbox_models.Role.EDITOR
    await in_db(visits.begin, me, work, working.sandbox_of(work), role)
    return await read(request, work_id)


@router.delete(f"{ONE}/visit", response={204: None}, summary="Leave a student")
async def leave_student(request: ApiRequest, work_id: str) -> Status[None]:
    me, work = await in_db(access.in_work, request.auth, work_id, Role.ASSISTANT)
    await in_db(visits.end, work.visits.filter(member=me))
    return Status(204, None)


@router.post(f"{ONE}/check", response=Work, summary="Run the visible tests")
async def check_work(request: ApiRequest, work_id: str) -> Work:
    """On your files as they are now, just as grading would. The result is `checked`."""
    await grading.check(*await _own_running(request, work_id))
    return await read(request, work_id)


@router.post(f"{ONE}/submissions", response={201: Work}, summary="Submit")
@idempotent
async def submit_work(request: ApiRequest, work_id: str) -> Status[Work]:
    """It is a checkpoint that nobody can change. Grading follows in the background."""
    work = await in_db(access.own_work, request.auth, work_id)
    submission, taking = await in_db(submissions.submit, work)
    try:
        await waiting.finished([taking])
    finally:
        clock.hurry()
    if not await submissions.confirm(submission):
        raise Conflict("not_submitted", "Your work could not be copied. Submit it again.")
    return Status(201, await read(request, work_id))


@router.get(f"{ONE}/files", response=Page[str], summary="List the handout's files")
async def list_handout_files(request: ApiRequest, work_id: str) -> Page[str]:
    """Those that can be reset, relative to the project's folder, on one page."""
    _, work = await in_db(access.in_work, request.auth, work_id, Role.STUDENT)
    files = await handouts.files_of(work.handout) if work.handout else {}
    return Page(items=sorted(files), next_cursor=None)


@router.post(f"{ONE}/reset", response=WasReset, summary="Reset one file")
@idempotent
async def reset_file(request: ApiRequest, work_id: str, body: Reset) -> WasReset:
    """Takes a checkpoint, then puts the handout's version back."""
    work, sandbox = await _own_running(request, work_id)
    return WasReset(checkpoint_id=await updates.reset_file(work, sandbox, body.path))
