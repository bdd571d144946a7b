"""The three-way merge of notebooks, by cell."""

import hashlib
import re
from collections import defaultdict, deque
from dataclasses import dataclass
from typing import Any

from ide.classrooms.merging import lines
from ide.classrooms.merging.cells import Pairing, content
from ide.classrooms.merging.documents import Json, source
from ide.classrooms.merging.matching import Budget, rising

_ABSENT: Any = object()
_FIRST_MINOR_WITH_IDS = 5


@dataclass
class _Slot:
    """A cell of the result, and its index in the base and in the teacher's version."""

    cell: Json
    old: int | None
    new: int | None
    is_conflict: bool = False


def merge(base: Json, student: Json, teacher: Json, budget: Budget) -> tuple[Json, list[str]]:
    old, own, new = base["cells"], student["cells"], teacher["cells"]
    to_new, to_own, arrived = _pair(old, own, new, budget)
    from_own = {j: i for i, j in to_own.items()}
    slots = []
    for j, cell in enumerate(own):
        if j in arrived:
            slots.append(_Slot(cell, None, arrived[j], content(cell) != content(new[arrived[j]])))
        elif (i := from_own.get(j)) is None:
            slots.append(_Slot(cell, None, None))
        elif i in to_new:
            merged, is_conflict = _cell(old[i], cell, new[to_new[i]], budget)
            slots.append(_Slot(merged, i, to_new[i], is_conflict))
        elif _work(cell) != _work(old[i]):
            slots.append(_Slot(cell, None, None, is_conflict=True))
    slots, is_order_conflict = _ordered(slots)
    added = {*range(len(new))} - {*to_new.values(), *arrived.values()}
    slots = _with_added(slots, new, added)

    conflicts = [f"cell {number}" for number, slot in enumerate(slots, 1) if slot.is_conflict]
    conflicts += [
        f"deleted cell {i + 1}"
        for i, k in sorted(to_new.items())
        if i not in to_own and _work(old[i]) != _work(new[k])
    ]
    if is_order_conflict:
        conflicts.append("order of cells")
    minor = student.get("nbformat_minor", 0)
    cells = _with_ids([slot.cell for slot in slots], own, minor >= _FIRST_MINOR_WITH_IDS)
    metadata = _value(*(version.get("metadata", {}) for version in (base, student, teacher)))
    return student | {"cells": cells, "metadata": metadata}, conflicts


def _pair(
    old: list[Json], own: list[Json], new: list[Json], budget: Budget
) -> tuple[dict[int, int], dict[int, int], dict[int, int]]:
    """Base to teacher's, base to student's, and student's to the teacher's new cells."""
    teachers = Pairing(old, new, budget)
    teachers.by_content()
    teachers.by_likeness()
    teachers.by_position()
    students = Pairing(old, own, budget)
    students.by_content()
    # What an earlier push brought must not be taken for the student's edit of another cell.
    from_new = {k: i for i, k in teachers.pairs.items()}
    by_id = {cell["id"]: k for k, cell in enumerate(new) if cell.get("id")}
    by_content: dict[tuple[str, str], deque[int]] = defaultdict(deque)
    for k, cell in enumerate(new):
        if from_new.get(k) not in students.pairs:
            by_content[content(cell)].append(k)
    arrived: dict[int, int] = {}
    used = set()
    for is_by_id in (True, False):
        for j in students.free()[1]:
            if is_by_id:
                found = by_id.get(own[j].get("id"))
            else:
                same = by_content[content(own[j])]
                while same and same[0] in used:
                    same.popleft()
                found = same[0] if same else None
            if found is None or found in used or from_new.get(found) in students.pairs:
                continue
            used.add(found)
            if found in from_new:
                students.pairs[from_new[found]] = j
            else:
                arrived[j] = found
                students.reserved.add(j)
    students.by_likeness()
    students.by_position()
    return teachers.pairs, students.pairs, arrived


def _work(cell: Json) -> tuple[Any, ...]:
    """What a person wrote in it. Running a cell is not changing it."""
    return *content(cell), cell.get("attachments") or {}


def _cell(old: Json, own: Json, new: Json, budget: Budget) -> tuple[Json, bool]:
    cell = dict(own)
    text, conflicts = lines.merge(source(old), source(own), source(new), budget)
    is_conflict = bool(conflicts)
    if old["cell_type"] != new["cell_type"] != own["cell_type"]:
        # As another type, the student's code would stop running and lose its outputs.
        if content(own) != content(old):
            return own, True
        cell["cell_type"] = new["cell_type"]
        for key in ("outputs", "execution_count"):
            cell.pop(key, None)
        if cell["cell_type"] == "code":
            cell |= {"execution_count": None, "outputs": []}
    if text != source(own):
        is_list = isinstance(own.get("source"), list)
        cell["source"] = re.findall(r"[^\n]*\n|[^\n]+", text) if is_list else text
    for key in ("metadata", "attachments"):
        merged = _value(old.get(key, {}), own.get(key, {}), new.get(key, {}))
        if merged != own.get(key, {}):
            cell[key] = merged
    if cell["cell_type"] == "code":
        cell.pop("attachments", None)
    return cell, is_conflict


def _value(old: Any, own: Any, new: Any) -> Any:
    """Merges metadata. Programs write it, so where both differ the student's stays in silence."""
    if new in (old, own):
        return own
    if own == old:
        return new
    if isinstance(own, dict) and isinstance(new, dict):
        old = old if isinstance(old, dict) else {}
        merged = {
            key: _value(*(version.get(key, _ABSENT) for version in (old, own, new)))
            for key in own | new
        }
        return {key: value for key, value in merged.items() if value is not _ABSENT}
    old = [] if old is _ABSENT else old
    versions = (old, own, new)
    if all(isinstance(v, list) and all(isinstance(tag, str) for tag in v) for v in versions):
        removed, known = {*old} - {*new}, {*old, *own}
        return [tag for tag in own if tag not in removed] + [tag for tag in new if tag not in known]
    return own


def _ordered(slots: list[_Slot]) -> tuple[list[_Slot], bool]:
    """Makes the teacher's moves. A student's own cells travel with the cell above them."""
    head: list[_Slot] = []
    groups: list[list[_Slot]] = []
    places: list[tuple[int, int]] = []
    for slot in slots:
        if slot.old is not None and slot.new is not None:
            groups.append([slot])
            places.append((slot.old, slot.new))
        else:
            (groups[-1] if groups else head).append(slot)
    own = list(range(len(groups)))
    old, new = (sorted(own, key=lambda group: places[group][side]) for side in (0, 1))
    if new in (old, own):
        return slots, False
    order = new
    if own != old:
        by_teacher, by_student = _moved(old, new), _moved(old, own)
        if by_teacher & by_student:
            return slots, True
        order = [group for group in own if group not in by_teacher]
        above = None
        for group in new:
            if group in by_teacher:
                order.insert(0 if above is None else order.index(above) + 1, group)
            if group not in by_student:
                above = group
    return head + [slot for group in order for slot in groups[group]], False


def _moved(old: list[int], new: list[int]) -> set[int]:
    place = {group: index for index, group in enumerate(old)}
    return {*new} - {group for group, _ in rising([(group, place[group]) for group in new])}


def _with_added(slots: list[_Slot], new: list[Json], added: set[int]) -> list[_Slot]:
    """Each goes below the cell that it follows, and below the student's own cells there."""
    present = {slot.new for slot in slots}
    below: dict[int | None, list[_Slot]] = defaultdict(list)
    above = None
    for k, cell in enumerate(new):
        if k in added:
            below[above].append(_Slot(cell, None, k))
        elif k in present:
            above = k
    result: list[_Slot] = []
    waiting = below[None]
    for slot in slots:
        if slot.new is not None:
            result += waiting
            waiting = below[slot.new]
        result.append(slot)
    return result + waiting


def _with_ids(cells: list[Json], own: list[Json], needs_ids: bool) -> list[Json]:
    """Format 4.5 requires an id of each cell, and earlier ones forbid it."""
    if cells == own:
        return cells
    if not needs_ids:
        return [{key: value for key, value in cell.items() if key != "id"} for cell in cells]
    result, seen = [], set()
    for index, cell in enumerate(cells):
        name = cell.get("id", "")
        while name in seen or not re.fullmatch(r"[\w-]{1,64}", name, re.ASCII):
            name = hashlib.sha256(ascii((index, name, source(cell))).encode()).hexdigest()[:8]
        seen.add(name)
        result.append(cell | {"id": name})
    return result
