"""What each user holds now, and has used in the last day."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from django.contrib.auth.models import User
from django.db.models import Count, Sum
from django.utils import timezone

from ide.admin import lists
from sandboxes import limits
from sandboxes.models import UsageSample

Measure = Literal["sandboxes", "memory_mb", "disk_mb", "running_s", "cpu_s"]

PERIOD = timedelta(days=1)
# What one lasting sample stands for.
_SAMPLE_S = 60


@dataclass(frozen=True)
class Amounts:
    sandboxes: int
    memory_mb: int
    disk_mb: int
    running_s: int
    cpu_s: int


def by_user(admin: User, search: str, order: Measure) -> list[tuple[User, Amounts]]:
    """The heaviest first."""
    people = list(lists.people(admin, search).order_by("username"))
    samples = UsageSample.objects.filter(is_lasting=True, at__gt=timezone.now() - PERIOD)
    sums = samples.values_list("sandbox__owner").annotate(Count("pk"), Sum("cpus"))
    measured = {owner: (count, cpus) for owner, count, cpus in sums}

    def amounts(user: User) -> Amounts:
        count, cpus = measured.get(user.pk, (0, 0))
        held = vars(limits.used_in(user))
        return Amounts(**held, running_s=count * _SAMPLE_S, cpu_s=round(cpus * _SAMPLE_S))

    rows = [(user, amounts(user)) for user in people]
    return sorted(rows, key=lambda row: -getattr(row[1], order))


def total(rows: list[tuple[User, Amounts]]) -> Amounts:
    names = Amounts.__dataclass_fields__
    return Amounts(*(sum(getattr(amounts, name) for _, amounts in rows) for name in names))
