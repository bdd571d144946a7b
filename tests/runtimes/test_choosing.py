"""Which runtime a sandbox gets, and that no disk goes to a weaker one."""

import asyncio
import os
import subprocess

from forkyard.client import Forkyard
from tests.classrooms.support import Class, ok, output_check
from tests.e2b.support import call
from tests.embeds.support import Reader, embed
from tests.mcp.support import connect
from tests.support import host
from tests.support.rest import act, checkpoint, create, fork, problem, read, sh
from tests.support.runtimes import SIZE, require
from tests.support.server import FORKYARD

SLEEP = "sleep 999 >/dev/null 2>&1 &"
SLEEPERS = "pgrep -cx sleep; true"
HOSTS_KERNEL = os.uname().release


def test_a_fork_can_only_gain_isolation_and_says_what_it_kept(server, account, api):
    require(server, "qemu")
    container = create(api, **SIZE)
    sh(api, container, f"echo mine > note; {SLEEP}")
    (machine,) = fork(api, container, runtime="qemu")
    assert (machine["runtime"], machine["kept_processes"]) == ("qemu", False)
    assert sh(api, machine, f"cat note; {SLEEPERS}; {SLEEP}").split() == ["mine", "0"]
    url = f"/sandboxes/{machine['id']}"
    for weaker in ("container", "gvisor"):
        problem(api.post(f"{url}/fork", json={"runtime": weaker}), 422, "runtime_too_weak")
    problem(api.post(f"{url}/fork", json={"runtime": ""}), 422, "runtime_unavailable")

    def command(*words):
        env = os.environ | {"FORKYARD_URL": server.url, "FORKYARD_API_KEY": account.key}
        return subprocess.run([*FORKYARD, *words], env=env, capture_output=True, text=True)

    cold = command("fork", machine["id"], "--no-memory")
    assert "started from its disk" in cold.stderr
    assert sh(api, {"id": cold.stdout.strip()}, SLEEPERS) == "0"

    async def as_an_agent():
        async with connect(server, account.key, machine["id"]) as agent:
            return await agent.records("fork")

    (live,) = asyncio.run(as_an_agent())
    assert (live["runtime"], live["kept_processes"]) == ("qemu", True)
    assert sh(api, live, SLEEPERS) == "1"

    with Forkyard(server.url, account.key) as client:
        box = client.get(machine["id"])
        assert not box.checkpoint(memory=False).has_memory
        (tried,) = box.attempts(f"{SLEEPERS}; echo more >> note", count=1)
        assert tried.result.stdout == "1\n"
        assert [change.path for change in tried.changes] == ["/home/user/note"]
        assert box.stop().has_memory
    readers = "SELECT runtime FROM sandboxes_sandbox WHERE purpose = 'reader' AND parent_id = ?"
    assert host.query(server, readers, machine["id"]) == ["qemu"]


def test_another_users_copy_has_the_runtime_and_none_of_the_memory(server, api):
    machine, friend = create(api, runtime=require(server, "qemu"), **SIZE), server.new_user()
    sh(api, machine, f"echo shared > note; {SLEEP}")
    url = f"/sandboxes/{machine['id']}"
    ok(api.put(f"{url}/shares/{friend.name}", json={"role": "fork"}))

    with server.client(friend) as theirs:
        problem(theirs.post(f"{url}/fork", json={"runtime": "container"}), 422, "runtime_too_weak")
        (copy,) = fork(theirs, machine)
        assert (copy["runtime"], copy["kept_processes"]) == ("qemu", False)
        assert sh(theirs, copy, f"cat note; {SLEEPERS}").split() == ["shared", "0"]
        ok(theirs.delete(f"/sandboxes/{copy['id']}"))


def test_an_admins_requirement_moves_a_class_and_its_teacher_cannot_weaken_it(server, api):
    """To gVisor, because an emulated microVM would boot four times."""
    require(server, "gvisor")
    room = Class(server, api, disk_mb=512, **SIZE)
    kernel = output_check("Own kernel", "", "yes")
    kernel["command"] = f"[ $(uname -r) != {HOSTS_KERNEL} ] && cat answer"
    assignment = room.assign({"answer": "no\n"}, checks=[kernel], shows_scores_at_once=True)
    room.publish(assignment)
    ann = room.enrol("Ann").start(assignment, {"answer": "yes\n"})
    before = checkpoint(ann.api, ann.sandbox)
    assert ann.sh("uname -r") == HOSTS_KERNEL

    with server.client(server.new_user(admin=True)) as admin:
        ok(admin.patch(f"/all-classrooms/{room.record['id']}", json={"least_runtime": "gvisor"}))

    # At once, so that this use may find the stop still under way.
    assert ann.sh("uname -r") != HOSTS_KERNEL
    assert (read(ann.api, ann.sandbox)["runtime"], ann.sh("cat answer")) == ("gvisor", "yes")
    changes = f"/sandboxes/{ann.sandbox['id']}/changes?since={before['id']}&path=answer"
    assert ok(ann.api.get(changes))["items"] == []
    problem(api.patch(room.url, json={"runtime": "container"}), 422, "runtime_too_weak")
    next_term = ok(api.post(f"{room.url}/copy", json={"name": "Next"}))["settings"]
    assert (next_term["runtime"], next_term["least_runtime"]) == ("gvisor", "gvisor")

    submission = ann.submit()
    ann.graded()
    results = host.query(
        server,
        "SELECT CAST(results AS text) FROM classrooms_submission WHERE id = ?",
        submission["id"],
    )
    assert '"passed"' in results[0]
    opened = ok(api.post(f"/submissions/{submission['id']}/fork"))
    assert opened["runtime"] == "gvisor"
    ok(api.delete(room.url))


def test_the_operators_settings_hold_and_nothing_falls_back(server, servers):
    for name in ("qemu", "gvisor"):
        require(server, name)
    server = servers(
        default_runtime="qemu",
        embed_runtime="gvisor",
        classroom_runtime="gvisor",
        firecracker="/nowhere/firecracker",
        warm_sandboxes=0,
        max_cpus=SIZE["cpus"],
        max_memory_mb=SIZE["memory_mb"],
    ).start()
    account = server.new_user()
    api, admin = server.client(account), server.client(server.new_user(admin=True))

    def runtimes(client):
        return {each["name"]: each for each in client.get("/runtimes").json()["items"]}

    assert [name for name, each in runtimes(api).items() if each["is_default"]] == ["qemu"]
    assert "/nowhere" in runtimes(admin)["firecracker"]["problem"]
    assert "/nowhere" not in runtimes(api)["firecracker"]["problem"]
    for route in ("/sandboxes", "/classrooms"):
        asked = {"name": "A", "runtime": "firecracker"}
        detail = problem(api.post(route, json=asked), 422, "runtime_unavailable")
        assert "firecracker runtime is not available" in detail
        assert "/nowhere" not in detail
    weak = {"name": "A", "runtime": "container"}
    problem(api.post("/classrooms", json=weak), 422, "runtime_too_weak")
    is_emulated = runtimes(api)["qemu"]["is_emulated"]
    room = Class(server, api)
    # As if its teacher had chosen it before the operator asked for gVisor.
    host.query(server, "UPDATE classrooms_classroom SET chosen_runtime = 'qemu'")
    assert ok(api.get(room.url))["settings"]["runtime"] == ("gvisor" if is_emulated else "qemu")

    def e2b(path, **body):
        return ok(call(server, "POST", f"/e2b/api{path}", {"X-API-Key": account.key}, json=body))

    machine = {"id": e2b("/sandboxes", templateID="base")["sandboxID"]}
    url = f"/sandboxes/{machine['id']}"
    sh(api, machine, SLEEP)
    act(api, machine, "stop")
    e2b(f"{url}/connect")
    assert sh(api, machine, SLEEPERS) == "1"
    act(api, machine, "stop")
    e2b(f"{url}/connect", memory=False)
    assert sh(api, machine, f"{SLEEPERS}; {SLEEP}") == "0"
    e2b(f"{url}/pause", memory=False)
    assert not read(api, machine)["has_memory"]

    made = embed(api, create(api, runtime="container"))
    assert Reader(server, made).record().json()["runtime"] == "gvisor"
    copy = ok(api.post(f"/embeds/{made['id']}/copies"))
    assert copy["runtime"] == ("gvisor" if is_emulated else "qemu")
