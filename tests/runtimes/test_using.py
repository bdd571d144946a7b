"""What every runtime must do for those who work in a sandbox."""

import hashlib
import json
import random
from concurrent.futures import ThreadPoolExecutor

from forkyard.config import MICROVMS
from tests.network.test_previews import declare, holder, share
from tests.support.rest import checkpoint, create, fork, restore, sh
from tests.support.runtimes import SIZE
from tests.support.server import eventually
from tests.templates.support import build

COUNTER = """
import http.server, itertools
visits = itertools.count(1)
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(b"HTTP/1.0 200 OK\\r\\n\\r\\n%d" % next(visits))
http.server.HTTPServer(("", 3000), Handler).serve_forever()
"""


def run_code(box, code):
    response = box.post("/code", code=code, timeout_s=300)
    assert response.status_code == 200, response.text
    return "".join(output.get("text", str(output)) for output in response.json()["outputs"])


def test_commands_terminals_and_files(new, box_of):
    box = box_of(new(env={"COLOUR": "teal"}))

    result = box.run("cat; echo $COLOUR $(sudo id -u) $(hostname) >&2; exit 3", stdin="in")
    assert (result["stdout"], result["stderr"]) == ("in", f"teal 0 {box.id}\n")
    assert result["exit_code"] == 3
    assert box.run("sleep 987 & sleep 987", timeout_s=1)["timed_out"]
    assert box.count("sleep 987") == 0
    assert "Read-only" in box.run("touch /.forkyard/x", user="root")["stderr"]

    terminal = box.terminal()
    viewer = box.view(terminal, cols=93, rows=31)
    viewer.type("stty size; seq -f %g. 20000 | cat\r").until("31 93").until("20000.")
    viewer.type("sh -c 'echo $((3 * 3))!; exec sleep 999'\r").until("9!")
    viewer.type("\x03").type("echo $((6 * 7))€\r").until("42€")
    box.view(terminal).until("42€")

    content = random.Random(1).randbytes(5_000_000)
    watch = box.socket("/watch")
    watch.send(json.dumps({"type": "watch", "path": "/home/user"}))
    assert json.loads(watch.recv(60))["type"] == "watching"
    assert box.put("big", content).status_code == 200
    assert json.loads(watch.recv(60))["type"] == "changed"
    assert box.sh("md5sum < big; stat -c %U big").split() == [
        *(hashlib.md5(content).hexdigest(), "-", "user")
    ]
    assert box.get("big").content == content


def test_a_server_a_shell_and_a_kernel_outlast_a_fork_and_a_microvms_are_in_it(
    api, new, runtime, box_of
):
    source = box_of(new())
    source.put("counter.py", COUNTER)
    declare(source, "site", "exec python counter.py", port=3000)
    source.sh("until curl -s localhost:3000; do sleep 0.2; done", timeout_s=300)
    terminal = source.terminal()
    viewer = source.view(terminal).type("word=carried; echo $((6 * 7))\r").until("42")
    run_code(source, "numbers = [1, 2]")

    with ThreadPoolExecutor(1) as thread:
        waiting = "touch began; until [ -e go ]; do sleep 0.2; done; echo finished"
        in_flight = thread.submit(source.sh, waiting, timeout_s=600)
        eventually(lambda: source.get("began").status_code == 200)
        forks = fork(api, source.record, count=2)
        source.put("go", "")
        assert in_flight.result() == "finished\n"

    is_live = runtime in MICROVMS
    assert [(each["kept_processes"], each["problem"]) for each in forks] == [(is_live, None)] * 2
    viewer.type("echo still-$word\r").until("still-carried")
    for number, box in enumerate([source, *map(box_of, forks * is_live)]):
        with holder(share(box)) as visitor:
            assert visitor.get("/").text == "2"
        box.view(terminal).type(f"echo {number}-$word\r").until(f"{number}-carried")
        assert run_code(box, f"numbers.append({number}); print(numbers)") == f"[1, 2, {number}]\n"


def test_checkpoints_can_be_read_and_restored(api, new):
    sandbox = new()
    sh(api, sandbox, "echo old > kept; echo old > gone")
    earlier = checkpoint(api, sandbox)
    sh(api, sandbox, "echo newer > kept; rm gone; touch added")

    changes = api.get(f"/sandboxes/{sandbox['id']}/changes", params={"since": earlier["id"]})
    assert {(each["path"], each["change"]) for each in changes.json()["items"]} == {
        ("/home/user/kept", "modified"),
        ("/home/user/gone", "deleted"),
        ("/home/user/added", "added"),
    }
    restore(api, sandbox, earlier)
    assert sh(api, sandbox, "cat kept gone; ls").split() == ["old", "old", "gone", "kept"]


def test_a_sandbox_can_be_published_and_its_template_used(api, new, runtime):
    source = new()
    sh(api, source, "echo shared > note; echo secret > .bash_history; sudo rm /usr/bin/jq")

    build(api, "mine", sandbox={"id": source["id"]})

    copy = create(api, template="mine", runtime=runtime, **SIZE)
    assert sh(api, copy, "cat note; ls .bash_history /usr/bin/jq; true") == "shared"
