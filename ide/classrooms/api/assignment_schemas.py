"""The bodies and answers of the assignment routes. Build answers on a database thread."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field

from forkyard.config import config
from ide.api.base import Body
from ide.classrooms import access, checks, marks, models
from ide.classrooms.api.fields import Id, Patterns, Time, Title
from ide.classrooms.api.work_schemas import Update, Work
from ide.classrooms.checks import Check, Points
from sandboxes.templates.exclusions import Omission

Checks = Annotated[list[Check], Field(max_length=200), AfterValidator(checks.distinct)]


class AssignmentChanges(Body):
    title: Title | None = None
    instructions: str | None = Field(None, max_length=200_000, description="Markdown.")
    sandbox: Id | None = Field(None, description="Your own, in which it is prepared.")
    hidden: Patterns | None = Field(
        None, description="Globs of the project's files that students never get."
    )
    protected: Patterns | None = Field(
        None, description="Globs of those that grading takes from the handout, not the student."
    )
    checks: Checks | None = None
    time_limit_s: int | None = Field(None, ge=1, le=3600, description="For all checks together.")
    manual_points: Points | None = Field(None, description="More points, that you give yourself.")
    due_at: Time | None = None
    accepts_late: bool | None = None
    shows_scores_at_once: bool | None = Field(
        None, description="Those of hidden tests. Otherwise they come when the work is returned."
    )


class NewAssignment(AssignmentChanges):
    title: Title = Field(examples=["Week 1: loops"])


class Publishing(Body):
    handout: int | None = Field(
        None, ge=1, lt=2**31, description="Its number. Without it, one is made now."
    )
    note: str = Field("", max_length=2000, description="What students are told about a fix.")
    command: str = Field(
        "", max_length=8192, description="Run in each sandbox that takes the fix: to add a package."
    )


class Preparing(Body):
    at: Time | None = None


class Handout(BaseModel):
    number: int
    state: Literal["building", "ready", "failed"]
    problem: str | None
    folder: str
    hidden_files: list[str] = Field(description="The first 200 of those that only grading gets.")
    left_out: list[Omission]
    size_bytes: int | None = Field(description="Null once it is no longer kept.")
    note: str
    created_at: datetime
    published_at: datetime | None

    @classmethod
    def of(cls, row: models.Handout) -> Self:
        version = row.template.current if row.template else None
        derived = {
            "problem": row.problem or None,
            "hidden_files": row.hidden_files[:200],
            "size_bytes": version.size_bytes if version else None,
        }
        return cls.model_validate(vars(row) | derived)


class AssignmentSetup(BaseModel):
    sandbox_id: str | None = Field(description="Where it is prepared. Null if that is not yours.")
    hidden: list[str]
    protected: list[str]
    checks: list[Check]
    time_limit_s: int
    manual_points: float
    prepare_at: datetime | None
    published: Handout | None
    draft: Handout | None = Field(description="A later one than that, if there is one.")
    started: int
    submitted: int


class ListedTest(BaseModel):
    key: str
    name: str
    hidden: bool
    points: float


class Assignment(BaseModel):
    id: str
    classroom_id: str
    url: str
    title: str
    instructions: str
    due_at: datetime | None
    accepts_late: bool
    shows_scores_at_once: bool
    is_published: bool
    max_score: float
    tests: list[ListedTest]
    setup: AssignmentSetup | None = Field(description="Null for a student.")
    work: Work | None = Field(description="Your own, or your preview.")
    created_at: datetime

    @classmethod
    def of(cls, row: models.Assignment, me: models.Member) -> Self:
        tests = marks.tests_of(row)
        work = access.all_work().filter(assignment=row, member=me).first()
        derived: dict[str, Any] = {
            "url": f"{config().url}/classrooms/{row.classroom_id}/assignments/{row.id}",
            "is_published": row.handout_id is not None,
            "max_score": sum(test.points for test in tests),
            "tests": [vars(test) | {"name": test.label} for test in tests],
            "setup": _setup(row, me) if me.is_staff else None,
            "work": work and Work.of(work, me),
        }
        return cls.model_validate(vars(row) | derived)


def _setup(row: models.Assignment, me: models.Member) -> dict[str, Any]:
    source, last = row.source, row.handouts.order_by("number").last()
    students = row.work.filter(member__in=access.students(row.classroom))
    is_mine = source and source.owner_id == me.user_id and not source.deleted_at
    return vars(row) | {
        "sandbox_id": row.source_id if is_mine else None,
        "published": row.handout and Handout.of(row.handout),
        "draft": Handout.of(last) if last and last != row.handout else None,
        "started": students.exclude(opened_at=None).count(),
        "submitted": students.filter(submissions__isnull=False).distinct().count(),
    }


class StudentUpdate(Update):
    work_id: str
    name: str


class Push(BaseModel):
    handout: Handout
    changes: dict[str, Literal["added", "modified", "deleted"]] = Field(
        description="Of the project's files, from the handout that students had. Only in a dry run."
    )
    students: list[StudentUpdate] = Field(description="Those who had an earlier handout.")
