"""REST: going through submissions, marking and returning."""

import asyncio
import json
import posixpath
from typing import Annotated, Literal

from ninja import Query, Router, Status
from pydantic import AfterValidator, BaseModel, Field

from ide.api import sandbox_schemas
from ide.api.base import ApiRequest, Body
from ide.api.files import without_nul
from ide.api.idempotency import idempotent
from ide.api.sandboxes import Wait, settle
from ide.classrooms import (
    access,
    assignments,
    clock,
    deadlines,
    grading,
    handouts,
    marks,
    merging,
    models,
    projects,
    submissions,
    working,
)
from ide.classrooms.api import fields, work
from ide.classrooms.api.assignments import ONE as ASSIGNMENT
from ide.classrooms.api.assignments import opened
from ide.classrooms.api.fields import Id, Time
from ide.classrooms.api.work_schemas import Submission, SubmissionDetail, Work
from ide.classrooms.checks import Points, ProjectPath, in_project
from ide.classrooms.models import Role
from sandboxes.db import in_db
from sandboxes.errors import NotFound
from sandboxes.history import unified
from sandboxes.history.files import MAX_DIFFED_BYTES

router = Router()

SUBMISSION = "/submissions/{submission_id}"
_MAX_NOTEBOOK_BYTES = 16 * 1024 * 1024

PathQuery = Annotated[
    str, AfterValidator(without_nul), AfterValidator(in_project), Query(max_length=4096)
]


class Marking(Body):
    points: dict[Id, Points | None] | None = Field(
        None, max_length=1000, description="By a test's `key`. Null goes back to the test's own."
    )
    score: Points | None = Field(None, description="In place of the sum. Null goes back to it.")
    submission: Id | None = Field(None, description="The one that counts. Null is the usual one.")
    extended_to: Time | None = None


class NewComment(Body):
    text: str = Field(min_length=1, max_length=10_000)
    path: ProjectPath | None = None
    line: int | None = Field(None, ge=1, lt=2**31)


class SubmittedFile(BaseModel):
    path: str
    kind: Literal["text", "binary", "too_large"]
    before: str | None = Field(description="The handout's text. A notebook is its cells' sources.")
    after: str | None
    diff: str | None = Field(description="A unified diff of the two.")


class Count(BaseModel):
    count: int


async def _marked(request: ApiRequest, work_id: str) -> tuple[models.Member, models.Work]:
    return await in_db(access.in_work, request.auth, work_id, Role.ASSISTANT)


async def _submission(
    request: ApiRequest, submission_id: str, role: Role = Role.ASSISTANT
) -> tuple[models.Member, models.Submission]:
    return await in_db(access.in_submission, request.auth, submission_id, role)


@router.get(SUBMISSION, response=SubmissionDetail, summary="Read a submission")
async def get_submission(request: ApiRequest, submission_id: str) -> SubmissionDetail:
    me, row = await _submission(request, submission_id, Role.STUDENT)
    assignment = row.work.assignment
    assert assignment is not None
    marked = marks.add_up(marks.tests_of(assignment), row.results, {})
    if not me.is_staff:
        marked = marked.for_student(with_hidden=assignment.shows_scores_at_once)
    changes = [{"path": path, "change": row.changes[path]} for path in sorted(row.changes)]
    more = {"work_id": row.work_id, "changes": changes, "marks": marked}
    return SubmissionDetail.model_validate(
        dict(await in_db(Submission.of, row, row.work, me)) | more
    )


@router.get(f"{SUBMISSION}/diff", response=SubmittedFile, summary="Compare a file with the handout")
async def diff_submission(
    request: ApiRequest, submission_id: str, path: PathQuery
) -> SubmittedFile:
    """`path` is relative to the project's folder. This does not wake the student's sandbox."""
    _, row = await _submission(request, submission_id)
    place = projects.absolute(row.handout.folder, path)
    most = _MAX_NOTEBOOK_BYTES if path.endswith(".ipynb") else MAX_DIFFED_BYTES
    readers = await asyncio.gather(handouts.reader(row.handout), grading.reader(row))
    sides = [await projects.read(reader, place, most) for reader in readers]
    if not any(node and node.type in ("file", "symlink") for node, _ in sides):
        raise NotFound("file_not_found", f"Neither the handout nor the submission has {path}.")

    def compare() -> SubmittedFile:
        texts = [data and merging.readable(path, data) for _, data in sides]
        kind = "binary" if None in texts else "text"
        if any(data is None for _, data in sides) or any(
            len(t or "") > MAX_DIFFED_BYTES for t in texts
        ):
            kind = "too_large"
        shown: dict[str, str | None] = dict.fromkeys(("before", "after", "diff"))
        if kind == "text":
            before, after = (text if isinstance(text, str) else "" for text in texts)
            name = json.dumps(path, ensure_ascii=False)[1:-1]
            diff = unified.diff(before, after, f"handout/{name}", f"submission/{name}")
            shown = {"before": before, "after": after, "diff": diff}
        return SubmittedFile.model_validate(
            {"path": posixpath.normpath(path), "kind": kind, **shown}
        )

    return await asyncio.to_thread(compare)


@router.post(
    f"{SUBMISSION}/fork",
    response={201: sandbox_schemas.Sandbox, 202: sandbox_schemas.Sandbox},
    summary="Open a submission as a live fork",
)
@idempotent
async def fork_submission(
    request: ApiRequest, submission_id: str, wait: Wait = True
) -> Status[sandbox_schemas.Sandbox]:
    """It is yours for a day, with the classroom's network rule and none of your secrets."""
    start = await in_db(submissions.open_as_fork, *await _submission(request, submission_id))
    return await settle(request, start.sandbox_id, [start], wait, done=201)


@router.post(f"{SUBMISSION}/regrade", response={202: Count}, summary="Grade a submission again")
async def regrade_submission(request: ApiRequest, submission_id: str) -> Status[Count]:
    me, row = await _submission(request, submission_id)
    await in_db(assignments.regrade, me, models.Submission.objects.filter(pk=row.pk))
    clock.hurry()
    return Status(202, Count(count=1))


@router.post(f"{ASSIGNMENT}/regrade", response={202: Count}, summary="Grade everybody again")
async def regrade_assignment(request: ApiRequest, assignment_id: str) -> Status[Count]:
    """Each student's counted, last on-time and latest submission, by the present checks and the
    published handout. Overrides stay.
    """
    me, assignment = await opened(request, assignment_id, Role.ASSISTANT)
    ids = set()
    for each in await in_db(working.of_all, assignment):
        rows = sorted(each.submissions.all(), key=lambda row: row.created_at)
        wanted = (deadlines.counted(each, rows), deadlines.last_on_time(each, rows), *rows[-1:])
        ids |= {row.pk for row in wanted if row}
    await in_db(assignments.regrade, me, models.Submission.objects.filter(pk__in=ids))
    clock.hurry()
    return Status(202, Count(count=len(ids)))


# On the router that has this path already, or Ninja would answer 405.
@work.router.patch(work.ONE, response=Work, summary="Override marks, or give an extension")
async def mark_work(request: ApiRequest, work_id: str, body: Marking) -> Work:
    """The student sees marks only when the work is returned, or returned again."""
    names = {"score": "total_override", "submission": "chosen_id"}
    given = fields.given(body, "score", "submission", "extended_to")
    changes = {names.get(name, name): value for name, value in given.items()}
    await in_db(marks.amend, *await _marked(request, work_id), **changes)
    return await work.read(request, work_id)


@router.post(f"{work.ONE}/comments", response={201: marks.Comment}, summary="Comment on work")
@idempotent
async def create_comment(
    request: ApiRequest, work_id: str, body: NewComment
) -> Status[marks.Comment]:
    me, row = await _marked(request, work_id)
    comment = await in_db(marks.comment, me, row, body.text, body.path or "", body.line)
    return Status(201, marks.Comment.of(comment))


@router.delete(
    work.ONE + "/comments/{comment_id}", response={204: None}, summary="Delete a comment"
)
async def delete_comment(request: ApiRequest, work_id: str, comment_id: str) -> Status[None]:
    _, row = await _marked(request, work_id)
    await in_db(lambda: access.find(row.comments.all(), comment_id, "comment").delete())
    return Status(204, None)


@router.post(f"{work.ONE}/return", response=Work, summary="Return a student's work")
async def return_work(request: ApiRequest, work_id: str) -> Work:
    """They get the score, each test's points, and the comments, as these are now."""
    await in_db(marks.give_back, *await _marked(request, work_id))
    return await work.read(request, work_id)


@router.post(f"{ASSIGNMENT}/return", response=Count, summary="Return everybody's work")
async def return_all(request: ApiRequest, assignment_id: str) -> Count:
    """Except that which has no score yet, or is still being graded."""
    me, assignment = await opened(request, assignment_id, Role.ASSISTANT)

    def give_back() -> int:
        tests, everyone = marks.tests_of(assignment), working.of_all(assignment)
        ready = [each for each in everyone if not marks.is_being_graded(each)]
        scored = [each for each in ready if marks.of(each, tests).score is not None]
        for each in scored:
            marks.give_back(me, each)
        return len(scored)

    return Count(count=await in_db(give_back))
