"""A microVM's processes carry on in its forks, its checkpoints and its archive."""

import json
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import zstandard

from tests.support import host
from tests.support.rest import act, checkpoint, checkpoints, create, fork, read, restore, sh
from tests.support.runtimes import SIZE

# That id is a fork's first draw from its kernel's generator, so it shows the reseeding.
IDENTITY = "hostname; cat /proc/sys/kernel/random/boot_id"


@pytest.fixture
def machine(api, microvm):
    return create(api, runtime=microvm, **SIZE)


def remember(api, sandbox, text):
    """Only in memory."""
    sh(api, sandbox, f"echo {text} > /dev/shm/note")


def recalled(api, sandbox):
    return sh(api, sandbox, "cat /dev/shm/note 2>/dev/null; true")


def assert_has_the_time(api, sandbox):
    before = time.time()
    assert before - 2 < float(sh(api, sandbox, "date +%s.%N")) < time.time() + 2


def memory_file(server, sandbox):
    return host.disk_image(server, sandbox).with_suffix(".img.memory")


def test_forks_and_new_sandboxes_share_no_name_and_no_random_numbers(api, machine, microvm):
    remember(api, machine, "first")
    (child,) = fork(api, machine)
    remember(api, child, "second")
    grandchildren = fork(api, child, count=2)
    from_the_same_seed = create(api, runtime=microvm, **SIZE)

    family = [machine, child, *grandchildren, from_the_same_seed]
    assert [recalled(api, each) for each in family] == ["first", *["second"] * 3, ""]
    assert not from_the_same_seed["kept_processes"]
    facts = [sh(api, each, IDENTITY).splitlines() for each in family]
    assert [name for name, _ in facts] == [each["id"] for each in family]
    assert len({fact for each in facts for fact in each}) == 2 * len(family)
    assert sh(api, child, "getent hosts $(hostname)").split() == ["127.0.1.1", child["id"]]


def test_checkpoints_and_stops_keep_memory_and_a_restart_does_not(server, api, machine):
    remember(api, machine, "early")
    early = checkpoint(api, machine)
    remember(api, machine, "late")

    assert act(api, machine, "stop")["has_memory"]
    assert host.held(server, machine) == []
    time.sleep(3)  # For its clock to fall behind.
    assert recalled(api, machine) == "late"
    assert_has_the_time(api, machine)
    assert not memory_file(server, machine).exists()

    assert restore(api, machine, early)["kept_processes"]
    assert recalled(api, machine) == "early"
    assert (
        recalled(api, fork(api, machine, checkpoint=checkpoints(api, machine)[0]["id"])[0])
        == "late"
    )
    assert_has_the_time(api, machine)

    restarted = act(api, machine, "restart")
    assert (restarted["kept_processes"], restarted["problem"]) == (False, None)
    assert recalled(api, machine) == ""


def test_memory_that_no_longer_fits_is_left_and_the_disk_is_whole(server, api, machine):
    remember(api, machine, "lost")
    sh(api, machine, "echo unflushed > note")
    act(api, machine, "stop")
    with memory_file(server, machine).open("r+b") as file:
        file.seek(-2000, os.SEEK_END)
        tail = file.read()
        file.seek(-2000, os.SEEK_END)
        file.write(tail.replace(b'"machine protocol": "1"', b'"machine protocol": "0"'))

    started = act(api, machine, "start")

    assert (started["state"], started["kept_processes"]) == ("running", False)
    assert started["problem"]["code"] == "memory_not_restored"
    assert "machine protocol 0, and this host has 1" in started["problem"]["detail"]
    assert (recalled(api, machine), sh(api, machine, "cat note")) == ("", "unflushed")


def test_a_paused_guest_stays_so_when_a_worker_dies_while_saving_it(server, api, machine):
    remember(api, machine, "kept")
    act(api, machine, "pause")
    worker = psutil.Process(server.pid_of("worker"))
    slots = worker.children()
    saved_to = memory_file(server, machine).with_suffix(".next-memory")
    untouched = saved_to.stat().st_mtime_ns

    with ThreadPoolExecutor(1) as thread:
        taking = thread.submit(checkpoint, api, machine)
        while saved_to.stat().st_mtime_ns == untouched:
            assert not taking.done()
            time.sleep(0.001)
        for victim in (*slots, worker):
            victim.kill()
        taken = taking.result()

    assert read(api, machine)["state"] == "paused"
    assert recalled(api, machine) == "kept"
    assert recalled(api, fork(api, machine, checkpoint=taken["id"])[0]) == "kept"


def test_a_guest_that_has_hung_can_be_stopped_and_keeps_what_it_had_saved(server, api, machine):
    sh(api, machine, "echo saved > note; sync")
    # The relay is the younger of the two. Without it the guest hears nothing.
    psutil.Process(max(host.cgroup(server, machine).pids())).suspend()

    stopped = act(api, machine, "stop")

    assert (stopped["has_memory"], stopped["problem"]["code"]) == (False, "memory_not_saved")
    assert host.held(server, machine) == []
    assert sh(api, machine, "cat note") == "saved"


def test_archived_memory_resumes_and_is_sealed_for_its_owner(server, api, machine, microvm):
    secret = random.Random(2).randbytes(24).hex()
    remember(api, machine, secret)
    kept = checkpoint(api, machine)
    assert act(api, machine, "archive")["has_memory"]
    assert not list(host.pool_dir(server).glob(f"disks/{machine['id']}*"))

    with server.client(server.new_user()) as other_api:
        other = create(other_api, runtime=microvm, **SIZE)
        act(other_api, other, "archive")
        ours, theirs = (chunks_of_memory(server, each) for each in (machine, other))
        other_api.delete(f"/sandboxes/{other['id']}")
    # Both began as one seed, so most of their memory is the same.
    assert min(len(ours), len(theirs)) > 20
    assert not ours.keys() & theirs.keys()
    for path in ours.values():
        packed = path.read_bytes()
        assert zstandard.FRAME_HEADER not in packed[:64]
        assert secret.encode() not in packed

    server.forkyard("gc")
    assert recalled(api, fork(api, machine, checkpoint=kept["id"])[0]) == secret
    assert recalled(api, machine) == secret
    assert read(api, machine)["kept_processes"]


def chunks_of_memory(server, sandbox):
    query = "SELECT memory_manifest FROM sandboxes_sandbox WHERE id = ?"
    (digest,) = host.query(server, query, sandbox["id"])
    objects = {path.name[:64]: path for path in (server.data_dir / "archive").glob("*/*/*")}
    manifest = json.loads(zstandard.decompress(objects[digest].read_bytes()))
    return {digest: objects[digest] for _, digest in manifest["chunks"]}


def test_the_monitor_is_confined(server, machine):
    processes = [psutil.Process(pid) for pid in host.cgroup(server, machine).pids()]
    assert len({process.uids() for process in processes}) == len(processes) == 2
    for process in processes:
        proc = f"/proc/{process.pid}"
        assert min(*process.uids(), *process.gids()) > 2**30
        with open(f"{proc}/status") as status:
            lines = list(status)
        assert "CapEff:\t0000000000000000\n" in lines
        # Firecracker's filter is part of its build.
        assert "Seccomp:\t2\n" in lines or "/qemu/loader" not in process.cmdline()
        assert not {"etc", "usr", "proc", "var"} & set(os.listdir(f"{proc}/root"))
        for kind in ("mnt", "net", "pid", "ipc"):
            assert os.readlink(f"{proc}/ns/{kind}") != os.readlink(f"/proc/self/ns/{kind}")
        with open(f"{proc}/mounts") as table:
            writable = {row[1] for row in map(str.split, table) if row[3].startswith("rw")}
        assert writable <= {"/", "/disk", "/next-memory"}
