"""Running an assignment's checks on somebody's files, in a throwaway copy of the handout.

Hidden files arrive only once the visible tests have been recorded. So nothing that a student is
shown was ever on a machine with them, except whether each hidden test passed.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

from ide.classrooms import assignments, checks, handouts, junit, projects
from ide.classrooms.checks import Check, JUnitCheck, OutputCheck, Result
from ide.classrooms.models import Assignment, Handout
from ide.classrooms.projects import Change
from sandboxes import limits, scratch
from sandboxes.client import commands, files
from sandboxes.client.commands import Command, CommandResult
from sandboxes.db import in_db
from sandboxes.errors import Invalid, Problem
from sandboxes.models import Sandbox

MAX_COPIED_BYTES = 256 * 1024 * 1024
MAX_COPIED_FILES = 5000
MAX_REPORT_BYTES = 8 * 1024 * 1024
_MAX_OUTPUT_BYTES = 2 * 1024 * 1024
_SHOWN = 2000
_SETTING_UP_S = 600


async def changes_in(sandbox: Sandbox, base: Handout) -> dict[str, Change]:
    before = await handouts.files_of(base)
    nodes = await projects.walk(sandbox, base.folder)
    sizes = {path: entry.size for path, entry in before.items()}
    # Checked before any is read: a sparse file can claim to be endless.
    grown = sum(node.size for path, node in nodes.items() if sizes.get(path) != node.size)
    found = {}
    if grown <= MAX_COPIED_BYTES:
        found = projects.changes(
            before, await projects.describe(sandbox, base.folder, nodes, before)
        )
    if grown > MAX_COPIED_BYTES or len(found) > MAX_COPIED_FILES:
        raise Invalid(
            "project_too_large",
            f"The project's new and changed files are over {MAX_COPIED_BYTES >> 20} MiB or "
            f"{MAX_COPIED_FILES:,} in number. Move what is not part of the work out of its folder.",
        )
    return found


@asynccontextmanager
async def grader(
    assignment: Assignment, handout: Handout, work: Sandbox | None, changes: Mapping[str, Change]
) -> AsyncIterator["Grader"]:
    classroom = assignment.classroom
    size = limits.Size(classroom.cpus, classroom.memory_mb, classroom.disk_mb)
    version = await in_db(assignments.version_of, handout)
    is_teachers = projects.matcher([*assignment.protected, *handout.hidden])
    lifetime_s = assignment.time_limit_s + _SETTING_UP_S
    runtime = await in_db(lambda: classroom.runtime)
    async with scratch.throwaway(version, runtime, size, lifetime_s) as sandbox:
        for path in sorted(changes, key=lambda path: changes[path] != "deleted"):
            if work and not is_teachers(path):
                place = projects.absolute(handout.folder, path)
                await _bring(work, place, sandbox, is_deleted=changes[path] == "deleted")
        yield Grader(sandbox, handout, assignment.time_limit_s)


async def _bring(work: Sandbox, place: str, sandbox: Sandbox, *, is_deleted: bool) -> None:
    try:
        if is_deleted:
            await files.delete(sandbox, place, user="root")
        else:
            await projects.copy(work, place, sandbox, place)
    except Problem as problem:
        # The handout's own folder, or its file, stays where the student has put the other.
        if problem.code not in ("file_not_found", "is_a_directory", "not_a_directory"):
            raise


class Grader:
    def __init__(self, sandbox: Sandbox, handout: Handout, time_limit_s: float) -> None:
        self._sandbox = sandbox
        self._handout = handout
        self._left_s = time_limit_s

    async def run(self, listed: list[Check], *, hidden: bool) -> dict[str, Result]:
        """The visible tests or the hidden ones, by key."""
        results: dict[str, Result] = {}
        wanted = [(c, [t for t in checks.tests_of(c) if t.hidden == hidden]) for c in listed]
        if hidden and any(tests for _, tests in wanted):
            await self.add_hidden_files()
        for check, tests in wanted:
            if tests and isinstance(check, OutputCheck):
                results[tests[0].key] = _compare(check, await self._execute(check, check.stdin))
            elif tests and isinstance(check, JUnitCheck):
                cases, absent = await self.report(check)
                results |= {test.key: _result_of(cases.get(test.name), absent) for test in tests}
        return results

    async def add_hidden_files(self) -> None:
        await handouts.add_hidden_files(self._handout, self._sandbox)

    async def report(self, check: JUnitCheck) -> tuple[dict[str, junit.Case], Result]:
        """The cases by name, and the result of a test that is not among them."""
        place = projects.absolute(self._handout.folder, check.report)
        with suppress(Problem):  # Usually there is none. One that the student brought must go.
            await files.delete(self._sandbox, place, recursive=True, user="root")
        ran = await self._execute(check, "")
        if failure := _failure(check, ran):
            return {}, failure
        assert ran is not None
        output = _tail(ran.stdout + ran.stderr)
        node, content = await projects.read(self._sandbox, place, MAX_REPORT_BYTES)
        try:
            if node is None or content is None:
                raise Invalid("no_report", f"{check.report} was not written, or is too large.")
            cases = await asyncio.to_thread(junit.read, content)
        except Invalid as problem:
            return {}, Result(outcome="not_run", message=f"{problem.detail}\n{output}")
        absent = Result(outcome="not_run", message=f"This test did not run.\n{output}")
        return {case.name: case for case in cases}, absent

    async def _execute(self, check: Check, stdin: str) -> CommandResult | None:
        """None once the time for all checks is used up."""
        if self._left_s <= 0:
            return None
        timeout_s, began = min(check.timeout_s, self._left_s), time.monotonic()
        command = Command(
            check.command, cwd=self._handout.folder, stdin=stdin.encode(), timeout_s=timeout_s
        )
        try:
            return await commands.run_clipped(self._sandbox, command, _MAX_OUTPUT_BYTES)
        finally:
            self._left_s -= time.monotonic() - began


def _failure(check: Check, ran: CommandResult | None) -> Result | None:
    if ran is None:
        return Result(outcome="timed_out", message="Earlier checks used up the time for all.")
    if ran.timed_out:
        why = f"It did not finish in time ({check.timeout_s} s at most). Is there an endless loop?"
        return Result(outcome="timed_out", message=f"{why}\n{_tail(ran.stdout + ran.stderr)}")
    if ran.out_of_memory:
        return Result(outcome="failed", message="It ran out of memory.")
    return None


def _result_of(case: junit.Case | None, absent: Result) -> Result:
    if case is None:
        return absent
    if case.outcome == "skipped":
        return Result(outcome="not_run", message=f"It was skipped. {case.message}")
    return Result(outcome=case.outcome, message=case.message)


def _compare(check: OutputCheck, ran: CommandResult | None) -> Result:
    if failure := _failure(check, ran):
        return failure
    assert ran is not None
    is_right = {
        "exact": ran.stdout == check.expected,
        "lines": _lines(ran.stdout) == _lines(check.expected),
        "contains": "\n".join(_lines(check.expected)) in "\n".join(_lines(ran.stdout)),
    }[check.compare]
    if is_right and ran.exit_code == 0:
        return Result(outcome="passed")
    parts = {
        "Input": check.stdin[:_SHOWN],
        "Expected, somewhere" if check.compare == "contains" else "Expected": check.expected[
            :_SHOWN
        ],
        "Got": ran.stdout[:_SHOWN] or "(nothing)",
        "Errors": _tail(ran.stderr),
        "Exit code": str(ran.exit_code or ""),
    }
    message = "\n\n".join(f"{title}:\n{text.rstrip()}" for title, text in parts.items() if text)
    return Result(outcome="failed", message=message.replace("\0", ""))


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.rstrip().splitlines()]


def _tail(text: str) -> str:
    return text[-_SHOWN:].replace("\0", "")
