"""Each user's allowance of requests: a minute's worth, which refills evenly.

It is kept in each web process, because a trip to Redis would cost more than most calls do.
"""

import math
import time

from django.contrib.auth.models import User

from forkyard.config import config
from sandboxes.errors import Problem

# When each user's allowance will be whole again.
_whole_at: dict[int, float] = {}


def count(user: User) -> None:
    """Call this on the event loop, once a request."""
    most, now = config().requests_per_minute, time.monotonic()
    whole_at = max(_whole_at.get(user.pk, now), now) + 60 / most
    if (early_s := whole_at - 60 - now) > 1e-6:
        wait_s = math.ceil(early_s)
        detail = f"You may make {most} requests a minute. Try again in {wait_s} s."
        refusal = Problem("rate_limited", detail, 429)
        refusal.extra["retry_after_s"] = wait_s
        raise refusal
    _whole_at[user.pk] = whole_at
