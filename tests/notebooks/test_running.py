"""Cells on real kernels."""

import json

import nbformat
import pytest

from tests.datapath.support import Box, flat_memory
from tests.notebooks.support import Tab, notebook_of, printed, socket_to
from tests.support.server import eventually


@pytest.fixture(scope="module")
def shared_tab(box):
    tab = Tab(box, "work/running.ipynb", notebook_of("", "print('next')"))
    yield tab
    tab.close()


@pytest.fixture
def tab(shared_tab):
    shared_tab.do("clear_outputs", cells=["c0", "c1"])
    return shared_tab


def test_every_kind_of_output_is_saved_as_a_valid_notebook(box, tab):
    outputs = tab.run_code(
        "import os, sys\n"
        "from IPython.display import *\n"
        "print('gone'); clear_output(wait=True)\n"
        "handle = display('early', display_id=True)\n"
        "print(os.getcwd(), os.environ['GREETING'], flush=True)\n"
        "for step in range(3): print(f'\\r{step}', end='', file=sys.stderr, flush=True)\n"
        "display(HTML('<b>\\n</b>'), JSON({'one': 1.0}))\n"
        "6 * 7"
    )
    assert outputs[0]["data"] == {"text/plain": "'early'"}
    tab.edit("c1", "handle.update('late')")
    assert tab.run("c1") == []
    tab.edit("c1", "print('next')")

    content = tab.saved().decode()
    saved = nbformat.reads(content, as_version=4)
    nbformat.validate(saved)
    assert saved.cells[0].outputs == tab.cells["c0"]["outputs"]
    late, out, progress, html, data, result = saved.cells[0].outputs
    assert late.data == {"text/plain": "'late'"}
    assert (out.text, progress.text) == ("/home/user/work hello\n", "1\r2")
    assert html.data["text/html"] == "<b>\n</b>"
    assert (data.data["application/json"], '"one": 1.0' in content) == ({"one": 1}, True)
    assert result.execution_count == saved.cells[0].execution_count
    assert saved.metadata.language_info.name == "python"
    assert box.api.get(f"{box.url}/ports").json()["items"] == []


def test_an_error_or_an_interrupt_drops_the_queue_and_keeps_the_state(tab):
    tab.edit("c0", "kept = 1; 1 / 0")
    assert tab.run() == []
    assert "\x1b[" in tab.cells["c0"]["outputs"][0]["traceback"][-1]

    tab.edit("c0", "import time; print('in', flush=True); time.sleep(600)")
    tab.do("run", cells=["c0", "c1"])
    tab.until(lambda: printed(tab.cells["c0"]["outputs"]))
    assert (tab.status["running"], tab.status["queued"]) == ("c0", ["c1"])
    tab.do("interrupt")
    tab.settle()
    assert tab.cells["c0"]["outputs"][-1]["ename"] == "KeyboardInterrupt"
    assert tab.cells["c1"]["outputs"] == []

    tab.do("run", cells=["c0"])
    tab.do("interrupt")  # Before the kernel is listening for it.
    tab.settle()
    assert printed(tab.run_code("print(kept)")) == "1\n"
    tab.do("restart")
    assert tab.run("c0")[0]["ename"] == "NameError"


def test_any_tab_can_answer_input(box, tab):
    tab.edit("c0", "import getpass; print(input('Name? ') * 2, len(getpass.getpass()))")
    tab.do("run", cells=["c0"])
    tab.until(lambda: tab.status["input"])
    other = Tab(box, tab.path)
    assert other.status["input"] == {"cell": "c0", "prompt": "Name? ", "password": False}
    other.do("input", value="é")
    tab.until(lambda: tab.status["input"] and tab.status["input"]["password"])
    tab.do("input", value="hunter2")
    tab.settle()

    assert printed(tab.cells["c0"]["outputs"]).endswith("\néé 7\n")
    assert b"hunter2" not in tab.saved()
    other.socket.close()


def test_completion_help_and_variables(box, tab):
    tab.run_code("numbers = list(range(10**6))\nclass Bad:\n def __repr__(self): 1/0\nbad = Bad()")
    count = tab.cells["c0"]["execution_count"]

    completion = tab.do("complete", code="'😀'; numb", cursor=9)
    assert (completion["matches"][0]["text"], completion["start"]) == ("numbers", 5)
    assert "Return the number of items" in tab.do("inspect", code="len(", cursor=4)["text"]
    variables = {item.pop("name"): item for item in tab.do("variables")["items"]}
    value = "[0, 1, 2, 3, 4, 5, ...]"
    assert variables["numbers"] == {"type": "list", "size": "1000000", "value": value}
    assert variables.keys() & {"bad", "Bad", "In", "json", "shell"} == {"bad"}
    assert "Return the number" in tab.run_code("len?")[0]["data"]["text/plain"]
    assert tab.cells["c0"]["execution_count"] == count + 1
    tab.run_code("import time\nBad.__repr__ = lambda _: open('stuck', 'w') and time.sleep(600)")
    tab.socket.send(b'{"type": "variables", "id": -1}\n')
    eventually(lambda: box.get("work/stuck").is_success)
    tab.do("interrupt")
    assert tab.run_code("del bad") == []
    through_api = box.post("/code", code="len(numbers)", notebook=tab.path).json()
    assert through_api["outputs"][0]["data"] == {"text/plain": "1000000"}


def test_endless_output_is_cut_and_a_tab_that_never_reads_holds_nobody_up(server, box, tab):
    deaf = socket_to(box, tab.path)
    with flat_memory(server):
        outputs = tab.run_code(
            "for n in range(60_000): print(n, 'x' * 500)\n"
            "for n in range(2100): display(n)\n"
            "raise ValueError('the end')"
        )

    first, notice, last, *_, second_notice, error = outputs
    assert first["text"].startswith("0 x")
    assert last["text"].endswith(f"59999 {'x' * 500}\n")
    total = sum(len(f"{n} ") + 501 for n in range(60_000))
    assert f"{total - len(first['text']) - len(last['text']):,} characters" in notice["text"]
    assert "103 outputs left out" in second_notice["text"]
    assert error["evalue"] == "the end"
    assert len(tab.saved()) < 2_000_000
    deaf.close()


def test_closing_the_tab_loses_nothing(box):
    """The first cell lasts until the tab is gone, and goes on for a while after that."""
    slow = (
        "import os, time\n"
        "for n in range(30):\n"
        "    print(n, flush=True); time.sleep(0.05)\n"
        "    while n == 3 and not os.path.exists('closed'): time.sleep(0.01)"
    )
    tab = Tab(box, "away.ipynb", notebook_of(slow, "print('second')"))
    tab.do("run", cells=["c0", "c1"])
    tab.until(lambda: "3" in printed(tab.cells["c0"]["outputs"]))
    tab.socket.close()
    box.sh("touch closed")

    def on_disk():
        return [printed(cell["outputs"]) for cell in box.get("away.ipynb").json()["cells"]]

    expected = ["".join(f"{n}\n" for n in range(30)), "second\n"]
    eventually(lambda: on_disk() == expected)
    again = Tab(box, "away.ipynb")
    assert [printed(cell["outputs"]) for cell in again.cells.values()] == expected
    assert printed(again.run_code("print(n)")) == "29\n"
    again.close()


def test_a_dead_kernel_says_why_and_the_next_run_starts_another(server, account):
    with Box.created(server, account, memory_mb=256) as box:
        tab = Tab(box, "fatal.ipynb", notebook_of("", "print('never')"))
        for source, cause in {
            "import ctypes; ctypes.string_at(0)": "SIGSEGV",
            "hog = b'x' * 2**30": "ran out of memory",
        }.items():
            tab.edit("c0", source)
            assert tab.run() == []
            assert tab.status["kernel"]["state"] == "dead"
            assert cause in tab.status["kernel"]["problem"]
            assert cause in tab.cells["c0"]["outputs"][-1]["evalue"]

        box.put("ipykernel_launcher.py", "raise SystemExit('a bad install')")
        assert "code 1. It last wrote:\na bad install" in tab.run("c1")[0]["evalue"]
        box.sh("rm ipykernel_launcher.py")
        assert printed(tab.run("c1")) == "never\n"

        wanted = {"kernelspec": {"name": "ir", "display_name": "R", "language": "R"}}
        stranger = Tab(box, "r.ipynb", notebook_of("1", metadata=wanted))
        assert "No kernel 'ir' is installed. These are: python3" in stranger.run()[0]["evalue"]


@pytest.mark.usefixtures("extras")
def test_another_kernel(box):
    tab = Tab(box, "shell.ipynb", notebook_of("word=shell; echo ${word^^}"))
    assert {"bash", "python3"} == {item["name"] for item in tab.do("kernels")["items"]}
    tab.do("set_kernel", name="bash")

    assert printed(tab.run()) == "SHELL\n"
    assert tab.refusal("variables") == "not_python"
    assert json.loads(tab.saved())["metadata"]["kernelspec"]["name"] == "bash"
    tab.close()


@pytest.mark.usefixtures("extras")
def test_widgets_are_text_and_their_progress_moves(box):
    source = (
        "from ipywidgets import IntSlider; from tqdm.notebook import tqdm\n"
        "for _ in tqdm(range(5)): pass\n"
        "IntSlider(3)"
    )
    tab = Tab(box, "widgets.ipynb", notebook_of(source))

    bar, slider = (output["data"]["text/plain"] for output in tab.run())
    assert bar.startswith(f"100% {'█' * 24} 5/5")
    assert slider == "IntSlider(value=3)"
    tab.close()
