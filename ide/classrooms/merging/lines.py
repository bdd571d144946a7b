"""The three-way merge of texts, by line."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ide.classrooms.merging.matching import Budget, common

Span = tuple[int, int]
"""The first and last line of a conflict in the result, from 1."""

_LINE_END = re.compile(r"(\r\n|\n|\r)")


@dataclass(frozen=True)
class _Change:
    """Lines `start` to `end` of the base became lines `new_start` to `new_end` of one side."""

    start: int
    end: int
    new_start: int
    new_end: int
    is_teachers: bool

    @property
    def growth(self) -> int:
        return self.new_end - self.new_start - (self.end - self.start)

    def collides(self, other: "_Change") -> bool:
        if self.start == self.end == other.start == other.end:
            return True
        return self.start < other.end and other.start < self.end


def merge(base: str, student: str, teacher: str, budget: Budget) -> tuple[str, list[Span]]:
    (old, old_ends), (own, ends), (new, new_ends) = map(_split, (base, student, teacher))
    usual = Counter(filter(None, ends)) or Counter(filter(None, new_ends))
    line_end = usual.most_common(1)[0][0] if usual else "\n"
    fixes = _changes(old, new, True, budget)
    clusters = list(_touching([*_changes(old, own, False, budget), *fixes]))
    present, blocked = _judge(clusters, old, own, new, budget)
    blocked = _with_other_halves(blocked | present, fixes, old, new) - present
    result: list[tuple[str, str]] = []
    conflicts: list[Span] = []
    # `at` is the student's first line not yet copied, and `shift` how far theirs are from the base.
    at = shift = 0

    def copy(until: int) -> None:
        nonlocal at
        result.extend(zip(own[at:until], ends[at:until], strict=True))
        at = max(at, until)

    for cluster in clusters:
        copy(cluster[0].start + shift)
        first = len(result) + 1
        for change in cluster:
            if not change.is_teachers:
                shift += change.growth
            elif change not in present and change not in blocked:
                copy(change.start + shift)
                result += [(line, line_end) for line in new[change.new_start : change.new_end]]
                at = change.end + shift
        if blocked.intersection(cluster):
            copy(max(change.end for change in cluster) + shift)
            last = max(len(result), 1)
            conflicts.append((min(first, last), last))
    copy(len(own))
    # Whether the last line is ended is merged apart, so that it collides with nothing.
    was_ended, is_ended, will_end = (not e or e[-1] != "" for e in (old_ends, ends, new_ends))
    pieces = [line + (end or line_end) for line, end in result]
    if result and result[-1][0] and not (will_end if is_ended == was_ended else is_ended):
        pieces[-1] = result[-1][0]
    return "".join(pieces), conflicts


def _judge(
    clusters: list[list[_Change]], old: list[str], own: list[str], new: list[str], budget: Budget
) -> tuple[set[_Change], set[_Change]]:
    """The teacher's changes that the student has already, and those that collide with theirs."""
    present, blocked, shift = set(), set(), 0
    for cluster in clusters:
        if not (theirs := [change for change in cluster if not change.is_teachers]):
            continue
        start, end = cluster[0].start, max(change.end for change in cluster)
        growth = sum(change.growth for change in theirs)
        was, now = old[start:end], own[start + shift : end + shift + growth]
        shift += growth
        steps = len(was) + len(now) + len(cluster) + sum(map(len, now)) // 100
        for change in (change for change in cluster if change.is_teachers):
            added, removed = new[change.new_start : change.new_end], old[change.start : change.end]
            if not budget.spend(steps):
                blocked.add(change)
            elif _is_in(now, was, removed, added):
                present.add(change)
            elif any(map(change.collides, theirs)):
                blocked.add(change)
    return present, blocked


def _with_other_halves(
    unmade: set[_Change], fixes: list[_Change], old: list[str], new: list[str]
) -> set[_Change]:
    """A move is a removal and an insertion. Half of it would lose lines, or double them.

    A doubled stub, below the student's solution, would take its place when the file runs.
    """
    in_old, in_new = Counter(old), Counter(new)
    removers = {line: fix for fix in fixes for line in old[fix.start : fix.end]}
    halves: dict[_Change, set[_Change]] = defaultdict(set)
    for fix in fixes:
        for line in new[fix.new_start : fix.new_end]:
            if line in removers and line.strip() and in_old[line] == 1 == in_new[line]:
                halves[fix].add(removers[line])
                halves[removers[line]].add(fix)
    found, todo = set(unmade), list(unmade)
    while todo:
        others = halves[todo.pop()] - found
        found |= others
        todo += others
    return found


def _split(text: str) -> tuple[list[str], list[str]]:
    parts = _LINE_END.split(text)
    return (parts[::2], [*parts[1::2], ""]) if parts[-1] else (parts[:-1:2], parts[1::2])


def _changes(old: list[str], new: list[str], is_teachers: bool, budget: Budget) -> list[_Change]:
    changes, a, b = [], 0, 0
    for i, j in [*common(old, new, budget), (len(old), len(new))]:
        if (i, j) != (a, b):
            changes.append(_Change(a, i, b, j, is_teachers))
        a, b = i + 1, j + 1
    return changes


def _touching(changes: list[_Change]) -> Iterator[list[_Change]]:
    cluster: list[_Change] = []
    end = 0
    for change in sorted(changes, key=lambda change: (change.start, change.end)):
        if cluster and change.start > end:
            yield cluster
            cluster = []
        cluster.append(change)
        end = max(end, change.end)
    if cluster:
        yield cluster


def _is_in(now: list[str], was: list[str], removed: list[str], added: list[str]) -> bool:
    """Whether the student's lines have the teacher's change already, as after an earlier push."""
    has, had = Counter(now), Counter(was)
    lost = Counter(removed) - Counter(added)
    if any(has[line] > had[line] - count for line, count in lost.items() if line.strip()):
        return False
    if not added:
        # With other lines in their place, they may be rewritten rather than gone.
        return len(now) <= len(was) - len(removed) or len(was) > len(removed)
    return "\n".join(["", *added, ""]) in "\n".join(["", *now, ""])
