"""The code API."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import nbformat
import pytest

from tests.datapath.support import problem
from tests.notebooks.support import printed
from tests.support.server import eventually


def run(box, code, **options):
    response = box.post("/code", code=code, **options)
    assert response.status_code == 200, response.text
    return response.json()


def value(box, code, **options):
    return run(box, code, **options)["outputs"][-1]["data"]["text/plain"]


def states(box):
    listed = box.api.get(f"{box.url}/code/contexts").json()["items"]
    return {context["name"]: context["state"] for context in listed}


def test_state_lasts_and_outputs_are_nbformat(box):
    assert run(box, "x = 20")["outputs"] == []
    result = run(
        box,
        "from IPython.display import display_png\n"
        "print('a\\r\\nb', flush=True); display_png(b'\\x89PNG\\r\\n\\x1a\\n', raw=True); x + 1",
    )
    failed = run(box, "input()")

    text, picture, answer = result["outputs"]
    assert (result["status"], result["context"], text["text"]) == ("ok", "python3", "a\r\nb\n")
    assert base64.b64decode(picture["data"]["image/png"]) == b"\x89PNG\r\n\x1a\n"
    assert answer["data"] == {"text/plain": "21"}
    assert (failed["status"], failed["outputs"][0]["ename"]) == (
        "error",
        "StdinNotImplementedError",
    )
    for output in result["outputs"] + failed["outputs"]:
        nbformat.validate(output, ref=output["output_type"], version=4)
    assert value(box, f"len({'é' * 300_000!r})") == "300000"
    assert run(box, "")["status"] == "ok"


def test_a_timeout_interrupts_and_keeps_the_state(box):
    result = run(box, "n = 5; print('so far')\nwhile True: pass", timeout_s=2)

    assert (result["timed_out"], result["outputs"][-1]["ename"]) == (True, "KeyboardInterrupt")
    assert printed(result["outputs"]) == "so far\n"
    assert value(box, "n") == "5"


def test_named_contexts_are_apart_and_can_be_controlled(box):
    box.sh("mkdir -p place")
    made = box.post("/code/contexts", name="other", cwd="place", env={"OWN": "yes"})
    assert (made.status_code, made.json()["state"]) == (201, "idle")
    run(box, "only_here = 1")
    probe = "import os; 'only_here' in dir(), os.getcwd(), os.environ['OWN']"
    assert value(box, probe, context="other") == "(False, '/home/user/place', 'yes')"

    with ThreadPoolExecutor() as pool:
        code = "import time; os.mkdir('inside'); time.sleep(600)"
        waiting = pool.submit(run, box, code, context="other")
        eventually(lambda: box.run("test -d place/inside")["exit_code"] == 0)
        assert states(box)["other"] == "busy"
        late = box.post("/code", code="late = 1", context="other", timeout_s=0.1)
        assert problem(late) == (409, "context_busy")
        box.post("/code/contexts/other/interrupt")
        assert waiting.result()["outputs"][0]["ename"] == "KeyboardInterrupt"
    assert value(box, "'late' in dir()", context="other") == "False"

    deaf = "import signal; signal.signal(2, signal.SIG_IGN); time.sleep(600)"
    assert run(box, deaf, context="other", timeout_s=2)["status"] == "running"
    assert box.post("/code/contexts/other/restart").json()["state"] == "idle"
    assert value(box, "'time' in dir()", context="other") == "False"
    died = run(box, "import os; os._exit(3)", context="other")
    assert (died["status"], states(box)["other"]) == ("died", "dead")
    assert "code 3" in died["outputs"][0]["evalue"]
    assert box.api.delete(f"{box.url}/code/contexts/other").status_code == 204
    assert "other" not in states(box)


def test_outputs_are_streamed_as_they_come(box):
    code = (
        "import os, time; from IPython.display import clear_output\n"
        "handle = display(1, display_id='bar')\n"
        "while not os.path.exists('seen'): time.sleep(0.01)\n"
        "handle.update(2); clear_output()"
    )
    with box.api.stream("POST", f"{box.url}/code/stream", json={"code": code}) as response:
        events = map(json.loads, response.iter_lines())
        assert next(events)["output"]["data"] == {"text/plain": "1"}
        box.sh("touch seen")
        update, clear, result = (event for event in events if event["type"] != "output")

    assert (update["display_id"], update["output"]["data"]) == ("bar", {"text/plain": "2"})
    assert (clear["type"], result["type"], result["status"]) == ("clear_output", "result", "ok")


def test_too_much_output_is_cut(box):
    result = run(box, "display({'text/plain': 'x' * 60_000_000}, raw=True); print('y' * 9_000_000)")

    assert result["truncated"]
    assert 4_000_000 < len(printed(result["outputs"])) < 4_300_000
    assert "1 output left out" in printed(result["outputs"])
    assert printed(run(box, "print('[' * 2_100_000)")["outputs"]) == "[" * 2_100_000 + "\n"


@pytest.mark.usefixtures("extras")
def test_another_language(box):
    run(box, "word=kept", kernel="bash")

    assert printed(run(box, "echo $word", context="bash")["outputs"]) == "kept\n"
    assert problem(box.post("/code", code="", context="bash", kernel="python")) == (
        409,
        "context_exists",
    )


def test_bad_requests(box):
    for route, body, expected in [
        ("/code", {"code": "1", "kernel": "cobol"}, (422, "kernel_not_found")),
        ("/code/stream", {"code": "1", "kernel": "cobol"}, (422, "kernel_not_found")),
        ("/code", {"code": "1", "notebook": "none.ipynb"}, (404, "file_not_found")),
        ("/code", {"code": "1", "notebook": "a", "context": "b"}, (422, "invalid_request")),
        ("/code", {"code": "1", "context": "a/b"}, (422, "invalid_request")),
        ("/code/contexts", {"name": "lost", "cwd": "nowhere"}, (422, "invalid_cwd")),
        ("/code/contexts/lost/restart", {}, (404, "context_not_found")),
    ]:
        assert problem(box.post(route, **body)) == expected, body
