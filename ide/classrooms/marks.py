"""Scores, the teacher's changes to them, and giving work back."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Self

from django.db import transaction
from django.utils import timezone
from pydantic import BaseModel, Field

from ide.classrooms import access, checks, deadlines, models
from ide.classrooms.checks import Outcome, Test
from ide.classrooms.models import Assignment, Member, Submission, Work
from sandboxes import audit
from sandboxes.errors import Conflict, Invalid

MANUAL = "manual"
MAX_COMMENTS = 200


class TestMark(BaseModel):
    key: str
    name: str
    hidden: bool
    max_points: float
    points: float | None = Field(description="Null while it is not known, or not yours to know.")
    outcome: Outcome | None
    message: str | None = Field(description="A student never gets a hidden test's.")
    is_overridden: bool


class Marks(BaseModel):
    score: float | None
    max_score: float
    is_overridden: bool
    tests: list[TestMark]

    def for_student(self, *, with_hidden: bool) -> Self:
        def shown(test: TestMark) -> TestMark:
            if not test.hidden:
                return test
            outcome = test.outcome and ("passed" if test.outcome == "passed" else "failed")
            told = {"outcome": outcome} if with_hidden else {"outcome": None, "points": None}
            return test.model_copy(update={"message": None, **told})

        is_whole = with_hidden or not any(test.hidden for test in self.tests)
        changes = {"tests": list(map(shown, self.tests)), "score": self.score if is_whole else None}
        return self.model_copy(update=changes)


class Comment(BaseModel):
    id: str
    author: str
    text: str
    path: str | None
    line: int | None
    created_at: datetime

    @classmethod
    def of(cls, row: models.Comment) -> Self:
        return cls.model_validate(vars(row) | {"author": row.author.name, "path": row.path or None})


class Returned(BaseModel):
    """What the student was given. Later changes reach them only when it is returned again."""

    at: datetime
    submission_id: str | None
    marks: Marks
    comments: list[Comment]


def tests_of(assignment: Assignment) -> list[Test]:
    by_hand = Test(MANUAL, MANUAL, "Marked by the teacher", assignment.manual_points, hidden=False)
    return [*checks.all_tests(assignment.checks), *[by_hand] * bool(assignment.manual_points)]


def add_up(
    tests: Sequence[Test],
    results: Mapping[str, Any] | None,
    overrides: Mapping[str, float],
    total: float | None = None,
) -> Marks:
    """The score is None until there is a result or an override to go by."""
    marked = []
    for test in tests:
        result = (results or {}).get(test.key)
        earned = result and (test.points if result["outcome"] == "passed" else 0)
        marked.append(
            TestMark(
                key=test.key,
                name=test.label,
                hidden=test.hidden,
                max_points=test.points,
                points=overrides.get(test.key, earned),
                outcome=result and result["outcome"],
                message=result and result["message"],
                is_overridden=test.key in overrides,
            )
        )
    known = [test.points for test in marked if test.points is not None]
    score = total if total is not None or not known else round(sum(known), 4)
    most = round(sum(test.points for test in tests), 4)
    return Marks(score=score, max_score=most, is_overridden=total is not None, tests=marked)


def of(work: Work, tests: Sequence[Test]) -> Marks:
    counted = deadlines.counted(work, list(work.submissions.all()))
    return add_up(tests, counted.results if counted else None, work.overrides, work.total_override)


def comments_on(work: Work) -> list[Comment]:
    return [
        Comment.of(row) for row in work.comments.select_related("author").order_by("created_at")
    ]


@transaction.atomic
def amend(me: Member, work: Work, **fields: Any) -> None:
    """`points` is merged into the overrides, and None takes one away."""
    assignment = _assignment_of(work)
    work.overrides = Work.objects.select_for_update().get(pk=work.pk).overrides
    if points := fields.pop("points", None):
        if unknown := points.keys() - {test.key for test in tests_of(assignment)}:
            raise Invalid("invalid_request", f"points: there is no test {min(unknown)[:20]}.")
        fields["overrides"] = {k: v for k, v in (work.overrides | points).items() if v is not None}
    if fields.get("extended_to"):
        fields["extended_to"] = deadlines.instant(fields["extended_to"], me.classroom.time_zone)
        if not assignment.due_at or fields["extended_to"] <= assignment.due_at:
            raise Invalid(
                "invalid_time", "An extension must be later than the assignment's deadline."
            )
    if fields.get("chosen_id"):
        access.find(work.submissions.all(), fields["chosen_id"], "submission")
    work.change(**fields)
    audit.record("work.marked", actor=me.user, work=work.id, fields=list(fields))
    access.tell_about(work)


@transaction.atomic
def comment(me: Member, work: Work, text: str, path: str, line: int | None) -> models.Comment:
    if work.comments.count() >= MAX_COMMENTS:
        raise Conflict("too_many_comments", f"One student's work can have {MAX_COMMENTS} comments.")
    access.tell([me])
    return work.comments.create(author=me, text=text, path=path, line=line)


def is_being_graded(work: Work) -> bool:
    counted = deadlines.counted(work, list(work.submissions.all()))
    return counted is not None and counted.state == Submission.State.WAITING


@transaction.atomic
def give_back(me: Member, work: Work) -> None:
    if is_being_graded(work):
        raise Conflict("still_grading", f"{work.member.name}'s work is still being graded.")
    counted = deadlines.counted(work, list(work.submissions.all()))
    returned = Returned(
        at=timezone.now(),
        submission_id=counted.id if counted else None,
        marks=of(work, tests_of(_assignment_of(work))).for_student(with_hidden=True),
        comments=comments_on(work),
    )
    work.change(returned=returned.model_dump(mode="json"))
    audit.record("work.returned", actor=me.user, work=work.id, score=returned.marks.score)
    access.tell({work.member, me})


def _assignment_of(work: Work) -> Assignment:
    if work.assignment is None:
        raise Conflict("nothing_to_submit", "A practice sandbox is not marked.")
    return work.assignment
