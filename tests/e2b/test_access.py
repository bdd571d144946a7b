"""Every E2B route refuses those who should not use it, and the ways to reach the routes."""

import re
import socket
import subprocess
import sys

import pytest
from e2b import (
    AuthenticationException,
    CommandExitException,
    Sandbox,
    SandboxException,
    TimeoutException,
)

from forkyard.client import login
from ide.e2b import routes
from tests.e2b.support import call, frame, variables

BODY = {"timeout": 1, "pausedRetentionSeconds": 1}
# These act on the caller's own things, and name nobody else's.
NAME_NOTHING = {("POST", "/v2/sandboxes"), ("GET", "/v2/sandboxes"), ("GET", "/snapshots")}


def path_of(route, **given):
    values = {"version": "/v2", "verb": "connect", "context": "e2b-python", **given}
    plain = re.sub(r"\(\?!.*?\)", "", route.pattern)
    path = re.sub(r"\(\?P<(\w+)>.*?\)", lambda group: values[group[1]], plain)
    assert route.match(route.method, path)
    return path


@pytest.fixture(scope="module")
def stranger(server):
    key = server.new_user().key
    with Sandbox.create(api_key=key) as theirs:
        yield key, theirs


def test_every_route_of_the_api(server, api, box, stranger):
    snapshot = box.create_snapshot().snapshot_id
    limited = [
        api.post("/keys", json={"name": "limited", **limit}).json()["secret"]
        for limit in ({"read_only": True}, {"sandbox": box.sandbox_id})
    ]
    before = box.get_info()
    for route in routes.API:
        path = path_of(route, sandbox=box.sandbox_id, name=snapshot)
        expected = {"": 401, "e2b_" + "0" * 40: 401, box._envd_access_token: 401}
        expected |= dict.fromkeys(limited, 403)
        if (route.method, path) not in NAME_NOTHING:
            expected[stranger[0]] = 404
        for key, status in expected.items():
            answer = call(server, route.method, f"/e2b/api{path}", {"X-API-Key": key}, json=BODY)
            assert (answer.status_code, answer.json()["code"]) == (status, status), (route, key)

    seen = Sandbox.list(api_key=stranger[0]).next_items()
    assert [info.sandbox_id for info in seen] == [stranger[1].sandbox_id]
    assert Sandbox.list_snapshots(api_key=stranger[0]).next_items() == []
    with pytest.raises(SandboxException, match="no template"):
        Sandbox.create(snapshot, api_key=stranger[0])
    assert box.get_info() == before
    assert Sandbox.delete_snapshot(snapshot)


def test_every_route_of_a_sandbox(server, account, box, stranger):
    key, theirs = stranger
    wrong = [
        {},
        {"X-API-Key": account.key, "X-Access-Token": key},
        {"X-Access-Token": theirs._envd_access_token},
        {"E2B-Traffic-Access-Token": theirs.traffic_access_token},
        {"X-Access-Token": box.traffic_access_token},
    ]
    by_traffic = {"E2B-Traffic-Access-Token": box.traffic_access_token}
    for route in routes.SANDBOX:
        path = path_of(route)
        for headers in wrong if path.startswith("/contexts") else [*wrong, by_traffic]:
            headers = headers | {"E2b-Sandbox-Id": box.sandbox_id}
            answer = call(server, route.method, f"/e2b/sandbox{path}", headers, json={})
            assert answer.status_code == 401, (route, headers)
            assert answer.json()["code"] in (401, "unauthenticated")


def test_nonsense_gets_an_error_in_e2bs_shape(server, box):
    headers = {"E2b-Sandbox-Id": box.sandbox_id, "X-Access-Token": box._envd_access_token}
    for route in routes.SANDBOX:
        if route.method == "POST" and not route.pattern.endswith("/restart"):
            for content in (b"[", frame([]), b"\0\xff\xff\xff\xff"):
                given = headers | {"Content-Type": "application/json"}
                answer = call(
                    server, "POST", f"/e2b/sandbox{route.pattern}", given, content=content
                )
                assert answer.status_code in (400, 413), (route, content, answer.text)
                assert set(answer.json()) == {"code", "message"}


def test_an_upload_is_refused_before_it_is_read(server, box):
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(
            b"POST /e2b/sandbox/files?path=x HTTP/1.1\r\nHost: localhost\r\n"
            b"E2b-Sandbox-Id: %s\r\nContent-Length: 1000000000\r\n\r\n" % box.sandbox_id.encode()
        )
        assert connection.recv(12) == b"HTTP/1.1 401"


def test_tokens_and_streams_end_with_their_key(server, api, box):
    key = api.post("/keys", json={"name": "brief"}).json()
    mine = Sandbox.connect(box.sandbox_id, api_key=key["secret"])
    url = mine.download_url(".profile").removeprefix(server.url)
    assert call(server, "GET", url).status_code == 200
    sleeper = mine.commands.run("sleep 100", background=True)
    api.delete(f"/keys/{key['id']}")
    with pytest.raises(AuthenticationException):
        mine.files.read(".profile")
    assert call(server, "GET", url).status_code == 401
    with pytest.raises(Exception) as cut:  # noqa: PT011 (The transport's own, whatever that is.)
        sleeper.wait()
    assert not isinstance(cut.value, TimeoutException | CommandExitException)
    assert box.commands.kill(sleeper.pid)


def test_routing_by_host(server, account, box):
    """Without E2B_API_URL and E2B_SANDBOX_URL, the SDKs go by these names."""
    host = {"Host": f"api.{variables(server, account)['E2B_DOMAIN']}", "X-API-Key": account.key}
    info = call(server, "GET", f"/sandboxes/{box.sandbox_id}", host).json()
    assert info["sandboxID"] == box.sandbox_id
    envd = {"Host": box.get_host(49983), "X-Access-Token": box._envd_access_token}
    assert call(server, "POST", "/files?path=by-host", envd, content=b"1").status_code == 200
    signed = box.download_url("by-host").removeprefix(server.url)
    assert call(server, "GET", signed, {"Host": box.get_host(49983)}).text == "1"
    assert call(server, "GET", "/health", envd | {"X-Access-Token": "x"}).status_code == 401


def test_e2b_env_needs_no_django_and_checks_its_input(monkeypatch, tmp_path):
    script = "import sys; sys.modules['django'] = None; from forkyard.cli import main; main()"

    def run(*arguments):
        command = [sys.executable, "-c", script, "e2b-env", *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    printed = run("--key", "fy_12ab", "--url", "https://a.test/").stdout.splitlines()
    assert {"E2B_API_KEY=e2b_12ab", "E2B_API_URL=https://a.test/e2b/api"} < set(printed)
    assert "--key must be" in run("--key", "nonsense").stderr
    assert "--url must be" in run("--key", "fy_12ab", "--url", "a.test").stderr

    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    for name in ("FORKYARD_URL", "FORKYARD_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    login.save(login.Login("https://a.test", "fy_12ab"))
    assert run().stdout.splitlines() == printed
    assert "no API key for https://b.test" in run("--url", "https://b.test").stderr
