"""Try many, keep one: a command in each of several forks, and what each changed."""

import asyncio
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal
from weakref import WeakValueDictionary

from django.contrib.auth.models import User
from pydantic import BaseModel, Field

from sandboxes import actions, limits, waiting
from sandboxes.access import get_sandbox
from sandboxes.actions import attempts
from sandboxes.actions.creating import MAX_READERS_PER_USER
from sandboxes.client import commands
from sandboxes.client.commands import Command, CommandResult
from sandboxes.client.trees import FileType
from sandboxes.db import in_db
from sandboxes.errors import Problem, Unavailable
from sandboxes.history import changes, files
from sandboxes.models import Operation, Sandbox
from sandboxes.readers import reader_for

Keep = Literal["none", "first_success", "successes", "all", "choose"]

MAX_CHANGES = 1000
MAX_DIFF_CHARACTERS = 256 * 1024
# For each user. More could need more readers than a user may have.
_COMPARISONS_AT_ONCE = MAX_READERS_PER_USER - 1
# Beyond the command's timeout: for a wait in the host's line, and for the comparisons.
_SPARE_S = 3600

_turns = WeakValueDictionary[int, asyncio.Semaphore]()


class ChangedFile(BaseModel):
    path: str = Field(description="Absolute.")
    change: changes.Kind
    type: FileType
    diff: str | None = Field(description="With `diffs`, for text, up to 256 KiB an attempt.")


class Failure(BaseModel):
    code: str
    detail: str


class Attempt(BaseModel):
    index: int
    sandbox_id: str | None = Field(description="Null if it was deleted.")
    result: CommandResult | None = Field(description="Null if the command did not finish.")
    duration_s: float | None
    changes: list[ChangedFile]
    changes_truncated: bool
    error: Failure | None = Field(description="Why there is no result, or no list of changes.")

    @property
    def succeeded(self) -> bool:
        return self.result is not None and self.result.exit_code == 0 and not self.result.timed_out


@dataclass(frozen=True)
class Plan:
    commands: Sequence[Command]
    keep: Keep
    choose_within_s: int
    checkpoint_id: str | None
    folder: str
    diffs: bool
    max_output_bytes: int
    memory: bool


async def run(user: User, source: Sandbox, plan: Plan) -> tuple[str, list[Attempt]]:
    """The checkpoint that they all started from, and each attempt."""
    count = len(plan.commands)
    if (checkpoint_id := plan.checkpoint_id) is None:
        # Checked for real by the fork. This only saves a checkpoint.
        await in_db(limits.require_quota, user, count=count, memory_mb=count * source.memory_mb)
        taking = await in_db(actions.checkpoint, user, source, is_passing=True, memory=plan.memory)
        await waiting.finished([taking])
        checkpoint_id = str(taking.checkpoint_id)
    lifetime_s = plan.commands[0].timeout_s + _SPARE_S
    forking = asyncio.ensure_future(
        in_db(attempts.begin, user, source, checkpoint_id, count, lifetime_s, plan.memory)
    )
    try:
        trial = _Trial(user, source, checkpoint_id, plan)
        return checkpoint_id, await trial.run(await asyncio.shield(forking))
    except BaseException:
        # The caller may have left, and would never learn of them.
        with suppress(Problem):
            await in_db(attempts.discard, user, [start.sandbox_id for start in await forking])
        raise


class _Trial:
    def __init__(self, user: User, source: Sandbox, checkpoint_id: str, plan: Plan) -> None:
        self._user = user
        self._source = source
        self._checkpoint_id = checkpoint_id
        self._plan = plan
        self._turns = _turns.setdefault(user.pk, asyncio.Semaphore(_COMPARISONS_AT_ONCE))
        self._best: Attempt | None = None
        self._deletions: list[Operation] = []

    async def run(self, starts: list[Operation]) -> list[Attempt]:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(self._try(*each)) for each in enumerate(starts)]
        results = [task.result() for task in tasks]
        with suppress(Problem):  # The host tries again by itself.
            await waiting.finished(self._deletions)
        # Last, because a caller who leaves after this no longer takes the forks along.
        left = [attempt.sandbox_id for attempt in results if attempt.sandbox_id]
        if self._plan.keep == "choose":
            await in_db(attempts.hold, self._user, left, self._plan.choose_within_s)
        elif left:
            await in_db(attempts.keep, self._user, await in_db(_still_there, left))
        return results

    async def _try(self, index: int, start: Operation) -> Attempt:
        attempt = Attempt(
            index=index,
            sandbox_id=start.sandbox_id,
            result=None,
            duration_s=None,
            changes=[],
            changes_truncated=False,
            error=None,
        )
        command = self._plan.commands[index]
        place = {"FORKYARD_ATTEMPT": str(index), "FORKYARD_ATTEMPTS": str(len(self._plan.commands))}
        try:
            await waiting.finished([start], patience_s=_SPARE_S)
            fork = await in_db(get_sandbox, self._user, start.sandbox_id)
            fork = await waiting.wake(self._user, fork)
            began = time.monotonic()
            attempt.result = await commands.run_clipped(
                fork, replace(command, env={**place, **command.env}), self._plan.max_output_bytes
            )
            attempt.duration_s = round(time.monotonic() - began, 3)
            async with self._turns:
                try:
                    await self._compare(fork, attempt)
                except Unavailable:  # Another call took the reader's place.
                    await self._compare(fork, attempt)
        except Problem as problem:
            attempt.error = Failure(code=problem.code, detail=problem.detail)
        # At once, because the forks that wait in the host's line need its place.
        if loser := self._loser(attempt):
            loser_id, loser.sandbox_id = str(loser.sandbox_id), None
            deletions = await in_db(attempts.discard, self._user, [loser_id])
            self._deletions += deletions
        return attempt

    def _loser(self, attempt: Attempt) -> Attempt | None:
        keep = self._plan.keep
        if keep in ("all", "choose") or (keep == "successes" and attempt.succeeded):
            return None
        is_first = not self._best or attempt.index < self._best.index
        if keep == "first_success" and attempt.succeeded and is_first:
            beaten, self._best = self._best, attempt
            return beaten
        return attempt

    async def _compare(self, fork: Sandbox, attempt: Attempt) -> None:
        fork = await waiting.wake(self._user, await in_db(get_sandbox, self._user, fork.id))
        before = await reader_for(self._user, self._source, self._checkpoint_id)
        found = await changes.find(before, fork, self._plan.folder)
        attempt.changes_truncated = found.truncated or len(found.items) > MAX_CHANGES
        attempt.changes = [
            ChangedFile(**change._asdict(), diff=None) for change in found.items[:MAX_CHANGES]
        ]
        room = MAX_DIFF_CHARACTERS if self._plan.diffs else 0
        for change in attempt.changes:
            if room > 0 and change.type in ("file", "symlink"):
                with suppress(Problem):  # A job that the command left running may have removed it.
                    diff = (await files.compare(before, fork, change.path)).diff
                    if diff and len(diff) <= room:
                        change.diff, room = diff, room - len(diff)


def _still_there(sandbox_ids: Collection[str]) -> list[str]:
    on_trial = Sandbox.objects.filter(pk__in=sandbox_ids, deleted_at=None).exclude(attempts_id="")
    return list(on_trial.values_list("pk", flat=True))
