"""`forkyard up`: its processes, restarts and shutdown."""

import os
import re
import signal
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.host.test_capacity import WARM
from tests.support import host
from tests.support.offline import only_loopback
from tests.support.rest import create, fork, read, sh
from tests.support.server import PLAIN_HTTP, Server, eventually

UNPRIVILEGED = ["web", "gateway", "redis", "beat", "ssh"]
AS_ROOT = ["worker", "bulk-worker", "monitor"]
BACKGROUND_JOB = "sleep 999 >/dev/null 2>&1 & echo $!"


@pytest.fixture(scope="module")
def own(servers):
    started = servers().start()
    eventually((started.config.run_dir / "pids/beat").exists)
    return started


def test_the_printed_link_signs_the_admin_in(own):
    (link,) = re.findall(r"http://\S+", own.log())

    with httpx.Client(follow_redirects=True, **PLAIN_HTTP) as browser:
        assert browser.get(link).url == f"{own.url}/"
        assert browser.get(f"{own.url}/api/v1/me").json()["admin"] is True


def test_only_the_hosts_own_processes_are_root(own):
    for name in UNPRIVILEGED:
        process = psutil.Process(own.pid_of(name))
        eventually(lambda process=process: process.username() == "forkyard")
        assert 0 not in (*process.uids(), *process.gids())
    for name in AS_ROOT:
        assert psutil.Process(own.pid_of(name)).username() == "root"

    seen_by_web = f"/proc/{own.pid_of('web')}/root{own.data_dir}"
    assert os.listdir(seen_by_web) == ["app"]
    with own.client(own.new_user()) as api:
        ssh_port = api.get("/ssh").json()["port"]
    listeners = []
    for process in psutil.Process(own.process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # The warm pool's helpers come and go.
            connections = process.net_connections("inet")
            listeners += [each.laddr for each in connections if each.status == psutil.CONN_LISTEN]
    assert sorted(listeners) == sorted(("127.0.0.1", port) for port in (own.port, ssh_port))


def test_a_process_that_dies_is_restarted_and_sandboxes_carry_on(own):
    with own.client(own.new_user()) as api:
        sandbox = create(api)
        job = sh(api, sandbox, BACKGROUND_JOB)

        for name in UNPRIVILEGED + AS_ROOT:
            pid = own.pid_of(name)
            os.kill(pid, signal.SIGKILL)
            eventually(lambda name=name, pid=pid: own.pid_of(name) != pid)
            eventually(own.is_healthy, timeout_s=60)
            assert sh(api, sandbox, f"cat /proc/{job}/comm") == "sleep"
            assert fork(api, sandbox)[0]["state"] == "running"


def test_two_servers_keep_apart(own, server):
    account = own.new_user()
    with own.client(account) as api, server.client(account) as elsewhere:
        assert sh(api, create(api), "echo ok") == "ok"
        assert elsewhere.get("/sandboxes").status_code == 401


def test_a_taken_data_folder_or_port_is_refused_with_the_reason(own, servers):
    same_folder = Server(own.data_dir).run("up", "--port", "1025")
    (other := servers()).copy_empty_database()
    same_port = other.run("up", "--port", str(own.port))

    assert (same_folder.returncode, same_port.returncode) == (1, 1)
    assert "already running" in same_folder.stderr
    assert f"port {own.port}: Address already in use" in same_port.stderr
    assert own.is_healthy()


def test_a_new_supervisor_adopts_the_sandboxes_of_one_that_was_killed(own):
    with own.client(own.new_user()) as api:
        sandbox = create(api)
        job = sh(api, sandbox, BACKGROUND_JOB)
        # While a warm sandbox starts, its agent is among these, and it outlives them.
        eventually(lambda: len(host.query(own, WARM)) == own.config.warm_sandboxes)
        children = psutil.Process(own.process.pid).children(recursive=True)
        guard = psutil.Process(own.pid_of("monitor"))

        own.stop(signal.SIGKILL)
        eventually(lambda: list(filter(host.is_alive, children)) == [guard])
        own.start()
        eventually(lambda: not host.is_alive(guard))

        assert sh(api, sandbox, f"cat /proc/{job}/comm") == "sleep"


def test_a_reload_replaces_every_process_but_the_sandboxes(own):
    with own.client(own.new_user()) as api:
        sandbox = create(api)
        job = sh(api, sandbox, BACKGROUND_JOB)
        children = psutil.Process(own.process.pid).children()

        own.process.send_signal(signal.SIGUSR2)
        eventually(lambda: own.log().count("Forkyard is ready") == 2, timeout_s=120)

        assert not any(map(host.is_alive, children))
        assert sh(api, sandbox, f"cat /proc/{job}/comm") == "sleep"


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM], ids=lambda s: s.name)
def test_stopping_leaves_nothing_behind_and_loses_nothing(own, stop_signal):
    with own.client(own.new_user()) as api:
        sandbox = create(api)
        sh(api, sandbox, f"echo work > file; {BACKGROUND_JOB}")
        processes = psutil.Process(own.process.pid).children(recursive=True)
        processes += map(psutil.Process, host.cgroup(own, sandbox).pids())

        assert own.stop(stop_signal) == 0

        assert not any(map(host.is_alive, processes))
        assert host.held(own) == []
        assert not own.config.run_dir.exists()
        own.start()
        assert (read(api, sandbox)["state"], read(api, sandbox)["problem"]) == ("stopped", None)
        assert sh(api, sandbox, "cat file") == "work"


def test_a_new_data_folder_needs_no_network_and_can_be_moved_under_its_server(own, servers):
    with only_loopback():
        server, moved = servers().start(), servers()
        assert "Building" not in server.log()
        account = server.new_user()
        with server.client(account) as api:
            sandbox = create(api)
            sh(api, sandbox, "echo work > file")

    server.data_dir.rename(moved.data_dir)
    assert server.stop() == 0

    with moved.start().client(account) as api:
        assert sh(api, sandbox, "cat file") == "work"
