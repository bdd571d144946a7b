"""A student's work, as they see it and as the staff do. Build these on a database thread."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, Field

from ide.classrooms import deadlines, marks, models, working
from ide.classrooms.checks import Test
from ide.classrooms.marks import Comment, Marks, Returned
from ide.classrooms.projects import Change
from ide.classrooms.updates import UpdatedFile
from sandboxes import admission
from sandboxes.models import State

Status = Literal["not_started", "starting", "active", "idle", "stuck", "passing"]

STUCK_AFTER_RUNS = 3


class WorkSandbox(BaseModel):
    id: str
    url: str
    state: Literal["starting", "running", "paused", "stopped", "archived", "failed"]
    queue_position: int | None


class Visitor(BaseModel):
    name: str
    mode: Literal["watch", "join"]
    is_me: bool


class Submission(BaseModel):
    id: str
    at: datetime = Field(description="By the server's clock.")
    is_automatic: bool
    is_late: bool
    counts: bool = Field(
        description="The teacher's choice, else the last on time, else the latest."
    )
    state: Literal["waiting", "graded", "failed"]
    problem: str | None

    @classmethod
    def of(cls, row: models.Submission, work: models.Work, me: models.Member) -> Self:
        # The cause may name a hidden file.
        problem = (
            row.problem if me.is_staff else "It could not be graded. Your teacher can see why."
        )
        derived = {
            "at": row.created_at,
            "is_late": deadlines.is_late(work, row),
            "counts": row == deadlines.counted(work, list(work.submissions.all())),
            "problem": problem if row.state == row.State.FAILED else None,
        }
        return cls.model_validate(vars(row) | derived)


class ChangedPath(BaseModel):
    path: str = Field(description="Relative to the project's folder.")
    change: Change


class SubmissionDetail(Submission):
    work_id: str
    changes: list[ChangedPath] = Field(description="From the handout. Known once it is graded.")
    marks: Marks = Field(description="What the tests gave it, without any override.")


class Update(BaseModel):
    number: int = Field(description="Of the handout.")
    state: Literal["waiting", "applied", "not_needed"] = Field(
        description="It is `waiting` until the sandbox is awake."
    )
    note: str
    at: datetime | None
    checkpoint_id: str | None = Field(description="Taken just before.")
    files: list[UpdatedFile]
    problem: str | None

    @classmethod
    def of(cls, handout: models.Handout, work: models.Work, row: models.Update | None) -> Self:
        is_behind = work.handout is not None and work.handout.number < handout.number
        return cls(
            number=handout.number,
            state="applied" if row and row.is_applied else "waiting" if is_behind else "not_needed",
            note=handout.note,
            at=row.created_at if row else None,
            checkpoint_id=(row.checkpoint_id or None) if row else None,
            files=row.files if row else [],
            problem=(row.problem or None) if row else None,
        )


class WorkSummary(BaseModel):
    id: str
    assignment_id: str | None = Field(description="Null for a practice sandbox.")
    member_id: str
    name: str
    account: str
    status: Status = Field(
        description="`stuck` is three runs of the visible tests in a row that passed no more."
    )
    sandbox: WorkSandbox | None
    last_active_at: datetime | None
    is_being_woken: bool
    wake_problem: str | None
    hand_raised_at: datetime | None
    question: str
    visitors: list[Visitor]
    passed: int | None = Field(description="Of the visible tests, at their last run.")
    visible_tests: int
    due_at: datetime | None = Field(description="With any extension.")
    extended_to: datetime | None
    submission: Submission | None = Field(description="The one that counts.")
    has_later_submission: bool
    score: float | None = Field(description="For a student, only what was returned.")
    needs_marking: bool = Field(
        description="It is submitted, and lacks the points that you give yourself. For staff only."
    )
    returned_at: datetime | None

    @classmethod
    def facts(
        cls,
        work: models.Work,
        me: models.Member,
        tests: Sequence[Test],
        visits: Sequence[models.Visit],
        places: Mapping[str, int],
    ) -> dict[str, object]:
        box = work.sandbox if work.sandbox and not work.sandbox.deleted_at else None
        handed_in = sorted(work.submissions.all(), key=lambda each: each.created_at)
        counted = deadlines.counted(work, handed_in)
        visible = [test for test in tests if not test.hidden and test.key != marks.MANUAL]
        passed = None
        if (results := _latest_results(work, handed_in)) and visible:
            passed = sum(results.get(t.key, {}).get("outcome") == "passed" for t in visible)
        returned = work.returned or {"at": None, "marks": {"score": None}}
        by_hand = any(test.key == marks.MANUAL for test in tests)
        is_marked = marks.MANUAL in work.overrides or work.total_override is not None
        return vars(work) | {
            "name": work.member.name,
            "account": work.member.user.username,
            "status": _status(work, is_passing=passed == len(visible)),
            "sandbox": box and vars(box) | {"url": box.url, "queue_position": places.get(box.id)},
            "last_active_at": box.last_active_at if box and working.has_begun(work) else None,
            "is_being_woken": work.wake_at is not None,
            "wake_problem": work.wake_problem or None,
            "visitors": [
                Visitor(
                    name=visit.member.name,
                    mode="watch" if visit.share.role == "viewer" else "join",
                    is_me=visit.member_id == me.id,
                )
                for visit in visits
                if visit.work_id == work.id
            ],
            "passed": passed,
            "visible_tests": len(visible),
            "due_at": deadlines.of(work),
            "submission": counted and Submission.of(counted, work, me),
            "has_later_submission": bool(counted and counted != handed_in[-1]),
            "score": marks.of(work, tests).score if me.is_staff else returned["marks"]["score"],
            "needs_marking": bool(me.is_staff and counted and by_hand and not is_marked),
            "returned_at": returned["at"],
        }


def _latest_results(
    work: models.Work, handed_in: Sequence[models.Submission]
) -> dict[str, dict[str, str]] | None:
    runs = [(each.created_at, each.results) for each in handed_in if each.results]
    runs += [(work.checked_at, work.checked)] if work.checked_at else []
    return max(runs, key=lambda run: run[0])[1] if runs else None


def _status(work: models.Work, *, is_passing: bool) -> Status:
    if not (work.sandbox and working.has_begun(work)):
        return "not_started"
    if work.sandbox.state == State.STARTING:
        return "starting"
    if is_passing:
        return "passing"
    if work.fruitless_runs >= STUCK_AFTER_RUNS and work.sandbox.state == State.RUNNING:
        return "stuck"
    return "active" if working.is_active(work) else "idle"


class Work(WorkSummary):
    is_mine: bool
    folder: str | None = Field(description="The project's, in its sandbox.")
    checked: Marks | None = Field(description="The last run of the visible tests.")
    checked_at: datetime | None
    submissions: list[Submission] = Field(description="Newest first.")
    marks: Marks | None = Field(
        description="Of the one that counts. A student gets only the tests' own, and those of "
        "hidden tests only if the assignment `shows_scores_at_once`."
    )
    comments: list[Comment] = Field(description="A student gets them in `returned`.")
    returned: Returned | None
    update: Update | None = Field(description="The latest fix, if it came after they started.")

    @classmethod
    def of(cls, work: models.Work, me: models.Member) -> Self:
        assignment = work.assignment
        tests = marks.tests_of(assignment) if assignment else []
        visits = list(work.visits.select_related("member", "share"))
        handed_in = list(work.submissions.order_by("-created_at"))
        visible = [test for test in tests if not test.hidden and test.key != marks.MANUAL]
        marked = marks.of(work, tests) if me.is_staff else None
        if assignment and not me.is_staff and (counted := deadlines.counted(work, handed_in)):
            marked = marks.add_up(tests, counted.results, {})
            marked = marked.for_student(with_hidden=assignment.shows_scores_at_once)
        update = None
        if assignment and (handout := assignment.handout):
            update = Update.of(handout, work, work.updates.filter(handout=handout).first())
        more = {
            "is_mine": work.member == me,
            "folder": work.handout.folder if work.handout else None,
            "checked": marks.add_up(visible, work.checked, {}) if work.checked else None,
            "submissions": [Submission.of(each, work, me) for each in handed_in],
            "marks": marked,
            "comments": marks.comments_on(work) if me.is_staff else [],
            "update": update if update and update.state != "not_needed" else None,
        }
        places = admission.positions([work.sandbox] if work.sandbox else [])
        return cls.model_validate(cls.facts(work, me, tests, visits, places) | more)
