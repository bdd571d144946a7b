"""Bringing a teacher's fix into a student's files. Where the two collide, the student's stay."""

import asyncio
import posixpath
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from django.db import transaction
from pydantic import BaseModel, Field

from ide.classrooms import access, assignments, handouts, merging, projects, working
from ide.classrooms.models import Handout, Update, Work
from ide.classrooms.projects import Entry
from sandboxes import actions, waiting
from sandboxes.client import commands, files
from sandboxes.db import in_db
from sandboxes.errors import NotFound, Problem
from sandboxes.models import Sandbox, State
from sandboxes.readers import reader_for

MAX_MERGED_BYTES = 16 * 1024 * 1024
COMMAND_TIMEOUT_S = 600
_TRIES = 3
_IN_THE_WAY = ("is_a_directory", "not_a_directory", "permission_denied")
# One, because each thread that computes takes turns with the event loop.
_merger = ThreadPoolExecutor(max_workers=1, thread_name_prefix="merge")

Outcome = Literal["added", "replaced", "deleted", "merged", "conflict"]


class UpdatedFile(BaseModel):
    path: str
    outcome: Outcome
    conflicts: list[str] = Field(default=[], description="Where the student's version was kept.")
    teachers_copy: str | None = Field(
        default=None, description="Where the teacher's version was put."
    )


async def foresee(work: Work, handout: Handout) -> list[UpdatedFile]:
    """What `apply` would do. A sandbox that sleeps is read through a throwaway fork."""
    sandbox = working.sandbox_of(work)
    if sandbox.state != State.RUNNING:
        sandbox = await still_copy(work)
    assert work.handout is not None
    return await _Merge(sandbox, work.handout, handout, writes=False).run()


async def still_copy(work: Work) -> Sandbox:
    sandbox = working.sandbox_of(work)
    taking = await in_db(actions.checkpoint, None, sandbox)
    await waiting.finished([taking])
    return await reader_for(work.member.user, sandbox, str(taking.checkpoint_id))


async def apply(work_id: str) -> None:
    """Safe to cut short and run again: a file that has the fix is left as it is."""
    work = await in_db(access.all_work().get, pk=work_id)
    assert work.assignment is not None
    old, new = work.handout, work.assignment.handout
    if not (old and new and old.number < new.number):
        return
    update, _ = await in_db(Update.objects.get_or_create, work=work, handout=new)
    try:
        sandbox = working.sandbox_of(work)
        # Few are kept for undoing. A fix that keeps failing must not push out the student's own.
        for_undo = not update.checkpoint_id
        taking = await in_db(
            actions.checkpoint, None, sandbox, "Before the update", for_undo=for_undo
        )
        await waiting.finished([taking])
        await in_db(update.change, checkpoint_id=update.checkpoint_id or taking.checkpoint_id)
        results = await _Merge(sandbox, old, new, writes=True).run()
        complaint = await _run_commands(sandbox, old, new)
    except Problem as problem:
        await in_db(update.change, problem=problem.detail)
        raise
    await in_db(_record, work, update, results, complaint)


async def _run_commands(sandbox: Sandbox, old: Handout, new: Handout) -> str:
    """Those of every fix that it slept through, too."""
    missed = Handout.objects.filter(
        assignment=new.assignment_id, number__gt=old.number, number__lte=new.number
    )
    texts = missed.exclude(command="").order_by("number").values_list("command", flat=True)
    complaint = ""
    for text in await in_db(lambda: list(texts)):
        command = commands.Command(text, cwd=new.folder, timeout_s=COMMAND_TIMEOUT_S)
        if (result := await commands.run_clipped(sandbox, command, 1000)).exit_code:
            complaint = f"The command ended with {result.exit_code}: {result.stderr}"
    return complaint.replace("\0", "")


@transaction.atomic
def _record(work: Work, update: Update, results: list[UpdatedFile], complaint: str) -> None:
    update.change(files=[each.model_dump() for each in results], is_applied=True, problem=complaint)
    work.change(handout_id=update.handout_id)
    assert work.assignment is not None
    assignments.lock(work.assignment)
    assignments.forget_unused_handouts(work.assignment)
    access.tell_about(work)


class _Merge:
    def __init__(self, student: Sandbox, old: Handout, new: Handout, *, writes: bool) -> None:
        self._student, self._old, self._new, self._writes = student, old, new, writes

    async def run(self) -> list[UpdatedFile]:
        before, after = await handouts.files_of(self._old), await handouts.files_of(self._new)
        changed = projects.changes(before, after)
        if changed and self._writes:
            # Started later, it would leave seconds for an edit between a look and an overwrite.
            await handouts.reader(self._new)
        results = []
        # Deletions first, since a file may have given way to a folder.
        for path in sorted(changed, key=lambda path: changed[path] != "deleted"):
            if result := await self._patiently(path, before.get(path), after.get(path)):
                results.append(result)
        return sorted(results, key=lambda result: result.path)

    async def _patiently(
        self, path: str, old: Entry | None, new: Entry | None
    ) -> UpdatedFile | None:
        for _ in range(_TRIES):
            try:
                return await self._bring(path, old, new)
            except Problem as problem:
                if problem.code in _IN_THE_WAY:
                    return UpdatedFile(path=path, outcome="conflict", conflicts=[problem.detail])
                if problem.code not in ("stale_file", "file_not_found", "file_changed"):
                    raise
        return await self._conflict(path, ["It was being edited."])

    async def _bring(self, path: str, old: Entry | None, new: Entry | None) -> UpdatedFile | None:
        place = self._place(path)
        node, _ = await projects.read(self._student, place, 0)
        if node and node.type not in ("file", "symlink"):
            return await self._conflict(path, ["A folder has its name."]) if new else None
        found = await projects.describe(
            self._student, self._new.folder, {path: node} if node else {}
        )
        own = found.get(path)
        if own is new is None or (own and own.is_like(new)):
            return None
        if new is None:
            if own and old and own.content == old.content:
                if self._writes:
                    await files.delete(self._student, place, user="root")
                return UpdatedFile(path=path, outcome="deleted")
            why = "The fix removes it, but it had been edited."
            return UpdatedFile(path=path, outcome="conflict", conflicts=[why])
        if own is old is None or (own and own.content in (old and old.content, new.content)):
            await self._copy(path, path)
            return UpdatedFile(path=path, outcome="replaced" if own else "added")
        if own is None or old is None:
            why = "A file of this name was there." if own else "It had been removed."
            return await self._conflict(path, [why])
        if old.content == new.content:
            return None
        if any(e.size > MAX_MERGED_BYTES or e.content.startswith("->") for e in (own, old, new)):
            return await self._conflict(path, ["Both changed it, and it cannot be merged."])
        return await self._merge(path)

    async def _merge(self, path: str) -> UpdatedFile | None:
        place = self._place(path)
        base, teachers = [
            (await projects.read(await handouts.reader(each), place, MAX_MERGED_BYTES))[1] or b""
            for each in (self._old, self._new)
        ]
        own, etag = await files.read_whole(self._student, place, MAX_MERGED_BYTES, user="root")
        merged = await asyncio.wrap_future(_merger.submit(merging.merge, path, base, own, teachers))
        if self._writes and merged.content != own:
            await files.write_whole(
                self._student, place, merged.content, user="root", if_match=[etag]
            )
        if merged.conflicts:
            return await self._conflict(path, merged.conflicts[:20])
        return UpdatedFile(path=path, outcome="merged")

    async def _conflict(self, path: str, conflicts: list[str]) -> UpdatedFile:
        # Not under its own extension, or a test runner would pick it up. A notebook needs that.
        stem, extension = posixpath.splitext(path)
        mark = f"{projects.TEACHERS_COPY}-{self._new.number}"
        beside = f"{stem}{mark}{extension}" if extension == ".ipynb" else f"{path}{mark}"
        await self._copy(path, beside)
        return UpdatedFile(path=path, outcome="conflict", conflicts=conflicts, teachers_copy=beside)

    async def _copy(self, path: str, to: str) -> None:
        if self._writes:
            source = await handouts.reader(self._new)
            await projects.copy(source, self._place(path), self._student, self._place(to))

    def _place(self, path: str) -> str:
        return projects.absolute(self._new.folder, path)


async def reset_file(work: Work, sandbox: Sandbox, path: str) -> str:
    """Put the handout's version back. Returns the checkpoint that has the student's."""
    if not work.handout or path not in await handouts.files_of(work.handout):
        raise NotFound("file_not_found", f"The handout has no file {path}, so it cannot be reset.")
    # First, so that nothing is typed between the checkpoint and the copy while it starts.
    source = await handouts.reader(work.handout)
    taking = await in_db(
        actions.checkpoint,
        work.member.user,
        sandbox,
        "Before a file's reset",
        for_undo=True,
        memory=False,
    )
    await waiting.finished([taking])
    place = projects.absolute(work.handout.folder, path)
    await projects.copy(source, place, sandbox, place)
    return str(taking.checkpoint_id)
