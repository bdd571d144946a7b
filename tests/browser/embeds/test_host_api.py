"""The host API, through a frame that draws nothing."""

import base64

import pytest

from tests.browser.embeds.driver import Docs
from tests.embeds.support import change, embed
from tests.support.rest import sh
from tests.support.server import eventually

PICTURE = "from IPython.display import Image; Image(b'\\x89PNG\\r\\n\\x1a\\nrest')"


@pytest.fixture
def made(api, sandbox, site):
    sh(api, sandbox, "echo 'print(6 * 7)' > main.py")
    made = embed(api, sandbox, origins=["http://127.0.0.1:*"])
    yield made
    api.delete(f"/embeds/{made['id']}")


def test_a_host_page_runs_reads_and_writes(new_page, api, site, made):
    def running():
        return api.get(f"/embeds/{made['id']}").json()["running"]

    docs = Docs(new_page(), site, made, view="none")
    docs.page.frames[1].evaluate("postMessage({ forkyard: 1, type: 'run', id: 'no parent' }, '*')")
    ready = {"forkyard": 1, "type": "ready", "embed": made["id"], "view": "none"}
    assert docs.ask("hello", id="a") == ready | {"id": "a"}
    assert (docs.heard()[0], running()) == (ready, 0)
    assert docs.frame.locator("body").inner_text() == ""

    assert docs.run() == ({"stdout": "42\n"}, 0)
    assert "no parent" not in [each.get("id") for each in docs.heard()]
    assert docs.run(command="echo a; echo b >&2; exit 3") == ({"stdout": "a\n", "stderr": "b\n"}, 3)
    assert docs.run(code="$ echo a \\\n b\na b", language="console") == ({"stdout": "a b\n"}, 0)
    assert docs.run(code="console.log(1 + 1)", language="javascript") == ({"stdout": "2\n"}, 0)
    assert docs.run(code="x = 20; print('set')", language="python") == ({"stdout": "set\n"}, 0)
    failed, code = docs.run(code="x / 0", language="python")
    assert ("ZeroDivisionError" in failed["stderr"], "\x1b" in failed["stderr"], code) == (1, 0, 1)
    image = docs.answers(docs.send("run", code=PICTURE, language="python"))[0]["image"]
    assert base64.b64decode(image.removeprefix("data:image/png;base64,")).endswith(b"rest")

    endless = [
        docs.send(
            "run",
            code="print(1, flush=True)\nwhile True: __import__('time').sleep(1)",
            language="python",
        ),
        docs.send("run", command="echo 1; sleep 600"),
    ]
    for request in endless:
        docs.answers(request, until=["output"])
    assert docs.ask("stop")["type"] == "result"
    assert all(docs.answers(request)[-1]["code"] > 128 for request in endless)
    assert docs.run(code="x + 1", language="python") == ({"display": "21"}, 0)

    for kind, fields, code in [
        ("dance", {}, "unknown_type"),
        ("hello", {"forkyard": 2}, "unknown_version"),
        ("run", {"code": "1", "language": "cobol"}, "unknown_language"),
        ("write", {"path": "a.txt"}, "invalid_request"),
        ("write", {"path": "/etc/passwd", "content": ""}, "permission_denied"),
        ("read", {"path": "missing.txt"}, "file_not_found"),
        ("open", {"file": "main.py"}, "no_view"),
    ]:
        assert docs.ask(kind, **fields)["code"] == code

    # What was written outlives the fork, but not a reset.
    docs.send("write", path="main.py", content="print('é')")
    assert docs.run() == ({"stdout": "é\n"}, 0)
    change(api, made, enabled=False)
    assert docs.ask("run")["code"] == "embed_off"
    change(api, made, enabled=True)
    again, _ = docs.run()
    assert (again["stdout"], "had ended" in again["stderr"]) == ("é\n", True)
    assert (docs.ask("reset")["type"], running()) == ("result", 0)
    assert docs.ask("read", path="main.py")["content"] == "print(6 * 7)\n"

    docs.page.goto(site.page("Elsewhere"))
    eventually(lambda: running() == 0)
    change(api, made, enabled=False)
    assert Docs(docs.page, site, made, view="none").ask("hello")["code"] == "embed_off"
