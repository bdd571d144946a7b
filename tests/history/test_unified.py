"""Unified diffs, checked by applying them with git."""

import random
import subprocess

import pytest

from sandboxes.history import unified


def applied(tmp_path, old, new):
    """The diff, once git has turned `old` into `new` with it."""
    diff = unified.diff(old, new, "a/f", "b/f")
    (tmp_path / "f").write_bytes(old.encode())
    if diff:
        command = ["git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn"]
        subprocess.run(command, input=diff.encode(), cwd=tmp_path, check=True)
    assert (tmp_path / "f").read_bytes() == new.encode()
    return diff


@pytest.mark.parametrize("length", [3, 30, 2000])
def test_random_edits_apply(tmp_path, length):
    chance = random.Random(length)
    for variety in (0, 5, 5000) * 8:
        pieces = ["\n", "a\r\n", "\f", "b\r", "é\u2028\n", *(f"{n}\n" for n in range(variety))]
        old = chance.choices(pieces, k=length)
        new = list(old)
        for _ in range(chance.randrange(8)):
            at = chance.randrange(length)
            new[at : at + chance.randrange(3)] = chance.choices(pieces, k=chance.randrange(3))
        applied(tmp_path, "".join(old), "".join(new))


def test_scattered_edits_in_a_long_file_stay_small(tmp_path, monkeypatch):
    monkeypatch.setattr(unified, "TIME_LIMIT_S", 120)
    old = [f"line {n}\n}}\n" for n in range(20_000)]
    new = [f"edit {n}\n}}\n" if n % 100 == 0 else line for n, line in enumerate(old)]
    diff = applied(tmp_path, "".join(old), "".join(new))
    assert (diff.count("\n-line"), diff.count("\n-}")) == (200, 0)


def test_a_diff_that_runs_out_of_time_is_still_correct(tmp_path, monkeypatch):
    monkeypatch.setattr(unified, "TIME_LIMIT_S", 0)
    assert "-same\n" in applied(tmp_path, "a\nsame\nb\n", "c\nsame\nd\n")
