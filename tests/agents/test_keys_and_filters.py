import json
from contextlib import ExitStack, contextmanager
from itertools import islice

import httpx

from tests.support.rest import act, checkpoint, create, problem, restore, sh
from tests.support.server import PLAIN_HTTP, Account, eventually


@contextmanager
def keyed(server, api, **limits):
    made = api.post("/keys", json={"name": "limited", **limits})
    assert made.status_code == 201, made.text
    with server.client(Account("", made.json()["secret"])) as client:
        yield client


def after_the_opening(stream):
    """Or a heartbeat, if none but those come."""
    for event in map(json.loads, islice(stream.iter_lines(), 1, 4)):
        if event["type"] != "heartbeat":
            break
    return event


def listed(api, **query):
    return sorted(item["name"] for item in api.get("/sandboxes", params=query).json()["items"])


def test_filters(api):
    create(api, name="a", labels={"0": "x=y", "job.kind": "test"})
    act(api, create(api, name="b", labels={"job.kind": "build"}), "pause")

    assert listed(api, label="job.kind") == listed(api, template="base") == ["a", "b"]
    assert listed(api, label=["0=x=y", "job.kind=test"]) == listed(api, name="a") == ["a"]
    assert listed(api, state=["paused", "failed"]) == ["b"]
    assert listed(api, label="0", state="paused") == listed(api, name="\0") == []
    assert problem(api.get("/sandboxes?state=asleep"), 422, "invalid_request").startswith("state")


def test_a_key_expires_even_in_mid_stream(server, api):
    # On a slow machine, a short life is over before the stream begins.
    for seconds in (1, 4, 16):
        with keyed(server, api, expires_in_s=seconds) as brief:
            stream = brief.get("/events/stream")
            assert "expired" in problem(brief.get("/me"), 401, "invalid_key")
        if stream.is_success:
            break
    assert [json.loads(line)["type"] for line in stream.iter_lines()] == ["listening", "error"]


def test_a_revoked_key_hears_no_more(server, api, sandbox):
    url = f"/sandboxes/{sandbox['id']}"
    api.post(f"{url}/processes", json={"command": "sleep 999", "name": "p"})
    with keyed(server, api, read_only=True) as reader, ExitStack() as stack:
        streams = [
            stack.enter_context(reader.stream("GET", f"{url}/{route}"))
            for route in ("watch", "processes/p/logs/stream")
        ]
        api.delete(f"/keys/{api.get('/keys').json()['items'][0]['id']}")

        for stream in streams:
            assert after_the_opening(stream)["code"] == "key_ended"
    assert api.get(f"{url}/processes/p").json()["state"] == "running"


def test_signing_out_ends_an_event_stream(server, account):
    with httpx.Client(base_url=server.url, timeout=60, **PLAIN_HTTP) as browser:
        browser.get(server.login_link(account), follow_redirects=True)
        with browser.stream("GET", "/api/v1/events/stream") as stream:
            [token] = [value for name, value in browser.cookies.items() if "csrf" in name]
            assert browser.post("/logout", headers={"X-CSRFToken": token}).is_redirect
            assert after_the_opening(stream)["code"] == "unauthenticated"


def test_a_sandboxs_key_gets_no_answer_that_was_kept_for_another(server, api, sandbox):
    url = f"/sandboxes/{sandbox['id']}/exec"
    call = {"json": {"command": "echo private"}, "headers": {"Idempotency-Key": "step-1"}}
    assert api.post(url, **call).is_success
    with keyed(server, api, sandbox=create(api)["id"]) as other:
        problem(other.post(url, **call), 404, "sandbox_not_found")


def test_a_read_only_key_is_a_viewer(server, api, sandbox):
    sh(api, sandbox, "echo hi > a")
    url = f"/sandboxes/{sandbox['id']}"
    with keyed(server, api, read_only=True) as reader:
        assert reader.get(f"{url}/files?path=a").text == "hi\n"
        assert reader.get("/sandboxes").json()["items"][0]["role"] == "viewer"
        problem(reader.get(f"{url}/files?path=/etc/passwd"), 403, "permission_denied")
        problem(reader.post(f"{url}/exec", json={"command": "true"}), 403, "key_limited")


def test_a_sandboxs_key_works_there_and_ends_with_it(server, api, sandbox):
    create(api, name="other")
    url = f"/sandboxes/{sandbox['id']}"
    with keyed(server, api, sandbox=sandbox["id"]) as one:
        assert listed(one) == [sandbox["name"]]
        assert {e["sandbox_id"] for e in one.get("/events").json()["items"]} == {sandbox["id"]}
        before = checkpoint(one, sandbox)
        sh(one, sandbox, "touch new")
        assert one.get(f"{url}/changes", params={"since": before["id"]}).json()["items"]
        restore(one, sandbox, before)
        assert sh(one, sandbox, "ls") == ""
        problem(one.patch(url, json={"secrets": []}), 403, "key_limited")
        problem(one.post(f"{url}/share-links", json={"role": "editor"}), 403, "key_limited")
        problem(one.post(f"{url}/fork"), 403, "key_limited")

        assert one.delete(url).status_code == 204
        eventually(lambda: one.get("/me").status_code == 401)
    missing = api.post("/keys", json={"name": "a", "sandbox": sandbox["id"]})
    problem(missing, 404, "sandbox_not_found")
