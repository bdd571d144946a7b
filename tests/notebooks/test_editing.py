"""A notebook's cells and its file."""

import json

import nbformat
import pytest

from tests.datapath.support import Box, closing_words
from tests.notebooks.support import Tab, notebook_of, printed, socket_to
from tests.support import rest


@pytest.fixture(autouse=True)
def _close_tabs(box):
    yield
    box.close_sockets()


def test_opening_changes_nothing_and_an_edit_changes_only_its_cell(box):
    document = json.loads(notebook_of("a = 1", "b = 2"))
    document["vendor"] = {"kept": ["ONE", "HUGE", "NAN"]}
    document["cells"][0] |= {"source": "a = 1", "vendor": "ONE"}
    document["cells"][1]["metadata"] = {"z": "HUGE", "a": "NAN"}
    text = json.dumps(document, indent=2) + "\n"
    for word, number in {"ONE": "1.0", "HUGE": "1e999", "NAN": "NaN"}.items():
        text = text.replace(f'"{word}"', number)
    etag = box.put("exact.ipynb", text).headers["ETag"]

    tab = Tab(box, "exact.ipynb")
    tab.settle()
    tab.do("save")
    assert box.get("exact.ipynb").headers["ETag"] == etag

    tab.edit("c1", "b = 3")
    tab.until(lambda: tab.status["saved"])
    assert box.get("exact.ipynb").text == text.replace("b = 2", "b = 3")


def test_cells_are_rearranged_and_every_step_can_be_undone(box):
    original = notebook_of("one\ntwo", "three")
    tab, other = Tab(box, "steps.ipynb", original), Tab(box, "steps.ipynb")
    steps = [
        ("insert", {"after": None, "cells": [{"id": "m", "cell_type": "raw", "source": "#"}]}),
        ("split", {"cell": "c0", "at": 4, "new": "half"}),
        ("move", {"cells": ["m", "c0"], "after": "c1"}),
        ("set_type", {"cells": ["half"], "cell_type": "markdown"}),
        ("delete", {"cells": ["c1"]}),
        ("insert", {"after": "c0", "cells": [{"id": "pasted", "copy_of": "c1"}]}),
        ("merge", {"cells": ["c0", "pasted"]}),
    ]
    for kind, fields in steps:
        tab.do(kind, **fields)

    saved = nbformat.reads(tab.saved().decode(), as_version=4)
    nbformat.validate(saved)
    assert [(cell.id, cell.cell_type, cell.source) for cell in saved.cells] == [
        ("half", "markdown", "two"),
        ("m", "raw", "#"),
        ("c0", "code", "one\n\nthree"),
    ]
    other.until(lambda: other.cells == tab.cells)
    for _ in steps:
        other.do("undo")
    assert other.saved().decode() == original
    other.do("redo")
    assert other.sources() == ["#", "one\ntwo", "three"]
    other.do("redo")
    other.edit("half", "typed since")
    assert other.refusal("undo") == "cannot_undo"
    assert "typed since" in other.sources()


def test_a_bad_request_is_refused_and_loses_nothing(box):
    tab, other = Tab(box, "bad.ipynb", notebook_of("a")), Tab(box, "bad.ipynb")
    tab.edit("c0", "ab")

    assert other.refusal("edit", cell="c0", base="a", source="ac") == "stale_cell"
    assert other.sources() == ["ab"]
    assert tab.refusal("delete", cells=["c0", "gone"]) == "cell_not_found"
    assert tab.refusal("insert", after=None, cells=[{"id": "c0"}]) == "cell_exists"
    assert tab.refusal("insert", after=None, cells=[{"id": "x"}]) == "bad_request"
    assert tab.refusal("run", cells="c0") == "bad_request"
    assert tab.refusal("input", value="") == "no_input_wanted"
    assert tab.refusal("set_kernel", name="cobol") == "kernel_not_found"
    tab.socket.send(b"nonsense\n")
    assert closing_words(tab.socket) == (4400, "bad_message")
    assert json.loads(other.saved())["cells"][0]["source"] == ["ab"]


def test_old_formats_gain_only_what_they_must(box):
    cell = {"cell_type": "code", "input": ["1 +\n", "1"], "outputs": [], "language": "python"}
    version_3 = json.dumps({"nbformat": 3, "metadata": {}, "worksheets": [{"cells": [cell]}]})
    tab = Tab(box, "v3.ipynb", version_3)
    assert "format 3" in tab.status["notice"]
    assert tab.saved().decode() == version_3
    tab.run_code("1 + 1")
    saved = nbformat.reads(tab.saved().decode(), as_version=nbformat.NO_CONVERT)
    nbformat.validate(saved)
    assert (saved.nbformat, saved.cells[0].outputs[0].data) == (4, {"text/plain": "2"})
    tab.close()

    tab = Tab(box, "v44.ipynb", '{"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": []}')
    tab.do("insert", after=None, cells=[{"id": "new", "cell_type": "code", "source": ""}])
    assert "id" not in json.loads(tab.saved())["cells"][0]


def test_what_cannot_be_opened_says_why(box):
    box.put("broken.ipynb", "{")
    box.sh("mkdir folder.ipynb; mkfifo pipe.ipynb; sudo install -m 600 /dev/null private.ipynb")

    for path, expected in {
        "broken.ipynb": (4400, "broken_notebook"),
        "folder.ipynb": (4400, "is_a_directory"),
        "pipe.ipynb": (4400, "not_a_file"),
        "private.ipynb": (4400, "permission_denied"),
        "missing.ipynb": (4404, "file_not_found"),
        "": (4400, "bad_message"),
    }.items():
        assert closing_words(socket_to(box, path)) == expected, path
    assert box.get("broken.ipynb").text == "{"


def test_a_change_on_disk_is_shown_and_unsaved_edits_are_kept_too(box):
    tab = Tab(box, "shared.ipynb", notebook_of("first"))
    box.sh("sed -i s/first/second/ shared.ipynb")
    tab.until(lambda: tab.sources() == ["second"])

    box.put("shared.ipynb", "<<<<<<< HEAD\n")
    tab.until(lambda: tab.status["problem"])
    tab.edit("c0", "mine")
    assert tab.refusal("save") == "broken_notebook"
    box.put("shared.ipynb", notebook_of("theirs"))

    tab.until(lambda: tab.sources() == ["theirs"] and tab.status["notice"])
    assert "shared.mine.ipynb" in tab.status["notice"]
    assert box.get("shared.mine.ipynb").text == notebook_of("mine")
    assert box.get("shared.ipynb").text == notebook_of("theirs")


def test_a_running_cell_outlasts_a_rewrite_of_the_file(box):
    tab = Tab(box, "busy.ipynb", notebook_of("print('a'); input(); print('b')", "old"))
    tab.do("run", cells=["c0"])
    tab.until(lambda: tab.status["input"] and tab.status["saved"])
    whole = box.get("busy.ipynb").text
    box.sh(": > busy.ipynb")  # As a slow download does first.
    assert tab.refusal("save") == "broken_notebook"
    box.put("busy.ipynb", whole.replace('"old"', '"new"').replace("; input", ";  input"))
    tab.until(lambda: tab.sources()[1] == "new")
    tab.do("input", value="")
    tab.settle()

    assert printed(json.loads(tab.saved())["cells"][0]["outputs"]) == "a\n\nb\n"
    tab.close()


def test_the_kernel_follows_a_rename_and_a_deleted_file_stays_deleted(box):
    tab = Tab(box, "before.ipynb", notebook_of("kept = 7"))
    tab.run()
    tab.do("save")
    box.sh("mkdir moved; mv before.ipynb moved/after.ipynb")
    tab.until(lambda: tab.status["path"] == "/home/user/moved/after.ipynb")
    assert printed(Tab(box, "moved/after.ipynb").run_code("print(kept)")) == "7\n"

    box.sh("rm moved/after.ipynb")
    tab.until(lambda: tab.sources() == ["print(kept)"])
    tab.edit("c0", "unsaved")
    assert tab.refusal("save") == "deleted"
    assert box.sh("ls -A moved") == ""
    box.close_sockets()
    tab = Tab(box, "moved/after.ipynb")
    tab.do("save", overwrite=True)
    assert "unsaved" in box.get("moved/after.ipynb").text
    tab.close()


def test_a_stop_saves_the_last_edit(server, account):
    with Box.created(server, account) as box:
        tab = Tab(box, "new.ipynb", "")
        tab.edit(next(iter(tab.cells)), "last words")
        rest.act(box.api, box.record, "stop")

        assert box.get("new.ipynb").json()["cells"][0]["source"] == ["last words"]
