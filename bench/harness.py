"""Taking samples, checking them, and judging them against a target."""

import math
import statistics
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, TypeVar

System = TypeVar("System")
Sample = TypeVar("Sample")


class BenchError(Exception):
    """The run is broken, so it has no figures."""


def say(message: str) -> None:
    # The terminal may have gone, which must not stop the clearing up.
    with suppress(OSError):
        print(f"==> {message}", file=sys.stderr, flush=True)


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise BenchError(f"{what} was {found!r:.200}, not {wanted!r:.200}.")


def interleave(
    sample: Callable[[System], Sample], ours: System, peer: System, rounds: int, warm_up: int = 1
) -> tuple[list[Sample], list[Sample]]:
    """Sample both in each round, and swap who goes first, so that drift falls on both alike."""
    samples: tuple[list[Sample], list[Sample]] = [], []
    turns = [(ours, samples[0]), (peer, samples[1])]
    for _ in range(warm_up + rounds):
        for system, taken in turns:
            taken.append(sample(system))
        turns.reverse()
    return samples[0][warm_up:], samples[1][warm_up:]


@dataclass(frozen=True)
class Target:
    bound: Literal["at most", "at least", "under"]
    value: float
    of: Literal["ratio", "median"] = "ratio"

    def allows(self, figure: float) -> bool:
        if self.bound == "at least":
            return figure >= self.value
        return figure < self.value if self.bound == "under" else figure <= self.value


@dataclass(frozen=True)
class Row:
    title: str
    unit: str
    peer_name: str
    ours: list[float]
    peer: list[float]
    """Empty for a figure that stands alone."""
    target: Target | None = None
    higher_is_better: bool = False

    @property
    def ratio(self) -> float:
        return statistics.median(self.ours) / statistics.median(self.peer)

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        is_ratio = self.target.of == "ratio"
        return self.target.allows(self.ratio if is_ratio else statistics.median(self.ours))

    def p95(self, samples: list[float]) -> float:
        """By nearest rank, towards the bad end: 95% of the samples were at least this good."""
        return sorted(samples, reverse=self.higher_is_better)[math.ceil(0.95 * len(samples)) - 1]
