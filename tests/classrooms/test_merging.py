import random
import subprocess
from itertools import count

import pytest

from ide.classrooms import merging
from ide.classrooms.merging import Merged

BASE = "# Café\ndef f(x):\n    pass\n\ndef g(y):\n    return y - 1\n"
SOLVED = BASE.replace("    pass", "    x += 1\n    return x")
FIXED = BASE.replace("y - 1", "y + 1")
BOTH = SOLVED.replace("y - 1", "y + 1")


def merge(*texts):
    merged = merging.merge("main.py", *(text.encode() for text in texts))
    return merged.content.decode(), merged.conflicts


def edited(chance, lines, fresh, moves=False):
    lines = list(lines)
    for _ in range(chance.randint(1, 3)):
        at = chance.randint(0, len(lines))
        span = slice(at, at + chance.randint(0, 2))
        cut, lines[span] = lines[span], [fresh() for _ in range(chance.randint(0, 2))]
        if moves and chance.random() < 0.3:
            at = chance.randint(0, len(lines))
            lines[at:at] = cut
    return lines


def versions(seed, fillers=(), moves=False):
    """A base, a student's and a teacher's. But for the fillers, each line is written once."""
    chance, numbers = random.Random(seed), count()

    def lines_by(author):
        return lambda: chance.choice([f"{author}{next(numbers)}\n"] * 3 + [*fillers])

    base = [lines_by("b")() for _ in range(chance.randint(0, 20))]
    return base, edited(chance, base, lines_by("s")), edited(chance, base, lines_by("t"), moves)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_fix_arrives_in_the_students_encoding_and_line_ends(encoding, line_end):
    own, both = (text.rstrip().replace("\n", line_end).encode(encoding) for text in (SOLVED, BOTH))
    assert merging.merge("main.py", BASE.encode(), own, FIXED.encode()) == Merged(both, [])
    assert merging.readable("main.py", own) == SOLVED.rstrip()


def test_a_conflict_keeps_the_students_lines_and_the_rest_of_the_fix_arrives():
    assert merge(BASE, SOLVED, FIXED.replace("pass", "...")) == (BOTH, ["lines 3-4"])
    assert merge(BASE, SOLVED, FIXED.replace("    pass\n", "")) == (BOTH, ["lines 3-4"])
    assert merge(BASE, BASE + "mine\n", BASE + "theirs\n") == (BASE + "mine\n", ["line 7"])
    assert merge(BASE, "", FIXED) == ("", ["line 1"])


def test_a_change_on_the_next_line_is_no_conflict():
    renamed = BASE.replace("def f", "def first")
    assert merge(BASE, SOLVED, renamed) == (SOLVED.replace("def f", "def first"), [])


def test_a_move_is_made_whole_or_not_at_all():
    stub, rest = "def f(x):\n    pass\n", "a = 1\nb = 2\nc = 3\n"
    for own in (stub.replace("pass", "return x") + rest, stub + rest + "print(f(a))\n"):
        text, conflicts = merge(stub + rest, own, rest + stub)
        assert (text, len(conflicts)) == (own, 2)


def test_what_cannot_be_merged_stays_the_students():
    endless = b"\n" * merging.MAX_LINES
    for base, own, new in [
        (b"\x89\0a", b"\x89\0b", b"\x89\0c"),
        (b"a\nb\n", "Zoë\nb\n".encode("cp1252"), "a\nπ\n".encode()),
        (b"a\nb\n", b"A\nb\n" + endless, b"a\nB\n"),
    ]:
        assert merging.merge("data", base, own, new) == Merged(own, ["whole file"])
    assert merging.readable("data", b"\x89\0a") is None


@pytest.mark.parametrize("fillers", [(), ("\n", "\n", "}\n")])
def test_no_work_is_lost_no_fix_is_dropped_in_silence_and_twice_is_once(fillers):
    clean = 0
    for seed in range(300):
        base, own, new = versions(seed, fillers, moves=True)
        text, conflicts = merge(*map("".join, (base, own, new)))
        result = text.splitlines(keepends=True)
        written = [line for line in own if line[0] == "s"]
        assert [line for line in result if line[0] == "s"] == written, seed
        unique = [line for line in result if line not in fillers]
        assert len({*unique}) == len(unique), seed
        assert {*own} & {*new} - {*fillers} <= {*unique}, seed
        assert merge("".join(base), text, "".join(new))[0] == text, seed
        if not conflicts:
            clean += 1
            assert {line for line in new if line[0] == "t"} <= {*result}, seed
            assert not {*unique} & {*base} - {*new}, seed
    assert 100 < clean < 270


def test_what_git_merges_cleanly_comes_out_the_same(tmp_path):
    clean = 0
    for seed in range(50):
        texts = dict(zip(("base", "own", "new"), map("".join, versions(seed)), strict=True))
        for name, text in texts.items():
            (tmp_path / name).write_text(text)
        command = ["git", "merge-file", "-p", "own", "base", "new"]
        git = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        if git.returncode == 0:
            clean += 1
            assert merge(*texts.values()) == (git.stdout, []), seed
    assert clean > 10


def test_files_too_repetitive_to_compare_give_a_conflict_in_bounded_work():
    chance = random.Random(1)
    base, own, new = ("".join(chance.choices(["0\n", "1\n"], k=20_000)) for _ in range(3))
    text, conflicts = merge(base, own, new)
    assert (text, len(conflicts)) == (own, 1)
