"""A classroom's work in the background: handouts, fixes, deadlines, grading and waking.

It runs in each web process, because it talks to sandboxes and parses what they hold, which the
root workers must not. The database says what is owed, and who has claimed it for now.
"""

import asyncio
import contextvars
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from guest.tasks import race, run_in_background
from ide.classrooms import grading, handouts, submissions, updates, visits, working
from ide.classrooms.models import Assignment, Handout, Role, Submission, Work
from sandboxes import waiting
from sandboxes.db import carrying_on, in_db
from sandboxes.errors import Problem
from sandboxes.models import State
from sandboxes.prepared import any_of

logger = logging.getLogger(__name__)

TICK_S = 1
_CLAIM_S = 20
_RETRY_AFTER_S = 15
_WAKE_PATIENCE_S = 1800

_news = asyncio.Event()


@dataclass
class _Lane:
    owed: Callable[[], QuerySet[Any]]
    do: Callable[[str], Awaitable[None]]
    at_once: int
    under_way: set[str] = field(default_factory=set)

    def claim(self, room: int) -> list[str]:
        now = timezone.now()
        free = self.owed().filter(claimed_until__lte=now)
        unclaimed = free.model.objects.filter(claimed_until__lte=now)
        until = now + timedelta(seconds=_CLAIM_S)
        ids = list(free.order_by("claimed_until").values_list("pk", flat=True)[:room])
        return [pk for pk in ids if unclaimed.filter(pk=pk).update(claimed_until=until)]

    async def see_to(self, row_id: str) -> None:
        async def hold(seconds: int) -> None:
            until = timezone.now() + timedelta(seconds=seconds)
            await in_db(self.owed().model.objects.filter(pk=row_id).update, claimed_until=until)

        async def keep_claim() -> None:
            while True:
                await asyncio.sleep(_CLAIM_S / 4)
                await hold(_CLAIM_S)

        async def work() -> None:
            await self.do(row_id)

        rest_s = _RETRY_AFTER_S
        try:
            await race(work(), keep_claim())
            rest_s = 0
        except (Problem, ObjectDoesNotExist) as problem:
            logger.info("Work on %s must wait: %s", row_id, problem)
        except Exception:
            logger.exception("Work on %s failed", row_id)
        finally:
            self.under_way.discard(row_id)
        await hold(rest_s)
        hurry()


def _out_of_date() -> QuerySet[Work]:
    awake = Work.objects.filter(sandbox__state=State.RUNNING, member__role=Role.STUDENT)
    return awake.filter(handout__number__lt=F("assignment__handout__number"))


def _next_to_grade() -> QuerySet[Submission]:
    """One of each student's, so that nobody takes every grader by submitting again and again."""
    ungraded = Submission.objects.filter(state=Submission.State.WAITING)
    earlier = ungraded.filter(work=OuterRef("work"), created_at__lt=OuterRef("created_at"))
    return ungraded.exclude(Exists(earlier))


async def _wake(work_id: str) -> None:
    detail = ""
    try:
        await waiting.finished(await in_db(working.wake, work_id), patience_s=_WAKE_PATIENCE_S)
    except Problem as problem:
        detail = problem.detail
    done = {"wake_at": None, "woken_at": timezone.now(), "wake_problem": detail}
    await in_db(Work.objects.filter(pk=work_id).update, **done)


_LANES = (
    _Lane(lambda: Handout.objects.filter(state=Handout.State.BUILDING), handouts.build, 4),
    _Lane(_out_of_date, updates.apply, 4),
    _Lane(lambda: Work.objects.exclude(wake_at=None), _wake, 8),
    _Lane(_next_to_grade, grading.grade, grading.AT_ONCE),
)


def _to_prepare() -> QuerySet[Assignment]:
    return Assignment.objects.filter(prepare_at__lte=Now())


_is_anything_owed = any_of(
    submissions.overdue, _to_prepare, visits.abandoned, *(lane.owed for lane in _LANES)
)


def _look(rooms: list[int]) -> list[list[str]]:
    """Does what is quick, and claims the rest."""
    if not _is_anything_owed():
        return []
    for work_id in submissions.to_collect():
        submissions.collect(work_id)
    for assignment in _to_prepare():
        working.begin_preparing(assignment)
    visits.end_the_abandoned()
    return [lane.claim(room) if room else [] for lane, room in zip(_LANES, rooms, strict=True)]


async def _run() -> None:
    while True:
        _news.clear()
        with carrying_on("look for classrooms' work"):
            claimed = await in_db(_look, [lane.at_once - len(lane.under_way) for lane in _LANES])
            for lane, ids in zip(_LANES, claimed, strict=False):
                for row_id in set(ids) - lane.under_way:
                    lane.under_way.add(row_id)
                    run_in_background(lane.see_to(row_id))
        with suppress(TimeoutError):
            await asyncio.wait_for(_news.wait(), TICK_S)


def start() -> None:
    contextvars.Context().run(run_in_background, _run())


def hurry() -> None:
    """Look now rather than at the next tick. Call this on the event loop."""
    _news.set()
