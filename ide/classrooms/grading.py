"""The three uses of a grader: a student's own run, a submission, and finding a check's tests."""

import asyncio
import os
from collections.abc import Mapping
from weakref import WeakValueDictionary

from django.db import transaction
from django.utils import timezone

from ide.classrooms import access, checks, submissions, working
from ide.classrooms.checks import JUnitCheck, JUnitTest, Result
from ide.classrooms.grader import changes_in, grader
from ide.classrooms.models import Assignment, Handout, Submission, Work
from sandboxes.db import in_db
from sandboxes.errors import Conflict, Invalid, Problem
from sandboxes.models import Sandbox
from sandboxes.readers import reader_for

# For students' own runs, and as many again for submissions. Neither kind waits for the other.
AT_ONCE = max(2, os.cpu_count() or 1)
MAX_TRIES = 3

_turns = asyncio.Semaphore(AT_ONCE)
_running = WeakValueDictionary[str, asyncio.Lock]()


def _handout_for(work: Work) -> Handout:
    """The published one, unless this is a preview of a later one."""
    assert work.assignment is not None
    choices = filter(None, (work.assignment.handout, work.handout))
    return max(choices, key=lambda handout: handout.number)


async def check(work: Work, sandbox: Sandbox) -> None:
    """Run the visible tests on the student's files as they are now."""
    assignment = work.assignment
    if not (assignment and work.handout) or all(
        test.hidden for test in checks.all_tests(assignment.checks)
    ):
        raise Conflict("no_checks", "There are no tests that you can run here.")
    if (running := _running.setdefault(work.id, asyncio.Lock())).locked():
        raise Conflict("check_under_way", "Your tests are running already. Wait for the result.")
    async with running, _turns:
        changes = await changes_in(sandbox, work.handout)
        async with grader(assignment, _handout_for(work), sandbox, changes) as machine:
            results = await machine.run(checks.read(assignment.checks), hidden=False)
    await in_db(_note_run, work, results)


@transaction.atomic
def _note_run(work: Work, results: Mapping[str, Result]) -> None:
    passed = sum(result.outcome == "passed" for result in results.values())
    is_progress = passed > work.most_passed or passed == len(results)
    work.change(
        checked=_stored(results),
        checked_at=timezone.now(),
        most_passed=max(passed, work.most_passed),
        fruitless_runs=0 if is_progress else work.fruitless_runs + 1,
    )
    access.tell_about(work)


def _stored(results: Mapping[str, Result]) -> dict[str, object]:
    return {key: result.model_dump() for key, result in results.items()}


async def grade(submission_id: str) -> None:
    submission = await in_db(_fetch, submission_id)
    if not await submissions.confirm(submission):
        return
    # Only now, because waiting for its checkpoint is no try.
    await in_db(submission.change, tries=submission.tries + 1)
    work, results = submission.work, dict[str, Result]()
    assignment = work.assignment
    assert assignment is not None
    try:
        if submission.tries > MAX_TRIES:
            raise Conflict("grading_failed", "Grading it was cut short each time.")
        handed_in = await reader(submission)
        submission.changes = await changes_in(handed_in, submission.handout)
        if listed := checks.read(assignment.checks):
            async with grader(assignment, _handout_for(work), handed_in, submission.changes) as box:
                results |= await box.run(listed, hidden=False)
                results |= await box.run(listed, hidden=True)
    except Problem as problem:
        if problem.code == "host_lost":  # It waits for the host, however long.
            await in_db(submission.change, tries=submission.tries - 1)
            raise
        # The server's fault, or that of code which wrecked its machine. Another try tells which.
        if problem.status >= 500 and submission.tries < MAX_TRIES:
            raise
        await in_db(_finish, submission, results, problem.detail)
    else:
        await in_db(_finish, submission, results, "")


async def reader(submission: Submission) -> Sandbox:
    work = submission.work
    return await reader_for(work.member.user, working.sandbox_of(work), submission.checkpoint_id)


def _fetch(submission_id: str) -> Submission:
    submission = Submission.objects.select_related("handout__template__current").get(
        pk=submission_id
    )
    submission.work = access.all_work().get(pk=submission.work_id)
    return submission


@transaction.atomic
def _finish(submission: Submission, results: Mapping[str, Result], problem: str) -> None:
    Submission.objects.filter(pk=submission.pk, round=submission.round).update(
        state=Submission.State.FAILED if problem else Submission.State.GRADED,
        problem=problem,
        changes=submission.changes,
        results=_stored(results),
    )
    access.tell_about(submission.work)


async def discover(
    assignment: Assignment, handout: Handout, check: JUnitCheck, solved: Work | None
) -> list[JUnitTest]:
    """A test is hidden if it shows only once the hidden files are there.

    Names come from the teacher's files alone. In a student's report they could carry anything.
    """
    sandbox = solved.sandbox if solved else None
    changes = (
        await changes_in(sandbox, solved.handout) if sandbox and solved and solved.handout else {}
    )
    async with _turns, grader(assignment, handout, sandbox, changes) as machine:
        visible, _ = await machine.report(check)
        await machine.add_hidden_files()
        cases, absent = await machine.report(check)
    broken = [case for case in cases.values() if "collection failure" in case.message]
    if broken or not cases:
        raise Invalid(
            "no_tests",
            f"The tests of {check.name} could not be listed. If they need the solution in order to "
            "load, write it in your preview and try again. The command said:\n"
            + (broken[0].message if broken else absent.message)[-1500:],
        )
    if len(cases) > checks.MAX_TESTS:
        raise Invalid("too_many_tests", f"{check.name} has over {checks.MAX_TESTS} tests.")
    known = {test.name: test for test in check.tests}
    return [
        known.get(name)
        or JUnitTest.model_validate({"name": name[:2000], "hidden": name not in visible})
        for name in cases
    ]
