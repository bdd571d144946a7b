"""Which of a sandbox's unnamed checkpoints are worth keeping as they age."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from sandboxes.models import Checkpoint

NEWEST_KEPT = 12
UNDO_KEPT_FOR = timedelta(days=1)
# Up to each age, one is kept for each period.
TIERS = (
    (timedelta(hours=1), timedelta(minutes=5)),
    (timedelta(days=1), timedelta(hours=1)),
    (timedelta(days=30), timedelta(days=1)),
)
MAX_UNDO = 20


def surplus(checkpoints: Iterable[Checkpoint], now: datetime) -> list[Checkpoint]:
    unnamed = [each for each in checkpoints if each.kind != Checkpoint.Kind.NAMED]
    unnamed.sort(key=lambda each: each.created_at)
    undo = [
        each
        for each in unnamed
        if each.kind == Checkpoint.Kind.BEFORE_RESTORE and now - each.created_at < UNDO_KEPT_FOR
    ]
    kept = {*unnamed[-NEWEST_KEPT:], *undo[-MAX_UNDO:]}
    for oldest, period in TIERS:
        # Periods are fixed in time and keep their first, so the choice never drifts.
        firsts: dict[float, Checkpoint] = {}
        for each in unnamed:
            if now - each.created_at < oldest:
                firsts.setdefault(each.created_at.timestamp() // period.total_seconds(), each)
        kept.update(firsts.values())
    return [each for each in unnamed if each not in kept]
