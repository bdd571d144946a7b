import json
import random
from itertools import count

import nbformat
import pytest

from ide.classrooms import merging
from ide.classrooms.merging import Merged

RAN = {"execution_count": 1, "outputs": [{"output_type": "stream", "name": "stdout", "text": "2"}]}


def code(name, source, **more):
    unrun = {"cell_type": "code", "metadata": {}, "execution_count": None, "outputs": []}
    return unrun | {"id": name, "source": source} | more


def prose(name, source):
    return {"cell_type": "markdown", "id": name, "metadata": {}, "source": source}


def notebook(cells, minor=5):
    if minor < 5:
        cells = [{key: value for key, value in cell.items() if key != "id"} for cell in cells]
    document = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": minor}
    return (json.dumps(document, indent=1, ensure_ascii=False) + "\n").encode()


def merge(*versions):
    return merging.merge("lab.ipynb", *versions)


INTRO, TASK = prose("intro", "Add teh two numbers"), code("task", "def add(a, b):\n    pass")
CHECK, HINT = code("check", "assert add(1, 1) == 3"), prose("hint", "Use a plus sign")
FIXED_INTRO = INTRO | {"source": "Add the two numbers"}
FIXED_CHECK = CHECK | {"source": "assert add(1, 1) == 2"}
SOLVED = TASK | RAN | {"source": "def add(a, b):\n    return a + b"}
MINE = code("mine", "print(40 + 2)", **RAN)
BASE = [INTRO, TASK, CHECK]


@pytest.mark.parametrize("minor", [4, 5])
@pytest.mark.parametrize(
    ("own", "new", "expected", "conflicts"),
    [
        (
            [INTRO, SOLVED, MINE, CHECK | RAN],
            [FIXED_INTRO, TASK, HINT, FIXED_CHECK],
            [FIXED_INTRO, SOLVED, MINE, HINT, FIXED_CHECK | RAN],
            [],
        ),
        (
            [INTRO, SOLVED, CHECK],
            [FIXED_INTRO, TASK | {"source": "def add(a, b):\n    ..."}, CHECK],
            [FIXED_INTRO, SOLVED, CHECK],
            ["cell 2"],
        ),
        ([INTRO, SOLVED, CHECK | RAN], [INTRO], [INTRO, SOLVED], ["cell 2"]),
        ([INTRO, SOLVED], [INTRO, TASK, FIXED_CHECK], [INTRO, SOLVED], ["deleted cell 3"]),
        ([INTRO, SOLVED, MINE, CHECK], [CHECK, INTRO, TASK], [CHECK, INTRO, SOLVED, MINE], []),
    ],
    ids=["fixes", "both edit", "teacher deletes", "student deletes", "teacher moves"],
)
def test_cells_merge_with_or_without_ids(own, new, expected, conflicts, minor):
    base, own, new, expected = (notebook(cells, minor) for cells in (BASE, own, new, expected))
    assert merge(base, own, new) == Merged(expected, conflicts)
    assert merge(base, expected, new).content == expected


def test_the_students_way_of_saving_is_kept():
    def as_saved(cells):
        content = notebook(cells).replace(b'{},\n "nbformat"', b'{\n  "v": 1.10\n },\n "nbformat"')
        return content.replace(b"\n", b"\r\n")

    merged = merge(notebook(BASE), as_saved(BASE), notebook([*BASE, HINT]))
    assert merged == Merged(as_saved([*BASE, HINT]), [])
    older = merge(notebook(BASE), notebook([INTRO, SOLVED, CHECK], 4), notebook([*BASE, HINT]))
    assert older == Merged(notebook([INTRO, SOLVED, CHECK, HINT], 4), [])


def test_a_broken_notebook_is_left_alone_and_a_diff_shows_only_sources():
    for own in (notebook(BASE)[:-9], b"[" * 100_000, b'{"nbformat": 4, "cells": [1]}'):
        assert merge(notebook(BASE), own, notebook([HINT])) == Merged(own, ["whole file"])
    shown = "# Cell (markdown)\nUse a plus sign\n# Cell (code)\nprint(40 + 2)\n"
    assert merging.readable("lab.ipynb", notebook([HINT, MINE])) == shown


def edited(chance, cells, author):
    cells, numbers = list(cells), count()
    for _ in range(chance.randint(1, 4)):
        word, at = f"{author}{next(numbers)}", chance.randrange(len(cells))
        lines = cells[at]["source"].split("\n")
        action = chance.choice(["add", "delete", "move", "edit", "edit"])
        if action == "add":
            cells.insert(at, code(word, word))
        elif action == "delete" and len(cells) > 1:
            del cells[at]
        elif action == "move":
            cells.insert(chance.randrange(len(cells)), cells.pop(at))
        else:
            line = chance.randrange(len(lines))
            lines[line : line + chance.randint(0, 1)] = [word]
            cells[at] = cells[at] | {"source": "\n".join(lines)}
    return cells


def words(cells, author):
    return sorted(word for cell in cells for word in cell["source"].split() if word[0] == author)


@pytest.mark.parametrize("minor", [4, 5])
def test_no_work_is_lost_the_result_is_valid_and_twice_is_once(minor):
    base = [code(f"b{n}", f"b{n}a\nb{n}b\nb{n}c") for n in range(5)]
    clean = 0
    for seed in range(120):
        chance = random.Random(seed)
        own, new = edited(chance, base, "s"), edited(chance, base, "t")
        old, mine, theirs = (notebook(cells, minor) for cells in (base, own, new))
        merged = merge(old, mine, theirs)
        result = json.loads(merged.content)
        assert nbformat.validator.isvalid(result), seed
        assert words(result["cells"], "s") == words(own, "s"), seed
        assert merge(old, merged.content, theirs).content == merged.content, seed
        if not merged.conflicts:
            clean += 1
            assert words(result["cells"], "t") == words(new, "t"), seed
    assert 40 < clean < 110
