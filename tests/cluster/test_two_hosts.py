"""One cluster lives through all of these, in order. The last ones leave it with one host."""

import subprocess
import sys
import time

import psutil
import pytest

from forkyard.config import MIB
from tests.cluster import machines
from tests.cluster.machines import PATIENCE_S, PLACES, TIMEOUT_S
from tests.support import host
from tests.support import server as support
from tests.support.rest import (
    act,
    checkpoint,
    checkpoints,
    create,
    fork,
    history,
    problem,
    read,
    restore,
    sh,
)
from tests.templates.support import build

pytestmark = pytest.mark.timeout(900)

SLEEPER = "setsid sleep 9999 >/dev/null 2>&1 &"
SLEEPERS = "cat /proc/[0-9]*/comm | grep -cx sleep || true"
DIAL = """
import socket, sys
from sandboxes import gateways
with socket.create_connection((sys.argv[1], 7443)) as plain:
    context = gateways.tls(is_server=False)
    context.verify_mode = 0  # Only the gateway judges.
    with context.wrap_socket(plain) as link:
        assert link.recv(1), "The gateway hung up"
"""


def eventually(condition):
    return support.eventually(condition, PATIENCE_S)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with machines.running(tmp_path_factory.mktemp("cluster")) as running:
        yield running
        for machine in running.machines:
            assert "deadlock" not in machine.log(), machine.log()


@pytest.fixture(scope="module")
def account(cluster):
    return support.Account("ada", cluster.web.forkyard("token", "ada", "--create"))


@pytest.fixture
def api(cluster, account):
    with cluster.web.client(account) as client:
        client.timeout = PATIENCE_S
        yield client
        for leftover in client.get("/sandboxes").json()["items"]:
            assert client.delete(f"/sandboxes/{leftover['id']}").status_code == 204


@pytest.fixture
def other_api(cluster, account):
    """The same user at the other web process."""
    with cluster.webs[1].client(account) as client:
        client.timeout = PATIENCE_S
        yield client


@pytest.fixture
def create_on(cluster, api):
    def make(wanted, command=None, **options):
        cluster.give_more_memory_to(wanted)
        sandbox = create(api, **options)
        assert cluster.host_of(sandbox) is wanted
        if command:
            sh(api, sandbox, command)
        return sandbox

    return make


def backed_up(cluster, api, sandbox, command):
    """Run the command, and wait for a backup that has what it wrote."""
    sh(api, sandbox, command)
    (now,) = cluster.query("SELECT now()")

    def has_it():
        # A disk that has not changed since a backup gets no other.
        sh(api, sandbox, "touch changed")
        return (taken_at := cluster.field(sandbox, "backed_up_at")) and taken_at > now

    eventually(has_it)


def is_frozen(machine, sandbox):
    return host.cgroup(machine, sandbox).is_frozen()


def test_forks_stay_beside_their_source_until_its_host_is_full(cluster, api, other_api, create_on):
    ash, birch = cluster.hosts
    source = create_on(ash, "echo inherited >note")
    cluster.give_more_memory_to(birch)

    forks = fork(other_api, source, count=PLACES)

    assert [cluster.host_of(each) for each in forks] == [ash] * (PLACES - 1) + [birch]
    assert [sh(api, each, "cat note") for each in forks] == ["inherited"] * PLACES
    assert "moved" in history(api, forks[-1])
    assert not host.disk_image(ash, forks[-1]).exists()
    # A place counts for more than memory does.
    cluster.give_more_memory_to(ash)
    assert cluster.host_of(create(api)) is birch


def test_a_template_and_a_private_network_span_the_hosts(cluster, api, other_api, create_on):
    ash, birch = cluster.hosts
    joined = {"egress": "none", "private": "shop"}
    source = create_on(ash, "echo published >index.html", network=joined)
    build(api, "site", sandbox={"id": source["id"]})
    web = {"name": "web", "command": "python -m http.server -b 127.0.0.1"}

    site = create_on(birch, template="site", name="site", network=joined, services=[web])

    fetch = "curl -sf --retry 60 --retry-all-errors --retry-delay 1 http://site:8000"
    assert sh(other_api, source, fetch) == "published"
    assert cluster.host_of(site) is birch


def test_a_gateway_takes_tls_only_from_those_with_the_secret_key(cluster):
    ash = cluster.hosts[0]

    def dial(secret_key):
        env = cluster.web.env | {"FORKYARD_SECRET_KEY": secret_key}
        command = [sys.executable, "-c", DIAL, ash.address]
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=PATIENCE_S)

    assert ash.gateway_url.startswith("tls://")
    assert dial(cluster.secret_key).returncode == 0
    refusal = dial("another key" * 4).stderr
    assert any(sign in refusal for sign in ("hung up", "ssl.SSL", "ConnectionReset")), refusal


def test_a_second_backup_sends_only_what_has_changed(cluster, api, create_on):
    sandbox = create_on(cluster.hosts[0])
    at_first = cluster.store.relayed_bytes
    backed_up(cluster, api, sandbox, "head -c 40M /dev/urandom >large")
    after_one = cluster.store.relayed_bytes

    backed_up(cluster, api, sandbox, "echo more >small")

    assert after_one - at_first > 40 * MIB
    assert cluster.store.relayed_bytes - after_one < 10 * MIB
    assert history(api, sandbox) == ["created", "running"]


def test_an_outage_of_the_database_loses_no_host(cluster, api, create_on):
    placed = [(each, create_on(each, SLEEPER)) for each in cluster.hosts]

    cluster.postgresql.stop()
    try:
        problem(api.get("/sandboxes"), 503, "database_down")
        time.sleep(TIMEOUT_S + 1)
        # A host cannot tell this from being cut off.
        eventually(lambda: all(is_frozen(*each) for each in placed))
    finally:
        cluster.postgresql.start()

    eventually(lambda: not any(is_frozen(*each) for each in placed))
    for _, sandbox in placed:
        assert sh(api, sandbox, SLEEPERS) == "1"
        assert history(api, sandbox) == ["created", "running"]
    assert not cluster.query("SELECT id FROM sandboxes_auditentry WHERE action = 'host.lost'")


def test_a_host_that_was_cut_off_runs_no_stale_copy(cluster, api, other_api, create_on):
    ash, birch = cluster.hosts
    used, unused = create_on(birch, SLEEPER), create_on(birch)
    for sandbox in (used, unused):
        backed_up(cluster, api, sandbox, "echo saved >note")
    stale = [psutil.Process(pid) for pid in host.cgroup(birch, used).pids()]
    cluster.store.cut()
    for sandbox in (used, unused):
        sh(api, sandbox, "echo unsaved >>note")
    unsaved = create_on(birch, "echo only here >note")

    birch.cut_off()
    cluster.store.restore()

    silent = other_api.post(f"/sandboxes/{used['id']}/exec", json={"command": "true"})
    if silent.status_code != 200:  # A slow machine may have declared it lost already.
        problem(silent, 503, "gateway_unreachable")
    eventually(lambda: read(api, unused)["state"] == "stopped")
    assert is_frozen(birch, used)
    assert read(api, unused)["problem"]["code"] == "host_lost"
    assert sh(api, used, "cat note") == "saved"
    assert cluster.host_of(used) is ash
    # None of these is worth the work that a move would cost.
    act(api, unused, "stop")
    problem(api.post(f"/sandboxes/{unused['id']}/checkpoints", json={}), 503, "host_lost")
    assert "no backup" in problem(api.post(f"/sandboxes/{unsaved['id']}/start"), 503, "host_lost")

    birch.reconnect()

    eventually((host.pool_dir(birch) / "stale" / f"{used['id']}.img").exists)
    assert not any(map(host.is_alive, stale))
    assert not host.disk_image(birch, used).exists()
    assert sh(api, used, "cat note") == "saved"
    assert sh(api, unused, "cat note") == "saved\nunsaved"
    assert sh(api, unsaved, "cat note") == "only here"
    assert (cluster.host_of(unused), read(api, unused)["problem"]) == (birch, None)


def test_draining_a_host_moves_everything_off_it(cluster, api, create_on):
    ash, birch = cluster.hosts
    running, stopped, archived = (create_on(ash, f"echo {n} >note") for n in range(3))
    then = checkpoint(api, running)
    sh(api, running, "echo later >note")
    act(api, stopped, "stop")
    act(api, archived, "archive")

    cluster.web.forkyard("hosts", "drain", ash.name)

    eventually(lambda: not cluster.query("SELECT 1 FROM sandboxes_sandbox WHERE host_id = 'ash'"))
    eventually(lambda: read(api, running)["state"] == "running")
    assert [read(api, each)["state"] for each in (stopped, archived)] == ["archived"] * 2
    assert list((host.pool_dir(ash) / "disks").iterdir()) == []
    notes = [sh(api, each, "cat note") for each in (running, stopped, archived)]
    assert notes == ["later", "1", "2"]
    restore(api, running, then)
    assert sh(api, running, "cat note") == "0"
    assert cluster.host_of(create(api)) is birch
    assert cluster.states() == {"ash": "drained", "birch": "up"}
    assert "No other host" in cluster.web.run("hosts", "drain", birch.name).stderr
    cluster.web.forkyard("hosts", "reopen", ash.name)


def test_a_lost_host_costs_only_the_work_since_its_backup(cluster, api, other_api, create_on):
    ash, birch = cluster.hosts
    used, unused = create_on(birch, "echo first >note"), create_on(birch)
    named = checkpoint(api, used, name="first")
    for sandbox in (used, unused):
        backed_up(cluster, api, sandbox, "echo saved >note")
    cluster.store.cut()
    sh(api, used, "echo unsaved >>note")
    checkpoint(api, used, name="unsaved")

    birch.lose_power()
    cluster.store.restore()

    eventually(lambda: read(api, used)["state"] == "stopped")
    assert sh(other_api, used, "cat note") == "saved"
    told = read(api, used)["problem"]
    assert told["code"] == "recovered_from_backup"
    assert "with its disk as of 20" in told["detail"]
    assert "recovered" in history(api, used)
    assert [each["id"] for each in checkpoints(api, used)] == [named["id"]]
    restore(api, used, named)
    assert sh(api, used, "cat note") == "first"

    assert cluster.host_of(unused) is birch
    assert "Drain it first" in cluster.web.run("hosts", "remove", birch.name).stderr
    cluster.web.forkyard("hosts", "drain", birch.name)
    eventually(lambda: cluster.host_of(unused) is ash)
    assert sh(api, unused, "cat note") == "saved"
    cluster.web.forkyard("hosts", "remove", birch.name)


def test_sandboxes_outlast_a_restart_of_their_worker(cluster, api, create_on):
    ash = cluster.hosts[0]
    sandbox = create_on(ash, SLEEPER)

    assert ash.end("worker") == 0
    assert sh(api, sandbox, SLEEPERS) == "1"
    ash.serve("worker")

    (child,) = fork(api, sandbox)
    assert (sh(api, sandbox, SLEEPERS), sh(api, child, SLEEPERS)) == ("1", "0")
    assert history(api, sandbox) == ["created", "running", "forked"]


def test_a_host_whose_name_is_taken_freezes_its_sandboxes_and_stops(cluster, api, create_on):
    ash = cluster.hosts[0]
    sandbox = create_on(ash, SLEEPER)
    (its_own,) = cluster.query("SELECT identity FROM sandboxes_host")

    cluster.query("UPDATE sandboxes_host SET identity = ?", "another")

    ash.roles.pop("worker").wait(PATIENCE_S)
    assert is_frozen(ash, sandbox)
    assert "Another machine is the host 'ash' now" in ash.log()
    cluster.query("UPDATE sandboxes_host SET identity = ?", its_own)
    ash.serve("worker")
    eventually(lambda: not is_frozen(ash, sandbox))
    assert sh(api, sandbox, SLEEPERS) == "1"
