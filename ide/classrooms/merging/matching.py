"""Which items of two sequences are the same ones, in bounded work.

The bound counts steps and not seconds, so that the same files always merge the same way.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher

Pair = tuple[int, int]


class Budget:
    """Shared by all comparisons of one merge. Once it is spent, they are only coarser."""

    def __init__(self, steps: int = 3_000_000) -> None:
        self._left = steps

    def spend(self, steps: int) -> bool:
        if steps > self._left:
            return False
        self._left -= steps
        return True


def common(old: Sequence[Hashable], new: Sequence[Hashable], budget: Budget) -> list[Pair]:
    """Rising pairs of indexes. Items that each side has once anchor it, as in a patience diff."""
    pairs: list[Pair] = []
    todo = [(0, len(old), 0, len(new))]
    while todo:
        a, a_end, b, b_end = todo.pop()
        while a < a_end and b < b_end and old[a] == new[b]:
            pairs.append((a, b))
            a, b = a + 1, b + 1
        while a < a_end and b < b_end and old[a_end - 1] == new[b_end - 1]:
            a_end, b_end = a_end - 1, b_end - 1
            pairs.append((a_end, b_end))
        if a == a_end or b == b_end or not budget.spend(a_end - a + b_end - b):
            continue
        left, right = old[a:a_end], new[b:b_end]
        in_left, in_right = Counter(left), Counter(right)
        places = {
            item: j for j, item in enumerate(right, b) if in_right[item] == 1 == in_left[item]
        }
        anchors = rising([(i, places[item]) for i, item in enumerate(left, a) if item in places])
        if anchors:
            pairs += anchors
            for i, j in [*anchors, (a_end, b_end)]:
                todo.append((a, i, b, j))
                a, b = i + 1, j + 1
            continue
        # difflib goes over the equal pairs once for each block that it finds.
        equal = sum(count * in_right[item] for item, count in in_left.items())
        if equal and budget.spend((equal + len(left)) * min(len(left), len(right)) // 4):
            for i, j, size in SequenceMatcher(None, left, right, False).get_matching_blocks():
                pairs += [(a + i + step, b + j + step) for step in range(size)]
    return sorted(pairs)


def rising(pairs: list[Pair]) -> list[Pair]:
    """The longest selection of them whose second members rise."""
    tails: list[int] = []
    ends: list[int] = []
    before: list[int] = []
    for index, (_, value) in enumerate(pairs):
        length = bisect_left(tails, value)
        before.append(ends[length - 1] if length else -1)
        tails[length : length + 1] = [value]
        ends[length : length + 1] = [index]
    chosen, index = [], ends[-1] if ends else -1
    while index >= 0:
        chosen.append(pairs[index])
        index = before[index]
    return chosen[::-1]
