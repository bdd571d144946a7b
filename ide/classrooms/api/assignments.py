"""REST: preparing an assignment, handing it out, and fixing it afterwards."""

import asyncio

from django.db import transaction
from ninja import Router, Status

from ide.api.base import ApiRequest
from ide.api.idempotency import idempotent
from ide.api.paging import Cursor, Limit, Page, newest_first
from ide.api.sandboxes import Wait
from ide.classrooms import (
    access,
    assignments,
    checks,
    clock,
    grading,
    handouts,
    models,
    projects,
    updates,
    working,
)
from ide.classrooms.api import assignment_schemas as schemas
from ide.classrooms.api import classrooms
from ide.classrooms.api.assignment_schemas import Assignment, Handout, Push, StudentUpdate
from ide.classrooms.api.fields import given
from ide.classrooms.api.people import DryRun
from ide.classrooms.api.work_schemas import Update
from ide.classrooms.checks import JUnitCheck
from ide.classrooms.models import Role
from sandboxes import waiting
from sandboxes.access import get_sandbox
from sandboxes.db import in_db
from sandboxes.errors import Conflict, Invalid, NotFound, Problem

router = Router()

ONE = "/assignments/{assignment_id}"
AS_IT_IS = schemas.Publishing.model_validate({})
NOW = schemas.Preparing.model_validate({})
_DRY_RUNS_AT_ONCE = 4


async def opened(
    request: ApiRequest, assignment_id: str, role: Role
) -> tuple[models.Member, models.Assignment]:
    return await in_db(access.in_assignment, request.auth, assignment_id, role)


async def _read(request: ApiRequest, assignment_id: str) -> Assignment:
    me, assignment = await opened(request, assignment_id, Role.STUDENT)
    return await in_db(Assignment.of, assignment, me)


@router.post(
    f"{classrooms.ONE}/assignments", response={201: Assignment}, summary="Add an assignment"
)
@idempotent
async def create_assignment(
    request: ApiRequest, classroom_id: str, body: schemas.NewAssignment
) -> Status[Assignment]:
    """Without `sandbox`, you get a new one on the classroom's template to prepare it in."""
    me, fields = await classrooms.member(request, classroom_id, Role.TEACHER), given(body)
    assignment = await in_db(assignments.create, me, fields.pop("sandbox", None), **fields)
    return Status(201, await _read(request, assignment.id))


@router.get(f"{classrooms.ONE}/assignments", response=Page[Assignment], summary="List assignments")
async def list_assignments(
    request: ApiRequest, classroom_id: str, cursor: Cursor = None, limit: Limit = 200
) -> Page[Assignment]:
    """Newest first. A student sees those that are published."""
    me = await classrooms.member(request, classroom_id, Role.STUDENT)
    rows = me.classroom.assignments.select_related("source", "handout__template__current")
    rows = rows if me.is_staff else rows.exclude(handout=None)
    return await in_db(
        newest_first, rows, "created_at", cursor, limit, lambda row: Assignment.of(row, me)
    )


@router.get(ONE, response=Assignment, summary="Read an assignment")
async def get_assignment(request: ApiRequest, assignment_id: str) -> Assignment:
    return await _read(request, assignment_id)


@router.patch(ONE, response=Assignment, summary="Change an assignment")
async def update_assignment(
    request: ApiRequest, assignment_id: str, body: schemas.AssignmentChanges
) -> Assignment:
    """It holds at once, except that `hidden` needs a new handout and new checks a regrade."""
    me, assignment = await opened(request, assignment_id, Role.TEACHER)
    fields = given(body, "due_at")
    await in_db(assignments.update, me, assignment, fields.pop("sandbox", None), **fields)
    return await _read(request, assignment_id)


@router.delete(ONE, response={204: None}, summary="Delete an assignment")
async def delete_assignment(request: ApiRequest, assignment_id: str) -> Status[None]:
    """With its students' sandboxes, submissions and marks. Your own sandbox stays."""
    await in_db(assignments.delete, *await opened(request, assignment_id, Role.TEACHER))
    return Status(204, None)


@router.post(f"{ONE}/sandbox", response=Assignment, summary="Get a new sandbox to prepare it in")
@idempotent
async def renew_assignment_sandbox(request: ApiRequest, assignment_id: str) -> Assignment:
    """From its newest handout, with the hidden files. For when the sandbox is gone or not yours."""
    me, assignment = await opened(request, assignment_id, Role.TEACHER)
    handout = await in_db(assignments.newest_handout, assignment)
    source, start = await in_db(assignments.new_source, me, assignment, handout)
    await waiting.finished(start)
    if handout:
        await handouts.add_hidden_files(handout, await in_db(get_sandbox, me.user, source.id))
    await in_db(assignments.update, me, assignment, source.id)
    return await _read(request, assignment_id)


async def _new_handout(me: models.Member, assignment: models.Assignment) -> models.Handout:
    ordered = await in_db(assignments.order_handout, me, assignment)
    clock.hurry()
    return await handouts.ready(ordered)


async def _list_tests(
    me: models.Member, assignment: models.Assignment, handout: models.Handout, *, again: bool
) -> None:
    """Fill in the tests of JUnit checks that have none, or with `again` of all."""
    solved = await in_db(access.all_work().filter(assignment=assignment, member=me).first)
    found = {}
    for check in checks.read(assignment.checks):
        if isinstance(check, JUnitCheck) and (again or not check.tests):
            if solved and solved.sandbox and not solved.sandbox.deleted_at:
                solved.sandbox = await waiting.wake(me.user, solved.sandbox)
            found[check.name] = await grading.discover(assignment, handout, check, solved)

    @transaction.atomic
    def save() -> None:
        assignments.lock(assignment)
        listed = checks.read(assignment.checks)
        for check in listed:
            if isinstance(check, JUnitCheck):
                check.tests = found.get(check.name, check.tests)
        try:
            stored = [check.model_dump() for check in checks.distinct(listed)]
        except ValueError as error:
            raise Invalid("too_many_tests", f"The checks {error}.") from None
        assignments.update(me, assignment, None, checks=stored)

    if found:
        await in_db(save)


async def _current_handout(me: models.Member, assignment: models.Assignment) -> models.Handout:
    """Of the sandbox as it is now, if that is the caller's. Otherwise the newest."""
    source = assignment.source
    if (
        me.role == Role.TEACHER
        and source
        and source.owner_id == me.user_id
        and not source.deleted_at
    ):
        return await _new_handout(me, assignment)
    if newest := await in_db(assignments.newest_handout, assignment):
        return newest
    raise Conflict(
        "no_handout", "It has no handout yet. The teacher who prepares it must make one."
    )


@router.post(f"{ONE}/handouts", response={201: Handout}, summary="Make a handout")
@idempotent
async def create_handout(request: ApiRequest, assignment_id: str) -> Status[Handout]:
    """Of your sandbox as it is now, less hidden files, keys and history. Nobody gets it yet."""
    return Status(
        201, Handout.of(await _new_handout(*await opened(request, assignment_id, Role.TEACHER)))
    )


@router.post(f"{ONE}/tests", response=Assignment, summary="Find the JUnit checks' tests")
async def find_tests(request: ApiRequest, assignment_id: str) -> Assignment:
    """Runs each on a new handout, with your preview's changes, and lists what it reports.

    A test that shows only with the hidden files is hidden. Those listed before keep their points.
    """
    me, assignment = await opened(request, assignment_id, Role.TEACHER)
    await _list_tests(me, assignment, await _current_handout(me, assignment), again=True)
    return await _read(request, assignment_id)


@router.post(f"{ONE}/preview", response=Assignment, summary="Preview it as a student")
@idempotent
async def preview_assignment(
    request: ApiRequest, assignment_id: str, wait: Wait = True
) -> Assignment:
    """`work` is then what a student would get if you published now. Your last preview goes."""
    me, assignment = await opened(request, assignment_id, Role.ASSISTANT)
    handout = await _current_handout(me, assignment)
    if me.role == Role.TEACHER:
        try:
            await _list_tests(me, assignment, handout, again=False)
        except Invalid as problem:
            if problem.code != "no_tests":  # The preview is where that is put right.
                raise
    _, starts = await in_db(working.preview, me, assignment, handout)
    if wait:
        await waiting.finished(starts)
    return await _read(request, assignment_id)


@router.post(f"{ONE}/publish", response=Push, summary="Publish it, or push a fix")
@idempotent
async def publish_assignment(
    request: ApiRequest,
    assignment_id: str,
    body: schemas.Publishing = AS_IT_IS,
    dry_run: DryRun = False,
) -> Push:
    """Each student who has started gets a checkpoint and a three-way merge, once they are awake.

    To push exactly what a dry run showed, give its `handout.number`. `/push` has the results.
    """
    me, assignment = await opened(request, assignment_id, Role.TEACHER)
    if body.handout is None:
        handout = await _current_handout(me, assignment)
    else:
        rows = assignment.handouts.select_related("template__current").filter(number=body.handout)
        if (numbered := await in_db(rows.first)) is None:
            raise NotFound("handout_not_found", f"There is no handout {body.handout}.")
        handout = numbered
    await in_db(assignments.require_publishable, assignment, handout)
    await _list_tests(me, assignment, handout, again=False)
    if dry_run:
        return await _foreseen(assignment, handout)
    await in_db(assignments.publish, me, assignment, handout, body.note, body.command)
    clock.hurry()
    return await in_db(_results, assignment, handout)


async def _foreseen(assignment: models.Assignment, handout: models.Handout) -> Push:
    push, turns = await in_db(_results, assignment, handout), asyncio.Semaphore(_DRY_RUNS_AT_ONCE)
    work = {each.id: each for each in await in_db(working.of_all, assignment)}
    published = await in_db(lambda: assignment.handout)
    before = await handouts.files_of(published) if published else {}
    push.changes = projects.changes(before, await handouts.files_of(handout))

    async def foresee(student: StudentUpdate) -> None:
        try:
            async with turns:
                student.files = await updates.foresee(work[student.work_id], handout)
        except Problem as problem:
            student.problem = problem.detail

    if push.changes:
        await asyncio.gather(*(foresee(each) for each in push.students if each.work_id in work))
    return push


def _results(assignment: models.Assignment, handout: models.Handout) -> Push:
    rows = {row.work_id: row for row in handout.updates.all()}
    students = [
        StudentUpdate(
            work_id=work.id,
            name=work.member.name,
            **dict(Update.of(handout, work, rows.get(work.id))),
        )
        for work in working.of_all(assignment)
        if work.id in rows or (work.handout and work.handout.number < handout.number)
    ]
    return Push(handout=Handout.of(handout), changes={}, students=students)


@router.get(f"{ONE}/push", response=Push, summary="See how the latest fix went")
async def get_push(request: ApiRequest, assignment_id: str) -> Push:
    _, assignment = await opened(request, assignment_id, Role.ASSISTANT)
    if assignment.handout is None:
        raise Conflict("not_published", "Publish the assignment first.")
    return await in_db(_results, assignment, assignment.handout)


@router.put(f"{ONE}/preparation", response=Assignment, summary="Prepare class")
async def prepare_class(
    request: ApiRequest, assignment_id: str, body: schemas.Preparing = NOW
) -> Assignment:
    """Now or `at` a time, every student's sandbox is woken, fetched from the archive, or made."""
    await in_db(working.prepare, *await opened(request, assignment_id, Role.ASSISTANT), body.at)
    clock.hurry()
    return await _read(request, assignment_id)


@router.delete(f"{ONE}/preparation", response={204: None}, summary="Call off a planned preparation")
async def cancel_preparation(request: ApiRequest, assignment_id: str) -> Status[None]:
    me, assignment = await opened(request, assignment_id, Role.ASSISTANT)
    await in_db(assignments.update, me, assignment, None, prepare_at=None)
    return Status(204, None)
