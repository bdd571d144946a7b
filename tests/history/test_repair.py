"""A sandbox with a fork bomb or a full disk can be entered and repaired."""

import shutil

import pytest

from tests.datapath.support import Box
from tests.support.host import cgroup
from tests.support.server import Server, eventually

MAX_PROCESSES = 128
# Unlike `:(){ :|:& };:`, this one does not die out when its forks fail.
BOMB = "bomb() { while :; do bomb & done; }; while :; do (bomb); done"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server") / "data"
    started = Server(folder, max_processes=MAX_PROCESSES, warm_sandboxes=0).start()
    yield started
    started.stop()
    shutil.rmtree(folder)


@pytest.mark.parametrize("way_in", ["command", "terminal"])
@pytest.mark.parametrize(("user", "sudo"), [("user", ""), ("root", ""), ("user", "sudo")])
def test_a_fork_bomb_can_be_ended_from_a_new_session(server, owner, shared_box, user, sudo, way_in):
    with Box.created(server, owner, cpus=0.5) as box:
        processes = cgroup(server, box.record).pids
        box.sh(f"cp /bin/bash bomb; {sudo} ./bomb -c '{BOMB}' &>/dev/null &", user=user)
        eventually(lambda: len(processes()) >= MAX_PROCESSES * 3 // 4)

        assert shared_box.sh("echo neighbour | cat") == "neighbour\n"
        assert box.get(".", "/dir").status_code == 200
        pkill = "pkill" if (user, sudo) == ("user", "") else "sudo pkill"
        # sudo stops when its child does, and so leaves a zombie.
        kill = f"{pkill} -KILL --runstates D,R,S,T -x bomb"
        cure = f"{pkill} -STOP -x bomb; while {kill}; do :; done; echo cured$((1+1))"
        if way_in == "command":
            assert box.run(cure, timeout_s=30)["stdout"] == "cured2\n"
        else:
            box.view(box.terminal()).type(f"{cure}\n").until("cured2")
        eventually(lambda: len(processes()) <= 3)


def test_a_full_disk_can_be_emptied_in_every_way(server, owner, shared_box):
    with Box.created(server, owner, disk_mb=64, cpus=0.5) as box:
        box.sh("mkdir tree; for f in a b c tree/d; do yes | head -c 1M > $f; done")

        def fill():
            box.run("yes >> filler; sync filler; yes >> filler; while mktemp -d; do :; done")
            assert box.put("more", b"x" * 100_000).status_code == 507

        fill()
        assert shared_box.sh("echo neighbour > f; cat f") == "neighbour\n"
        assert "filler" in [entry["name"] for entry in box.get(".", "/dir").json()["items"]]
        assert box.sh("sudo du -s . >/dev/null && rm a && cat <<< removed") == "removed\n"
        fill()
        box.view(box.terminal()).type("rm b && echo removed$((1+1))\n").until("removed2")
        fill()
        assert box.delete("c").status_code == 204
        fill()
        assert box.delete("tree", recursive=True).status_code == 204
        assert box.put("more", b"x" * 100_000).status_code == 200
