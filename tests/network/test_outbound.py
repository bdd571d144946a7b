"""Real programs in a sandbox, connecting through the gateway to servers on loopback."""

import os
import shlex
import signal

from tests.datapath.support import MIB, Box, flat_memory
from tests.network.conftest import MAX_CONNECTIONS
from tests.support.rest import act, fork, problem, read
from tests.support.server import eventually


def reaches(box, host, port):
    return box.run(f"curl -sS -m 20 http://{host}:{port}/")["stdout"] == "ok"


def python(box, code):
    return box.sh(f"python -c {shlex.quote(code)}").strip()


def set_network(box, **network):
    response = box.api.patch(box.url, json={"network": network})
    assert response.status_code == 200, response.text
    return response.json()["network"]


def contact(box, host, outcome):
    def found():
        contacts = box.api.get(f"{box.url}/network/contacts").json()["items"]
        return next((c for c in contacts if (c["host"], c["outcome"]) == (host, outcome)), None)

    return eventually(found)


def test_ordinary_clients_connect_with_no_settings(box, outside):
    secure = f"https://api.ok.test:{outside.https.port}/"

    assert reaches(box, "api.ok.test", outside.http.port)
    assert reaches(box, "six.ok.test", outside.http6.port)
    assert reaches(box, "host.forkyard.internal", outside.http.port)
    assert box.sh(f"sudo curl -sS {secure}") == "ok"
    assert box.sh(f"node -e 'fetch(\"{secure}\").then(r => r.text()).then(console.log)'") == "ok\n"
    assert (
        python(box, f"import urllib.request as u; print(u.urlopen({secure!r}).read())") == "b'ok'"
    )
    srv = box.sh("node -e 'dns.promises.resolveSrv(\"_db._tcp.ok.test\").then(console.log)'")
    assert "5432" in srv
    assert "api.ok.test" in srv
    assert box.run("getent hosts missing.test")["exit_code"] == 2
    assert contact(box, "missing.test", "failed")["reason"] == "no_such_name"
    assert box.sh("ls /sys/class/net") == "lo\n"
    assert "not permitted" in box.run("echo > /dev/udp/198.18.7.7/9")["stderr"]


def test_a_connection_behaves_like_tcp(box, outside):
    talk = f"""
import socket
def talk(data):
    with socket.create_connection(("api.ok.test", {outside.raw.port})) as s:
        assert s.recv(6) == b"hello\\n"
        s.sendall(data)
        s.shutdown(socket.SHUT_WR)
        try:
            return s.makefile().read()
        except ConnectionResetError:
            return "reset"
print(talk(bytes(30_000_000)), talk(b""), talk(b"reset"))
"""
    assert python(box, talk) == "30000000 0 reset"


def test_a_large_download_to_a_slow_reader_leaves_memory_flat(box, outside):
    address = f"http://api.ok.test:{outside.http.port}/zeros/400"
    with flat_memory(box.server, limit_mib=20):
        assert box.sh(f"curl -sS {address} | (sleep 1; wc -c)") == f"{400 * MIB}\n"
    assert box.agent().memory_info().rss < 30 * MIB
    eventually(lambda: contact(box, "api.ok.test", "allowed")["received_bytes"] > 400 * MIB)


def test_loopback_is_refused_under_any_name(box, outside):
    port, before = outside.http6.port, len(outside.http.seen)
    set_network(box, egress="allowlist", allow=["*", "127.0.0.0/8"])

    for name in ("sneaky.test", "mapped.test"):
        assert not reaches(box, name, outside.http.port)
        refusal = contact(box, name, "refused")
        assert (refusal["reason"], refusal["rule"]) == ("private_address", None)
        assert "FORKYARD_EGRESS_ALLOW_PRIVATE" in refusal["detail"]
    # The operator allowed this name on one port only.
    assert not reaches(box, "host.forkyard.internal", outside.raw.port)
    assert contact(box, "host.forkyard.internal", "refused")["port"] == outside.raw.port
    # The sandbox's loopback is its own.
    assert not any(reaches(box, host, port) for host in ("localhost", "[::1]"))
    assert not any(reaches(box, host, outside.http.port) for host in ("0x7f.1", "0.0.0.0"))
    assert len(outside.http.seen) == before


def test_the_policy_changes_while_it_runs(box, outside):
    port = outside.http.port
    hold = f"exec 3<>/dev/tcp/api.ok.test/{outside.raw.port}; cat <&3 >held; touch cut"
    box.sh(f"({hold}) &>/dev/null &")
    eventually(lambda: box.get("held").content == b"hello\n")

    set_network(box, egress="none")
    assert not reaches(box, "leak.ok.test", port)
    eventually(lambda: box.get("cut").is_success)
    assert set_network(box, allow=[])["egress"] == "allowlist"
    assert set_network(box, allow=[f"API.ok.test:{port}"])["egress"] == "allowlist"
    assert reaches(box, "api.ok.test", port)
    assert not reaches(box, "api.ok.test", outside.raw.port)
    assert not reaches(box, "other.ok.test", port)
    assert box.run("node -e 'dns.promises.resolveTxt(\"leak.ok.test\")'")["exit_code"] == 1
    assert "leak.ok.test." not in outside.dns.asked

    rule = contact(box, "other.ok.test", "refused")["rule"]
    allowed = box.post("/network/allow", rule=rule).json()["network"]["allow"]
    assert allowed == [f"api.ok.test:{port}", "other.ok.test"]
    assert reaches(box, "other.ok.test", port)
    assert fork(box.api, box.record)[0]["network"]["allow"] == allowed

    bad = box.api.patch(box.url, json={"network": {"allow": ["https://example.org"]}})
    assert "is a URL" in problem(bad, 422, "invalid_request")
    assert read(box.api, box.record)["network"]["allow"] == allowed
    # Its bytes are written later than the connection, and would bring the row back.
    eventually(lambda: contact(box, "other.ok.test", "allowed")["received_bytes"])
    assert box.api.delete(f"{box.url}/network/contacts").status_code == 204
    assert box.api.get(f"{box.url}/network/contacts").json()["items"] == []


def test_connections_are_bounded_for_each_sandbox(server, box, outside):
    crowd = f"""
import socket, time
held = [socket.create_connection(("api.ok.test", {outside.raw.port})) for _ in range(60)]
def is_greeted(s):
    try:
        return s.recv(6) == b"hello\\n"
    except OSError:
        return False
print(sum(map(is_greeted, held)), flush=True)
time.sleep(60)
"""
    box.sh(f"python -c {shlex.quote(crowd)} >count 2>&1 &")
    assert int(eventually(lambda: box.get("count").text)) == MAX_CONNECTIONS
    assert contact(box, "api.ok.test", "refused")["reason"] == "too_many_connections"
    with Box.created(server, box.account) as neighbour:
        assert reaches(neighbour, "api.ok.test", outside.http.port)
    box.sh("pkill python")
    eventually(lambda: reaches(box, "api.ok.test", outside.http.port))


def test_a_background_job_gets_out_after_the_gateway_restarts(server, box, outside):
    gateway, seen = server.pid_of("gateway"), outside.http.seen
    box.sh(f"(sleep 1; curl api.ok.test:{outside.http.port}/afterwards) &>/dev/null &")
    os.kill(gateway, signal.SIGKILL)
    eventually(lambda: any(request["path"] == "/afterwards" for request in seen))


def test_a_private_network_joins_only_its_owners_sandboxes(server, account):
    joined = {"egress": "none", "private": "backend"}
    web = {"name": "web", "command": "printf ok >index.html; python -m http.server -b 127.0.0.1"}
    with (
        Box.created(server, account, name="My DB", network=joined, services=[web]) as db,
        Box.created(server, account, network=joined) as app,
        Box.created(server, account, network={"private": "other"}) as outsider,
        Box.created(server, server.new_user(), network={"private": "backend"}) as stranger,
    ):
        for name in ("my-db", "my-db.internal", db.id):
            assert reaches(app, name, 8000)
            assert not reaches(outsider, name, 8000)
            assert not reaches(stranger, name, 8000)
        peers = app.api.get(f"{app.url}/network/peers").json()["items"]
        assert [peer["id"] for peer in peers] == [db.id, app.id]

        act(db.api, db.record, "stop")
        assert reaches(app, "my-db", 8000)
        set_network(db, private=None)
        assert not reaches(app, "my-db", 8000)
