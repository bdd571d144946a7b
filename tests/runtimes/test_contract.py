"""What every runtime must do with a sandbox's life, disk and limits, seen through the API."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support import host
from tests.support.rest import act, execute, fork, read, sh
from tests.support.server import eventually

SCATTER = """
    set -e
    echo home > ~/note; echo tmp > /tmp/note; ln -s ~/note ~/link; ln ~/note ~/hard
    sudo sh -c 'echo opt > /opt/note; echo run > /run/note; echo 10.1.1.1 mine >> /etc/hosts'
    sudo install -o 1234 -g 4321 -m 4750 /bin/true /usr/local/bin/odd
    sudo rm /usr/bin/jq; sudo mv /usr/share/nano /usr/share/moved
"""
MARK = "import os; os.setxattr('/tmp/note', 'user.mark', b'x')"
READ_MARK = "import os; print(os.getxattr('/tmp/note', 'user.mark').decode())"
GATHER = """
    cat ~/link /tmp/note /opt/note /run/note; grep mine /etc/hosts; stat -c '%h %U' ~/hard
    stat -c '%u %g %a' /usr/local/bin/odd
    ls -d /usr/bin/jq /usr/share/nano /usr/share/moved/c.nanorc; true
"""
SCATTERED = [
    *("home", "tmp", "opt", "run", "10.1.1.1 mine", "2 user", "1234 4321 4750"),
    "/usr/share/moved/c.nanorc",
]


def scatter(api, sandbox):
    """Returns a check that a sandbox has it all."""
    sh(api, sandbox, SCATTER)
    marking = execute(api, sandbox, "python", stdin=MARK)
    # Some releases of gVisor cannot set extended attributes, and say so.
    is_marked = not (sandbox["runtime"] == "gvisor" and "not supported" in marking["stderr"])

    def check(copy):
        assert sh(api, copy, GATHER).splitlines() == SCATTERED
        if is_marked:
            assert sh(api, copy, "python", stdin=READ_MARK) == "x"

    return check


def test_all_that_was_written_survives_a_stop_and_is_in_forks(api, new):
    source = new()
    check = scatter(api, source)
    (of_running,) = fork(api, source)
    act(api, source, "stop")
    (of_stopped,) = fork(api, source)

    assert read(api, source)["state"] == "stopped"
    for sandbox in (of_running, of_stopped, source):
        check(sandbox)


def test_forks_go_their_own_ways(api, new):
    source = new()
    sh(api, source, "echo before > file")
    family = [source, *fork(api, source, count=3)]
    for sandbox in family:
        sh(api, sandbox, "hostname >> file")

    for sandbox in family:
        assert sh(api, sandbox, "cat file").split() == ["before", sandbox["id"]]


def test_a_fork_is_one_instant_of_a_source_that_carries_on(api, new):
    source = new()
    writer = "i=0; while :; do i=$((i+1)); echo $i >> a; echo $i >> b; done"
    pid = sh(api, source, f"bash -c '{writer}' >/dev/null 2>&1 & echo $!")
    sh(api, source, "until [ -s b ]; do sleep 0.01; done")

    (child,) = fork(api, source)

    # In a microVM the writer has come along.
    sh(api, child, "pkill -f '^bash -c i=0' && sleep 1; true")
    a, b = (int(sh(api, child, f"wc -l < {name}")) for name in "ab")
    assert a - b in (0, 1)
    sh(api, child, f"seq {a} | cmp - a")
    assert eventually(lambda: int(sh(api, source, "wc -l < a")) > a)
    sh(api, source, f"kill {pid}")


def test_a_fork_shares_its_sources_blocks_and_outlives_it(server, api, new):
    source = new()
    # Under emulation, random bytes and their checksum would take most of a minute.
    sh(api, source, "head -c 40M /dev/zero > big; echo end >> big; sync -f .")
    used = shutil.disk_usage(host.pool_dir(server)).used

    (child,) = fork(api, source, memory=False)

    assert shutil.disk_usage(host.pool_dir(server)).used - used < 20e6
    assert not list(server.config.run_dir.glob(f"*/{source['id']}/held"))
    assert sh(api, source, "rm big; echo answers") == "answers"
    assert api.delete(f"/sandboxes/{source['id']}").status_code == 204
    act(api, child, "stop")
    assert sh(api, child, "tail -c +$((40 * 1024 * 1024 + 1)) big") == "end"
    assert read(api, child)["parent_id"] is None


def test_pausing_keeps_processes_and_use_resumes_them(server, api, new):
    sandbox = new()
    pid = sh(api, sandbox, "sleep 999 >/dev/null 2>&1 & echo $!")

    assert act(api, sandbox, "pause")["state"] == "paused"
    assert host.cgroup(server, sandbox).is_frozen()
    assert fork(api, sandbox)[0]["state"] == "running"
    assert read(api, sandbox)["state"] == "paused"
    assert sh(api, sandbox, f"cat /proc/{pid}/comm") == "sleep"
    before = time.time()
    assert before - 2 < float(sh(api, sandbox, "date +%s.%N")) < time.time() + 2


def test_restarting_warns_processes_and_then_ends_them(api, new):
    sandbox = new()
    polite = "trap 'echo bye > farewell; exit' TERM HUP; touch one; sleep 999 & wait"
    deaf = "trap '' TERM HUP; touch two; exec sleep 998"
    for script in (polite, deaf):
        sh(api, sandbox, f'bash -c "{script}" >/dev/null 2>&1 &')
    sh(api, sandbox, "until [ -e one -a -e two ]; do sleep 0.01; done")

    act(api, sandbox, "restart")

    assert sh(api, sandbox, "cat farewell; pgrep -c sleep; true").split() == ["bye", "0"]


@pytest.mark.parametrize("action", ["stop", "delete"])
@pytest.mark.parametrize("paused", [False, True])
def test_nothing_is_left_on_the_host(server, api, new, action, paused):
    sandbox = new()
    assert host.held(server, sandbox)
    if paused:
        act(api, sandbox, "pause")

    if action == "stop":
        act(api, sandbox, "stop")
    else:
        api.delete(f"/sandboxes/{sandbox['id']}")

    assert host.held(server, sandbox) == []
    left = {path.suffix for path in host.pool_dir(server).glob(f"disks/{sandbox['id']}*")}
    assert left - {".memory"} == {".img"} if action == "stop" else not left


def test_memory_disk_and_cpu_are_limited(server, api, new):
    sandbox = new(memory_mb=96, disk_mb=192, cpus=0.5)
    spin = "import time; start = time.time()\nwhile time.time() < start + 3: pass"

    assert execute(api, sandbox, "python -c 'bytearray(b\"x\") * 200_000_000'")["out_of_memory"]
    assert sh(api, sandbox, "head -c 130M /dev/zero > big; stat -c %s big") == str(130 * 2**20)
    # By the host's count, because a guest's clocks go on while it is made to wait.
    cgroup = host.cgroup(server, sandbox)
    began, used = time.monotonic(), cgroup.cpu_s()
    sh(api, sandbox, "python", stdin=spin)
    assert 0 < cgroup.cpu_s() - used < 0.5 * (time.monotonic() - began) + 0.1

    filling = execute(api, sandbox, "echo safe > note; cat /dev/zero >> big")
    assert "No space left on device" in filling["stderr"]
    assert int(sh(api, sandbox, "stat -c %s big")) < 192 * 2**20
    act(api, sandbox, "restart")
    assert sh(api, sandbox, "rm big && echo again >> note && cat note").split() == ["safe", "again"]


def test_processes_are_limited_even_for_root(server, api, new):
    flood = (
        "import os, resource, threading\n"
        "_, most = resource.getrlimit(resource.RLIMIT_NPROC)\n"
        "resource.setrlimit(resource.RLIMIT_NPROC, (most, most))\n"
        "threading.stack_size(65536)\n"
        "never = threading.Event()\n"
        "try:\n"
        "    for count in range(5000): threading.Thread(target=never.wait).start()\n"
        "except RuntimeError: pass\n"
        "print(count, flush=True); os._exit(0)"
    )
    assert 1000 < int(sh(api, new(), "python", stdin=flood, user="root")) < 2048


def test_an_archived_sandbox_wakes_whole(server, api, new):
    sandbox = new()
    check = scatter(api, sandbox)

    assert act(api, sandbox, "archive")["state"] == "archived"

    assert not host.disk_image(server, sandbox).exists()
    check(sandbox)


def test_a_sandbox_that_is_killed_is_cleared_up_and_keeps_what_was_saved(server, api, new):
    sandbox = new()
    saved = api.put(f"/sandboxes/{sandbox['id']}/files?path=note", content="acknowledged")
    assert saved.status_code == 200

    host.cgroup(server, sandbox).kill(60)

    assert eventually(lambda: read(api, sandbox)["problem"])["code"] == "exited"
    assert host.held(server, sandbox) == []
    assert sh(api, sandbox, "cat note") == "acknowledged"


def test_a_worker_that_dies_during_a_fork_leaves_nothing_frozen(server, api, new):
    source = new()
    pid = sh(api, source, "echo before > note; sleep 999 >/dev/null 2>&1 & echo $!")
    worker = psutil.Process(server.pid_of("worker"))
    slots, run_dir = worker.children(), server.config.run_dir
    markers = [f"*/{source['id']}/{name}" for name in ("disk.frozen", "held")]

    with ThreadPoolExecutor(1) as thread:
        # A container is still for so short a time that it may take several forks to catch.
        for _ in range(20):
            forking = thread.submit(fork, api, source)
            while not (is_still := any(any(run_dir.glob(each)) for each in markers)):
                if forking.done():
                    break
            if is_still:
                break
        assert is_still
        for victim in (*slots, worker):
            victim.kill()
        (child,) = forking.result()

    assert sh(api, source, f"echo after >> note; sync note; cat /proc/{pid}/comm") == "sleep"
    assert sh(api, child, "cat note") == "before"
