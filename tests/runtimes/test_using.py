"""What every runtime must do for those who work in a sandbox."""

import hashlib
import json
import random

from tests.network.test_previews import declare, holder, share
from tests.support.rest import checkpoint, create, restore, sh
from tests.support.runtimes import SIZE
from tests.support.server import eventually
from tests.templates.support import build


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
    viewer.type("stty size; seq -f %g. 20000 | cat; sleep 999\r").until("31 93").until("20000.")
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


def test_kernels_and_previews(new, box_of):
    box = box_of(new())

    run_code(box, "answer = 6 * 7")
    assert run_code(box, "print(answer)") == "42\n"

    box.put("site/index.html", "served")
    declare(box, "site", "exec python -m http.server 3000", cwd="site", port=3000)
    with holder(share(box)) as visitor:
        assert eventually(lambda: visitor.get("/").text == "served", 120)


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
