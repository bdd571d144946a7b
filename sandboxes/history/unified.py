"""Unified diffs that take a bounded time, whatever the texts."""

import bisect
import re
import time
from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from itertools import pairwise

CONTEXT_LINES = 3
TIME_LIMIT_S = 2.0
# difflib's time can grow with the cube of the length, so it only gets short stretches.
_MAX_SEARCHED_PAIRS = 200 * 200


def diff(old: str, new: str, old_name: str, new_name: str) -> str:
    """Empty if the texts are equal. Always correct, though not always the shortest."""
    a, b = _lines(old), _lines(new)
    output = []
    for hunk in _Matcher(a, b).get_grouped_opcodes(CONTEXT_LINES):
        first, last = hunk[0], hunk[-1]
        output.append(f"@@ -{_span(first[1], last[2])} +{_span(first[3], last[4])} @@\n")
        for tag, a_start, a_stop, b_start, b_stop in hunk:
            output += _marked(" " if tag == "equal" else "-", a[a_start:a_stop])
            if tag != "equal":
                output += _marked("+", b[b_start:b_stop])
    return "".join([f"--- {old_name}\n+++ {new_name}\n", *output]) if output else ""


def _lines(text: str) -> list[str]:
    """Not splitlines, which also breaks at a lone CR, a form feed and more."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _span(start: int, stop: int) -> str:
    length = stop - start
    return str(stop) if length == 1 else f"{start + 1 if length else start},{length}"


def _marked(mark: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield mark + line + ("" if line.endswith("\n") else "\n\\ No newline at end of file\n")


class _Matcher(SequenceMatcher[str]):
    """difflib's grouping into hunks, on the matches of a patience diff."""

    def __init__(self, a: list[str], b: list[str]) -> None:
        super().__init__()
        self._blocks: list[Match] = []
        for i, j in sorted(_equal_lines(a, b)):
            last = self._blocks[-1] if self._blocks else None
            if last and (last.a + last.size, last.b + last.size) == (i, j):
                self._blocks[-1] = Match(last.a, last.b, last.size + 1)
            else:
                self._blocks.append(Match(i, j, 1))
        self._blocks.append(Match(len(a), len(b), 0))

    def get_matching_blocks(self) -> list[Match]:
        return self._blocks


def _equal_lines(a: list[str], b: list[str]) -> Iterator[tuple[int, int]]:
    """Stretches that are still unmatched when time runs out count as replaced."""
    deadline = time.monotonic() + TIME_LIMIT_S
    stretches = [(0, len(a), 0, len(b))]
    while stretches and time.monotonic() < deadline:
        i, a_stop, j, b_stop = stretches.pop()
        while i < a_stop and j < b_stop and a[i] == b[j]:
            yield i, j
            i, j = i + 1, j + 1
        while i < a_stop and j < b_stop and a[a_stop - 1] == b[b_stop - 1]:
            a_stop, b_stop = a_stop - 1, b_stop - 1
            yield a_stop, b_stop
        if i == a_stop or j == b_stop:
            continue
        left, right = a[i:a_stop], b[j:b_stop]
        if len(left) * len(right) <= _MAX_SEARCHED_PAIRS:
            for x, y, size in SequenceMatcher(None, left, right, False).get_matching_blocks():
                yield from ((i + x + n, j + y + n) for n in range(size))
        elif anchors := [(i + x, j + y) for x, y in _anchors(left, right)]:
            yield from anchors
            for (x, y), (next_x, next_y) in pairwise([(i - 1, j - 1), *anchors, (a_stop, b_stop)]):
                if x + 1 < next_x and y + 1 < next_y:
                    stretches.append((x + 1, next_x, y + 1, next_y))


def _anchors(a: list[str], b: list[str]) -> list[tuple[int, int]]:
    """The longest run, in order on both sides, of lines that each side has equally often.

    Lines that occur once are the surest, so the others are used only if there are none.
    """
    in_a, in_b = Counter(a), Counter(b)
    balanced = {line for line, count in in_a.items() if in_b[line] == count}
    usable = {line for line in balanced if in_a[line] == 1} or balanced
    places: dict[str, list[int]] = {line: [] for line in usable}
    for j in reversed(range(len(b))):
        if b[j] in usable:
            places[b[j]].append(j)
    pairs = [(i, places[line].pop()) for i, line in enumerate(a) if line in usable]

    ends: list[int] = []  # For each length, the pair that ends the best run of that length.
    previous: list[int] = []
    for index, (_, j) in enumerate(pairs):
        length = bisect.bisect_left(ends, j, key=lambda end: pairs[end][1])
        previous.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [index]
    run, index = [], ends[-1] if ends else -1
    while index >= 0:
        run.append(pairs[index])
        index = previous[index]
    return run[::-1]
