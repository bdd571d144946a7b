"""Which cell of one version of a notebook is which cell of another."""

import re
from collections import Counter, defaultdict, deque

from ide.classrooms.merging.documents import Json, source
from ide.classrooms.merging.matching import Budget, common, rising

_ALIKE = 0.5


class Pairing:
    """Pairs cells in steps, from the surest sign to the least sure."""

    def __init__(self, old: list[Json], new: list[Json], budget: Budget) -> None:
        self._old, self._new, self._budget = old, new, budget
        self.pairs: dict[int, int] = {}
        """Indexes in the new version, by those in the old."""
        self.reserved: set[int] = set()
        """Cells of the new version that are known to be none of the old."""
        ids = {cell["id"]: j for j, cell in reversed([*enumerate(new)]) if cell.get("id")}
        for i, cell in enumerate(old):
            if cell.get("id") in ids:
                self.pairs[i] = ids.pop(cell["id"])
        # Some tools give every cell a new id, and then a different id means nothing.
        self._trusts_ids = bool(self.pairs)

    def free(self) -> tuple[list[int], list[int]]:
        taken = {*self.pairs.values(), *self.reserved}
        olds = [i for i in range(len(self._old)) if i not in self.pairs]
        return olds, [j for j in range(len(self._new)) if j not in taken]

    def by_content(self) -> None:
        olds, news = self.free()
        before, after = [content(self._old[i]) for i in olds], [content(self._new[j]) for j in news]
        self.pairs |= {olds[i]: news[j] for i, j in common(before, after, self._budget)}
        olds, news = self.free()
        moved: dict[tuple[str, str], deque[int]] = defaultdict(deque)
        for j in news:
            moved[content(self._new[j])].append(j)
        for i in olds:
            if source(self._old[i]).strip() and (found := moved[content(self._old[i])]):
                self.pairs[i] = found.popleft()

    def by_likeness(self) -> None:
        olds, news = self.free()
        before = {i: _words(self._old[i]) for i in olds}
        after = {j: _words(self._new[j]) for j in news}
        work = sum(len(words) + 10 for words in before.values()) * len(news)
        if not self._budget.spend(work):
            return
        scored = [
            (-score, abs(i - j), i, j)
            for i in olds
            for j in news
            if self._could_be(i, j) and (score := _likeness(before[i], after[j])) >= _ALIKE
        ]
        taken = set()
        for _, _, i, j in sorted(scored):
            if i not in self.pairs and j not in taken:
                self.pairs[i] = j
                taken.add(j)

    def by_position(self) -> None:
        """Between the same two neighbours, cells of one type pair off in order."""
        olds, news = map(set, self.free())
        a = b = 0
        for i, j in [*rising(sorted(self.pairs.items())), (len(self._old), len(self._new))]:
            waiting = [index for index in range(b, j) if index in news]
            for old in (index for index in range(a, i) if index in olds):
                fitting = (n for n, new in enumerate(waiting[:20]) if self._could_be(old, new))
                if (found := next(fitting, None)) is not None:
                    self.pairs[old] = waiting[found]
                    del waiting[: found + 1]
            a, b = i + 1, j + 1

    def _could_be(self, i: int, j: int) -> bool:
        old, new = self._old[i], self._new[j]
        is_other = self._trusts_ids and old.get("id") and new.get("id")
        return not is_other and old["cell_type"] == new["cell_type"]


def content(cell: Json) -> tuple[str, str]:
    return cell["cell_type"], source(cell)


def _words(cell: Json) -> Counter[str]:
    return Counter(re.findall(r"\w+", source(cell)[:5000]))


def _likeness(old: Counter[str], new: Counter[str]) -> float:
    shared = sum(min(count, new[word]) for word, count in old.items())
    return 2 * shared / (old.total() + new.total()) if shared else 0.0
