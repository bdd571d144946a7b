"""When work is due, and which submission counts."""

from collections.abc import Sequence
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from ide.classrooms.models import Submission, Work
from sandboxes.errors import Invalid


def instant(time: datetime, zone: str) -> datetime:
    """A time with no offset is on the classroom's clock. Of two such times, it is the later."""
    if not 2000 <= time.year <= 2200:
        raise Invalid("invalid_time", f"The year {time.year} cannot be meant.")
    if time.tzinfo:
        return time.astimezone(UTC)
    found = time.replace(tzinfo=ZoneInfo(zone), fold=1).astimezone(UTC)
    if found.astimezone(ZoneInfo(zone)).replace(tzinfo=None) != time:
        detail = f"There is no {time:%H:%M} on {time:%Y-%m-%d} in {zone}: the clocks go forward."
        raise Invalid("invalid_time", detail)
    return found


def of(work: Work) -> datetime | None:
    """An extension never brings a deadline forward."""
    due_at = work.assignment.due_at if work.assignment else None
    return due_at and max(due_at, work.extended_to or due_at)


def is_late(work: Work, submission: Submission) -> bool:
    return (due_at := of(work)) is not None and submission.counts_at > due_at


def last_on_time(work: Work, submissions: Sequence[Submission]) -> Submission | None:
    on_time = (each for each in submissions if not is_late(work, each))
    return max(on_time, key=lambda each: each.created_at, default=None)


def counted(work: Work, submissions: Sequence[Submission]) -> Submission | None:
    """The teacher's choice, or else the last on time, or else the latest."""
    chosen = next((each for each in submissions if each.id == work.chosen_id), None)
    latest = max(submissions, key=lambda each: each.created_at, default=None)
    return chosen or last_on_time(work, submissions) or latest
