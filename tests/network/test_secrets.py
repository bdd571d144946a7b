"""Secrets as variables, and secrets that are bound to hosts."""

import base64
import secrets

import pytest

from tests.network.test_outbound import contact
from tests.support.rest import act, create, fork, problem, read, sh
from tests.support.server import eventually


def save(api, name, **fields):
    response = api.put(f"/secrets/{name}", json=fields)
    assert response.is_success, response.text
    return response.json()


def give(box, *names):
    assert box.api.patch(box.url, json={"secrets": names}).json()["secrets"] == sorted(names)


def test_a_secret_reaches_processes_and_no_disk(server, api, box):
    value = f"-----{secrets.token_hex(16)}-----\nsecond line"
    saved = save(api, "KEY", value=value)
    save(api, "OTHER", value="unused")
    assert box.sh("echo -n $KEY") == ""
    give(box, "KEY")

    assert box.sh('echo -n "$KEY$OTHER"') == value
    box.view(box.terminal("echo ${#KEY} long")).until(f"{len(value)} long")
    api.put(f"{box.url}/services/show", json={"command": "echo ${#KEY}"})
    act(api, box.record, "restart")
    eventually(lambda: api.get(f"{box.url}/services/show/log").text == f"{len(value)}\n")
    assert sh(api, fork(api, box.record)[0], 'echo -n "$KEY"') == value

    mark = value[:30]
    assert box.run(f"sudo grep -rqsF -e {mark} /home /etc /tmp /run /var/log /root")["exit_code"]
    stored = b"".join(path.read_bytes() for path in server.config.app_dir.iterdir())
    shown = f"{saved}{api.get('/secrets').text}{read(api, box.record)}"
    assert b"KEY" in stored
    assert mark not in shown + stored.decode("latin1") + server.log()

    assert api.delete("/secrets/KEY").status_code == 204
    save(api, "KEY", value="a new one")
    assert box.sh("echo -n $KEY") == ""


def test_default_secrets_and_other_peoples(server, api):
    save(api, "EVERYWHERE", value="x", default=True)
    assert create(api)["secrets"] == ["EVERYWHERE"]
    assert create(api, secrets=[])["secrets"] == []
    with server.client(server.new_user()) as stranger:
        assert stranger.get("/secrets").json()["items"] == []
        problem(
            stranger.post("/sandboxes", json={"secrets": ["EVERYWHERE"]}), 422, "unknown_secret"
        )


@pytest.mark.parametrize(
    ("name", "fields", "cause"),
    [
        ("1ST", {"value": "x"}, "name"),
        ("NEW", {"default": True}, "needs one"),
        ("NEW", {"value": "a\nb", "hosts": ["example.org"]}, "one line"),
        ("NEW", {"value": "x", "hosts": ["*"]}, "must be a name"),
        ("NEW", {"value": "x", "hosts": ["*.com"]}, "must be a name"),
        ("NEW", {"value": "x", "hosts": ["203.0.113.7"]}, "must be a name"),
    ],
)
def test_a_bad_secret_is_explained(api, name, fields, cause):
    assert cause in problem(api.put(f"/secrets/{name}", json=fields), 422, "invalid_request")
    assert api.get("/secrets").json()["items"] == []


@pytest.fixture
def bound(api, box):
    value = secrets.token_hex(16)
    placeholder = save(api, "TOKEN", value=value, hosts=["api.ok.test"])["placeholder"]
    give(box, "TOKEN")
    assert box.sh("echo -n $TOKEN") == placeholder
    return value, placeholder


def test_a_bound_secret_goes_into_headers_for_its_host(box, outside, bound):
    value, placeholder = bound
    url, seen = f"https://api.ok.test:{outside.https.port}", outside.https.seen

    # Three requests on one connection.
    sent = box.sh(f'curl -sS -H "X-Key: a $TOKEN z" -d $TOKEN {url}/$TOKEN {url}/2 {url}/3')
    assert sent == "okokok"
    assert [(each["X-Key"], each["body"]) for each in seen[-3:]] == [
        (f"a {value} z", placeholder)
    ] * 3
    assert seen[-3]["path"] == f"/{placeholder}"

    box.run(f"git ls-remote {url.replace('//', '//me:$TOKEN@')}/private")
    assert base64.b64decode(seen[-1]["Authorization"].split()[1]).decode() == f"me:{value}"

    in_node = f'fetch("{url}", {{headers: {{"X-Key": process.env.TOKEN}}}}).then(r => r.text())'
    box.sh(f"node -e '{in_node}'")
    assert seen[-1]["X-Key"] == value
    request = f'u.Request("{url}", headers={{"X-Key": os.environ["TOKEN"] + "!"}})'
    box.sh(f"python -c 'import os, urllib.request as u; u.urlopen({request})'")
    assert seen[-1]["X-Key"] == f"{value}!"
    assert box.sh(f"curl -sS {url}/zeros/50 | wc -c") == f"{50 * 2**20}\n"
    assert box.sh(f"head -1 </dev/tcp/api.ok.test/{outside.raw.port}") == "hello\n"


def test_a_bound_secret_goes_nowhere_else(api, box, outside, bound):
    _, placeholder = bound

    def curl(url, options=""):
        return box.sh(f'curl -sS -H "X-Key: $TOKEN" {options} {url}')

    curl(f"http://api.ok.test:{outside.http.port}")
    assert outside.http.seen[-1]["X-Key"] == placeholder
    curl(f"https://other.ok.test:{outside.https.port}")
    assert outside.https.seen[-1]["X-Key"] == placeholder

    for impostor in (outside.untrusted, outside.misnamed):
        assert "is not trusted" in curl(f"https://api.ok.test:{impostor.port}", "--insecure")
        assert impostor.seen == []
    assert contact(box, "api.ok.test", "failed")["reason"] == "untrusted_certificate"

    url, count = f"https://api.ok.test:{outside.https.port}", len(outside.https.seen)
    assert "another host" in curl(url, "-H 'Host: other.ok.test'")
    assert "another host" in curl(url, "--request-target https://other.ok.test/")
    assert "TRACE" in curl(url, "-X TRACE")
    save(api, "TOKEN", value="x" * 30_000)
    assert "too long" in curl(url, "-H X-Many:$TOKEN$TOKEN")
    assert len(outside.https.seen) == count

    api.delete("/secrets/TOKEN")
    box.sh(f"curl -sS -H 'X-Key: {placeholder}' {url}")
    assert outside.https.seen[-1]["X-Key"] == placeholder


def test_an_upgraded_connection_lasts_until_its_secret_changes(api, box, outside, bound):
    head = "GET / HTTP/1.1\\r\\nHost: api.ok.test\\r\\nUpgrade: websocket\\r\\nX-Key: $TOKEN"
    client = f"openssl s_client -quiet -connect api.ok.test:{outside.https.port}"
    box.sh(f'(printf "{head}\\r\\n\\r\\n$TOKEN\\n" | {client} >heard; touch cut) &>/dev/null &')

    eventually(lambda: bound[1].upper() in box.get("heard").text)
    assert outside.https.seen[-1]["X-Key"] == bound[0]
    assert box.get("cut").status_code == 404
    save(api, "TOKEN", value="another")
    eventually(lambda: box.get("cut").is_success)
