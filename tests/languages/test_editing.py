"""Formatting a text, and renaming in files that are not open."""

import pytest

from tests.languages.support import write
from tests.support.rest import problem


def formatted(box, path, text):
    return box.post("/language/format", path=path, text=text)


def test_formatters_follow_the_projects_settings(box):
    assert formatted(box, "-it's {a}.py", "x='é'").json() == {
        "text": 'x = "é"\n',
        "formatter": "ruff",
    }
    settings = {"ruff.toml": "format.quote-style = 'single'", ".prettierrc": "semi: false"}
    write(box, "styled", settings | {".prettierignore": "kept.ts"})

    assert formatted(box, "styled/a.py", 'x="a"').json()["text"] == "x = 'a'\n"
    assert formatted(box, "styled/a.ts", "let a:1=1;").json()["text"] == "let a: 1 = 1\n"
    assert formatted(box, "styled/kept.ts", "let a:1=1;").json()["text"] == "let a:1=1;"


def test_a_formatters_failure_names_its_cause(box):
    assert "ruff: " in problem(formatted(box, "a.py", "def ("), 422, "format_failed")
    assert "a.txt" in problem(formatted(box, "a.txt", ""), 404, "no_formatter")
    write(box, "black", {"pyproject.toml": "[tool.black]"})
    assert "pip install black" in problem(formatted(box, "black/a.py", ""), 404, "no_formatter")


def rename(box, **places):
    files = [
        {"path": f"{name}.py", "edits": [{"line": 1, "start": at, "end": at + 3, "text": "fresh"}]}
        for name, at in places.items()
    ]
    return box.post("/language/rename", old_name="old", files=files)


@pytest.mark.parametrize(
    ("encoding", "before", "units"),
    [("utf-8-sig", "😀", 2), ("utf-16", "😀", 2), ("latin-1", "é", 1)],
)
def test_renaming_changes_no_other_byte(box, encoding, before, units):
    text = f"# old\r\n'{before}', old\nend\r"
    box.put("kept.py", text.encode(encoding))
    box.sh("chmod 750 kept.py")

    assert rename(box, kept=units + 4).status_code == 204
    assert box.get("kept.py").content == text.replace(", old", ", fresh").encode(encoding)
    assert box.sh("stat -c %a kept.py").strip() == "750"


def test_one_file_that_cannot_be_renamed_stops_all(box):
    write(box, ".", {"first.py": "\nold", "moved.py": "\n  old", "locked.py": "\nold"})
    box.sh("sudo chown root locked.py")

    assert "moved.py" in problem(rename(box, first=0, moved=0), 412, "stale_file")
    assert "locked.py" in problem(rename(box, first=0, locked=0), 403, "permission_denied")
    assert box.get("first.py").text == "\nold"
