"""Each caller's allowance of requests: a minute's worth, which refills evenly.

It is kept in each web process, because a trip to Redis would cost more than most calls do.
"""

import math
import time

from django.contrib.auth.models import User

from forkyard.config import config
from sandboxes.errors import Problem
from sandboxes.scopes import anonymous_fork_of

READER_REQUESTS_PER_MINUTE = 600
_TIDY_EVERY_S = 60

# When each caller's allowance will be whole again.
_whole_at: dict[int | str, float] = {}
_tidied_at = 0.0


def count(user: User) -> None:
    """Call this on the event loop, once a request."""
    if fork_id := anonymous_fork_of(user):
        spend(fork_id, READER_REQUESTS_PER_MINUTE)
    else:
        spend(user.pk, config().requests_per_minute)


def spend(caller: int | str, most: int) -> None:
    now = time.monotonic()
    _forget_the_whole(now)
    whole_at = max(_whole_at.get(caller, now), now) + 60 / most
    if (early_s := whole_at - 60 - now) > 1e-6:
        wait_s = math.ceil(early_s)
        detail = f"You may make {most} requests a minute. Try again in {wait_s} s."
        refusal = Problem("rate_limited", detail, 429)
        refusal.extra["retry_after_s"] = wait_s
        raise refusal
    _whole_at[caller] = whole_at


def _forget_the_whole(now: float) -> None:
    global _tidied_at
    if now - _tidied_at > _TIDY_EVERY_S:
        _tidied_at = now
        # A copy, because pages count on threads of their own.
        for caller, at in _whole_at.copy().items():
            if at < now:
                _whole_at.pop(caller, None)
