"""Grades as a table, and everybody's work as a zip."""

import io
import re
import time
import zipfile
from collections.abc import AsyncIterator, Sequence
from zoneinfo import ZoneInfo

from ide.classrooms import access, deadlines, grading, handouts, marks, projects, updates, working
from ide.classrooms.models import Assignment, Classroom, Member, Work
from ide.classrooms.sheets import gradebook
from sandboxes.client import trees
from sandboxes.db import in_db
from sandboxes.errors import Problem
from sandboxes.models import Sandbox

# A larger file of the handout, left as it was, is data that every student has.
MAX_UNCHANGED_BYTES = 1024 * 1024
_PERSON = ("Name", "Username", "Email", "Student ID")

Cell = str | float | None


def _person(member: Member) -> tuple[str, str, str, str]:
    return member.name, member.username or member.user.username, member.email, member.student_id


def marks_for_gradebook(assignment: Assignment) -> list[gradebook.Mark]:
    tests = marks.tests_of(assignment)
    return [
        gradebook.Mark(*_person(work.member), marks.of(work, tests).score)
        for work in working.of_all(assignment)
    ]


def classroom_csv(classroom: Classroom) -> bytes:
    header = list(_PERSON)
    rows: dict[str, list[Cell]] = {m.id: [*_person(m)] for m in access.students(classroom)}
    for assignment in classroom.assignments.exclude(handout=None).order_by("created_at"):
        tests = marks.tests_of(assignment)
        header.append(f"{assignment.title} (out of {sum(test.points for test in tests):g})")
        scores = {
            work.member_id: marks.of(work, tests).score for work in working.of_all(assignment)
        }
        for member_id, row in rows.items():
            row.append(scores.get(member_id))
    return gradebook.to_csv([header, *rows.values()])


def assignment_csv(assignment: Assignment) -> bytes:
    tests, zone = marks.tests_of(assignment), ZoneInfo(assignment.classroom.time_zone)
    titles = ("Score", "Out of", f"Submitted ({zone.key})", "Late", "Returned")
    rows: list[Sequence[Cell]] = [[*_PERSON, *titles, *(test.label for test in tests)]]
    for work in working.of_all(assignment):
        counted, marked = (
            deadlines.counted(work, list(work.submissions.all())),
            marks.of(work, tests),
        )
        at = f"{counted.created_at.astimezone(zone):%Y-%m-%d %H:%M:%S}" if counted else None
        late = "yes" if counted and deadlines.is_late(work, counted) else "no"
        facts = (marked.score, marked.max_score, at, late, "yes" if work.returned else "no")
        rows.append([*_person(work.member), *facts, *(test.points for test in marked.tests)])
    return gradebook.to_csv(rows)


class _Outbox(io.RawIOBase):
    """What a ZipFile has written. It cannot seek, so the zip is made for streaming."""

    def __init__(self) -> None:
        self._data = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._data += data
        return len(data)

    def take(self) -> bytes:
        data, self._data = bytes(self._data), bytearray()
        return data


async def zip_of(assignment: Assignment) -> AsyncIterator[bytes]:
    """A folder a student: the submission that counts, the latest too, or else their work so far."""
    outbox, problems = _Outbox(), []
    with zipfile.ZipFile(outbox, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("grades.csv", await in_db(assignment_csv, assignment))
        for work in await in_db(working.of_all, assignment):
            try:
                async for _ in _add_work(archive, work):
                    if data := outbox.take():
                        yield data
            except Problem as problem:
                problems.append(f"{work.member.name}: {problem.detail}\n")
        if problems:
            archive.writestr("NOT COMPLETE.txt", "".join(problems))
    yield outbox.take()


async def _add_work(archive: zipfile.ZipFile, work: Work) -> AsyncIterator[None]:
    folder = re.sub(r"[^\w ().@+-]", "_", f"{work.member.name} ({work.member.user.username})")
    folder = folder.lstrip(". ")
    handed_in = sorted(work.submissions.all(), key=lambda each: each.created_at)
    counted = deadlines.counted(work, handed_in)
    if counted is None and working.has_begun(work):
        async for _ in _add(
            archive, f"{folder} - not submitted", await updates.still_copy(work), work
        ):
            yield
    for submission in dict.fromkeys([counted, *handed_in[-1:]]):
        if submission:
            suffix = "" if submission == counted else " - latest"
            suffix += " - late" * deadlines.is_late(work, submission)
            async for _ in _add(archive, folder + suffix, await grading.reader(submission), work):
                yield


async def _add(
    archive: zipfile.ZipFile, top: str, source: Sandbox, work: Work
) -> AsyncIterator[None]:
    assert work.handout is not None
    folder, given = work.handout.folder, await handouts.files_of(work.handout)
    nodes, room = await projects.walk(source, folder), work.member.classroom.disk_mb << 20
    for path, node in sorted(nodes.items()):
        if node.size > MAX_UNCHANGED_BYTES and path in given and given[path].size == node.size:
            found = await projects.describe(source, folder, {path: node}, given)
            if found[path].is_like(given[path]):
                continue
        if (room := room - node.size) < 0:
            raise Problem("project_too_large", f"{path} and the files after it were too large.")
        # A backslash parts folders for some unzippers, and could lead out of this one.
        member = zipfile.ZipInfo(f"{top}/{path}".replace("\\", "_"), time.gmtime()[:6])
        member.compress_type = zipfile.ZIP_DEFLATED
        member.external_attr = (0o100755 if node.mode & 0o100 else 0o100644) << 16
        if node.target is not None:  # As text: a link could point anywhere on the teacher's disk.
            archive.writestr(member, f"A link to {node.target}\n")
            continue
        async with trees.opened(source, projects.absolute(folder, path)) as opened:
            with archive.open(member, "w", force_zip64=node.size >= 2**31) as entry:
                async for data in opened.content():
                    entry.write(data)
                    yield
