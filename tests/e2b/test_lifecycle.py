"""A sandbox's life, through the synchronous SDK."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from e2b import (
    ALL_TRAFFIC,
    Sandbox,
    SandboxException,
    SandboxNotFoundException,
    SandboxQuery,
    SandboxState,
    Template,
    TimeoutException,
    Volume,
)

from sandboxes.network.policy import Policy
from tests.e2b.support import serve_host_header, visit
from tests.support import rest
from tests.support.server import eventually


def listed(**options):
    pages, found = Sandbox.list(**options), []
    while pages.has_next:
        found.append([info.sandbox_id for info in pages.next_items()])
    return found


def record(api, sandbox):
    return rest.read(api, {"id": sandbox.sandbox_id})


def test_create_list_connect_and_kill(api):
    labels = {"job": "50% of a&b=ü"}
    first = Sandbox.create(metadata=labels, cpu_count=1, memory_mb=256, idempotency_key="once")
    again = Sandbox.create(metadata=labels, cpu_count=1, memory_mb=256, idempotency_key="once")
    assert again.sandbox_id == first.sandbox_id
    second = Sandbox.create(metadata=labels, timeout=60)
    info = first.get_info()
    assert (info.template_id, info.metadata, info.memory_mb) == ("base", labels, 256)
    assert record(api, first)["labels"] == labels

    query, ids = SandboxQuery(metadata=labels), [second.sandbox_id, first.sandbox_id]
    assert listed(query=query, limit=1) == [ids[:1], ids[1:]]
    assert listed(query=query, order="asc") == [ids[::-1]]
    assert listed(query=SandboxQuery(metadata=labels, state=[SandboxState.PAUSED])) == [[]]

    assert Sandbox.connect(first.sandbox_id, timeout=5).get_info().end_at == info.end_at
    later = Sandbox.connect(first.sandbox_id, timeout=900).get_info().end_at
    assert later > info.end_at + timedelta(seconds=500)

    sleeper = first.commands.run("sleep 100", background=True)
    assert (first.kill(), first.kill(), first.is_running()) == (True, False, False)
    with pytest.raises(TimeoutException, match="was killed"):
        sleeper.wait()
    with pytest.raises(SandboxNotFoundException):
        Sandbox.connect(first.sandbox_id)

    second.set_timeout(0)
    assert not second.is_running()
    eventually(lambda: api.get(f"/sandboxes/{second.sandbox_id}").status_code == 404)


def test_a_pause_holds_until_a_connect(server, api):
    with Sandbox.create() as sandbox:
        serve_host_header(sandbox)
        assert visit(server, sandbox, 8000).text == sandbox.get_host(8000)
        assert (sandbox.pause(), sandbox.pause()) == (True, False)
        assert record(api, sandbox)["expires_at"] is None
        assert visit(server, sandbox, 8000).status_code == 502
        with pytest.raises(TimeoutException, match="paused"):
            sandbox.files.read("app.py")
        assert sandbox.get_info().state == SandboxState.PAUSED
        sandbox.set_paused_retention(7200)
        assert sandbox.get_info().paused_expires_at > datetime.now(UTC) + timedelta(hours=1)

        sandbox.connect()
        assert visit(server, sandbox, 8000).status_code == 200
        assert sandbox.get_info().end_at < datetime.now(UTC) + timedelta(seconds=301)

        sandbox.pause(mode="filesystem")
        assert sandbox.connect().commands.list() == []
        assert sandbox.files.exists("app.py")


def test_a_timeout_can_pause_and_traffic_resume(server):
    network = {"allow_public_traffic": False, "mask_request_host": "inner.test:${PORT}"}
    lifecycle = {"on_timeout": "pause", "auto_resume": True}
    with Sandbox.create(network=network, lifecycle=lifecycle) as sandbox:
        serve_host_header(sandbox)
        sandbox.set_timeout(0)
        eventually(lambda: sandbox.get_info().state == SandboxState.PAUSED)
        assert visit(server, sandbox, 8000).status_code == 403
        assert not sandbox.is_running()
        token = {"E2B-Traffic-Access-Token": sandbox.traffic_access_token}
        assert visit(server, sandbox, 8000, **token).text == "inner.test:8000"
        assert sandbox.get_info().end_at > datetime.now(UTC)


def test_forks_and_snapshots_hold_the_whole_disk():
    files = {".ssh/key": "private", "/tmp/scratch": "kept", "/srv/app/.env": "A=1"}
    with Sandbox.create(envs={"FROM": "source"}) as source:
        source.files.write_files([{"path": path, "data": data} for path, data in files.items()])
        forks = source.fork(count=2)
        snapshot = source.create_snapshot(name="ready")
        assert source.list_snapshots().next_items() == [snapshot]
        with pytest.raises(SandboxException, match="built-in"):
            source.create_snapshot(name="base")
    for copy in (*forks, Sandbox.create(snapshot.snapshot_id)):
        with copy:
            assert {path: copy.files.read(path) for path in files} == files
            assert copy.commands.run("echo $FROM").stdout == "source\n"
    assert [Sandbox.delete_snapshot(snapshot.snapshot_id) for _ in range(2)] == [True, False]
    with pytest.raises(SandboxException, match="404: There is no template 'ready'"):
        Sandbox.create("ready")


def test_metrics(box):
    sample = eventually(box.get_metrics)[0]
    assert 0 < sample.mem_used < sample.mem_total == box.get_info().memory_mb * 2**20
    assert box.get_metrics(end=sample.timestamp - timedelta(seconds=5)) == []


def test_network_rules_become_egress_rules(api):
    def allowed(sandbox, *addresses):
        """Judged by the gateway's own function, so that nothing is dialled."""
        policy = Policy.of(record(api, sandbox)["network"], (), ())
        return [not policy.judge(each, 443, ip_address(each)) for each in addresses]

    with Sandbox.create(allow_internet_access=False) as sandbox:
        assert allowed(sandbox, "203.0.113.1") == [False]
        sandbox.update_network({"deny_out": ["203.0.113.0/24"], "allow_out": ["203.0.113.7"]})
        judged = allowed(sandbox, "203.0.113.1", "203.0.113.7", "198.51.100.1", "2001:db8::1")
        assert judged == [False, True, True, True]
        sandbox.update_network({"deny_out": [ALL_TRAFFIC], "allow_out": ["203.0.113.7"]})
        assert allowed(sandbox, "203.0.113.7", "2001:db8::1") == [True, False]

        for bad, cause in (
            (["example.org"], "not an address"),
            ([f"{first}.1.2.3" for first in range(11, 60)], "more than 256 entries"),
        ):
            with pytest.raises(SandboxException, match=cause):
                sandbox.update_network({"deny_out": bad})
        assert sandbox.get_info().network["allow_out"] == ["203.0.113.7"]
        sandbox.update_network({})
        assert allowed(sandbox, "203.0.113.1") == [True]


def test_a_sandbox_made_elsewhere_is_not_listed_exposed_or_given_a_timeout(server, api):
    made = rest.create(api)
    with Sandbox.connect(made["id"], timeout=1) as sandbox:
        serve_host_header(sandbox)
        assert rest.read(api, made)["expires_at"] is None
        assert made["id"] not in listed()[0]
        assert visit(server, sandbox, 8000).status_code == 401


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: Volume.create("data"), "does not support volumes"),
        (lambda: Sandbox.create(volume_mounts={"/mnt": "data"}), "does not support volumes"),
        (lambda: Template.build(Template().from_base_image(), "mine"), "template builds"),
        (lambda: Sandbox.create(network={"https_ports": [8443]}), "https_ports"),
        (lambda: Sandbox.create(network={"rules": {"a.test": [{}]}}), "network.rules"),
        (lambda: Sandbox.create(memory_mb=1), "memory_mb must be from"),
        (lambda: Sandbox.create(envs={"A B": "1"}), "envVars: 'A B' is not a variable name"),
        (lambda: Sandbox.create(timeout=-1), "timeout: Input should be greater"),
    ],
)
def test_what_cannot_be_done_says_why(attempt, cause):
    before = listed()
    with pytest.raises(Exception, match=cause):
        attempt()
    assert listed() == before
