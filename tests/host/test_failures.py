"""A host on which things go wrong: a runtime that fails, a small pool and a small quota."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import host
from tests.support.rest import act, create, execute, fork, problem, read, sh
from tests.support.server import eventually

# The real runc, given a bundle that is broken while a flag file exists.
RUNC_WRAPPER = """#!/bin/sh
if [ -e "$0.break" ] && [ "$3" = run ]; then sed -i "$(cat "$0.break")" "$8/config.json"; fi
exec runc "$@"
"""


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    path = tmp_path_factory.mktemp("runtime") / "runc-wrapper"
    path.write_text(RUNC_WRAPPER)
    path.chmod(0o755)
    return path


@pytest.fixture(scope="module")
def server(servers, runtime):
    return servers(
        oci_runtime=runtime,
        warm_sandboxes=0,
        pool_size_mb=1500,
        pool_reserve_mb=256,
        max_sandboxes_per_user=3,
    ).start()


@pytest.fixture
def breakage(runtime):
    flag = runtime.with_suffix(".break")
    yield flag
    flag.unlink(missing_ok=True)


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ("s|python/forkyard-agent|no-such-loader|", "no-such-loader"),
        ('s|"-m", "guest"|"-m", "no_such_agent"|', "No module named no_such_agent"),
    ],
)
def test_a_failed_provision_undoes_itself_and_says_why(server, api, breakage, edit, reason):
    breakage.write_text(edit)

    assert reason in problem(api.post("/sandboxes"), 500, "host_error")

    (failed,) = api.get("/sandboxes").json()["items"]
    assert failed["state"] == "failed"
    assert reason in failed["problem"]["detail"]
    assert host.held(server, failed) == []
    assert not host.disk_image(server, failed).exists()
    problem(api.post(f"/sandboxes/{failed['id']}/fork"), 409, "no_disk")
    breakage.unlink()
    assert act(api, failed, "start")["problem"] is None
    assert sh(api, failed, "echo ok") == "ok"


def test_a_failed_start_keeps_the_disk(api, sandbox, breakage):
    sh(api, sandbox, "echo work > file")
    breakage.write_text("s|python/forkyard-agent|no-such-loader|")

    problem(api.post(f"/sandboxes/{sandbox['id']}/restart"), 500, "host_error")
    problem(api.post(f"/sandboxes/{sandbox['id']}/fork"), 500, "host_error")

    breakage.unlink()
    for failed in api.get("/sandboxes").json()["items"]:
        assert sh(api, failed, "cat file") == "work"


def test_a_sandbox_cannot_hang_the_worker_that_starts_it(server, api, sandbox):
    sh(api, sandbox, "rm /etc/group; mkfifo /etc/group", user="root")

    refusal = api.post(f"/sandboxes/{sandbox['id']}/restart")

    assert "/etc/group" in problem(refusal, 500, "host_error")
    assert host.held(server, sandbox) == []


def test_a_missing_disk_is_never_replaced_by_a_blank_one(server, api, sandbox):
    act(api, sandbox, "stop")
    host.disk_image(server, sandbox).unlink()

    problem(api.post(f"/sandboxes/{sandbox['id']}/start"), 409, "no_disk")
    problem(api.post(f"/sandboxes/{sandbox['id']}/fork"), 409, "no_disk")

    for failed in api.get("/sandboxes").json()["items"]:
        problem(api.post(f"/sandboxes/{failed['id']}/start"), 409, "no_disk")


def test_a_sandbox_that_dies_is_noticed_and_keeps_its_disk(server, api, sandbox):
    sh(api, sandbox, "echo work > file")
    (agent,) = host.cgroup(server, sandbox).pids()

    os.kill(agent, signal.SIGKILL)

    eventually(lambda: read(api, sandbox)["state"] == "stopped")
    assert read(api, sandbox)["problem"]["code"] == "exited"
    assert host.held(server, sandbox) == []
    assert sh(api, sandbox, "cat file") == "work"


def test_a_forced_restart_of_a_hung_agent_keeps_the_disk(server, api, sandbox):
    sh(api, sandbox, "echo work > file")
    (agent,) = host.cgroup(server, sandbox).pids()
    os.kill(agent, signal.SIGSTOP)

    assert act(api, sandbox, "restart")["state"] == "running"
    assert sh(api, sandbox, "cat file") == "work"


def test_the_quota_holds_in_a_race_and_for_forks(api, sandbox):
    refusal = api.post(f"/sandboxes/{sandbox['id']}/fork", json={"count": 3})
    assert "1 of at most 3" in problem(refusal, 409, "quota_exceeded")

    with ThreadPoolExecutor(6) as threads:
        statuses = sorted(threads.map(lambda _: api.post("/sandboxes").status_code, range(6)))

    assert statuses == [201, 201, 409, 409, 409, 409]


def test_filling_the_pool_pauses_the_writer_and_corrupts_nothing(server, api):
    ballast, writer, bystander = create(api), create(api), create(api)
    sh(api, ballast, "head -c 500M /dev/zero > big; sync -f .")
    sh(api, bystander, "sync -f .")
    # Each block holds its own number, so a lost or misplaced one shows.
    blocks = "(n.to_bytes(8) * 131072 for n in range(1, 551))"
    write = f"f = open('big', 'wb'); f.writelines({blocks}); f.close(); open('done', 'w')"
    sh(api, writer, f'python -c "{write}" >/dev/null 2>&1 &')

    eventually(lambda: read(api, writer)["state"] == "paused")
    assert read(api, writer)["problem"]["code"] == "pool_full"
    eventually(lambda: not server.is_healthy())
    with server.client(server.new_user()) as stranger:
        problem(stranger.post("/sandboxes"), 507, "pool_full")
    problem(api.post(f"/sandboxes/{writer['id']}/start"), 507, "pool_full")
    assert sh(api, bystander, "echo still here") == "still here"

    assert api.delete(f"/sandboxes/{ballast['id']}").status_code == 204

    eventually(lambda: read(api, writer)["state"] == "running")
    eventually(lambda: execute(api, writer, "test -e done")["exit_code"] == 0)
    # A fork reads from the pool, not from the writer's cache.
    eventually(server.is_healthy)
    check = f"f = open('big', 'rb'); print(all(f.read(len(b)) == b for b in {blocks}))"
    assert sh(api, fork(api, writer)[0], f'python -c "{check}"') == "True"
