"""The lifecycle routes."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import host
from tests.support.rest import act, create, fork, history, problem, read, sh
from tests.support.server import eventually


def test_a_sandbox_from_creation_to_deletion(server, api):
    sandbox = create(api, name=" Demo ", labels={"team": "a"}, env={"TOKEN": "s3cret"})
    address = f"/sandboxes/{sandbox['id']}"
    assert (sandbox["name"], sandbox["state"], sandbox["template"]) == ("Demo", "running", "base")
    assert sandbox["url"] == f"{server.url}/s/{sandbox['id']}"
    assert sandbox["env_names"] == ["TOKEN"]
    assert "s3cret" not in api.get(address).text

    renamed = api.patch(address, json={"name": "Renamed"}).json()
    assert (renamed["name"], renamed["labels"]) == ("Renamed", {"team": "a"})
    (child,) = fork(api, sandbox)
    assert (child["name"], child["parent_id"]) == ("Renamed-fork-1", sandbox["id"])
    assert sh(api, child, "echo $TOKEN") == "s3cret"
    for action, state in [("stop", "stopped")] * 2 + [("start", "running")] * 2:
        assert act(api, sandbox, action)["state"] == state
    assert history(api, sandbox) == [
        *("created", "running", "updated", "forked", "stopped", "starting", "running")
    ]

    assert api.delete(address).status_code == 204
    problem(api.get(address), 404, "sandbox_not_found")
    assert [item["id"] for item in api.get("/sandboxes").json()["items"]] == [child["id"]]
    actions = "SELECT action FROM sandboxes_auditentry WHERE sandbox_id = ? ORDER BY id"
    assert host.query(server, actions, sandbox["id"])[-1] == "sandbox.deleted"


def test_lists_are_paged_newest_first(api, sandbox):
    forks = fork(api, sandbox, count=4, name="try")
    assert [item["name"] for item in forks] == ["try-1", "try-2", "try-3", "try-4"]

    pages, cursor = [], None
    while cursor or not pages:
        page = api.get("/sandboxes", params={"limit": 2, "cursor": cursor}).json()
        pages.append([item["name"] for item in page["items"]])
        cursor = page["next_cursor"]
    assert pages == [["try-4", "try-3"], ["try-2", "try-1"], [sandbox["name"]]]


def test_without_waiting_work_is_done_in_the_order_asked(api):
    later = {"wait": "false"}
    accepted = api.post("/sandboxes", params=later)
    assert accepted.status_code == 202
    address = f"/sandboxes/{accepted.json()['id']}"
    (child,) = api.post(f"{address}/fork", params=later).json()["items"]
    assert api.post(f"/sandboxes/{child['id']}/stop", params=later).status_code == 202
    assert api.delete(address, params=later).status_code == 202

    eventually(lambda: read(api, child)["state"] == "stopped")
    assert history(api, child) == ["created", "running", "stopped"]
    assert sh(api, child, "echo alive") == "alive"


def test_use_wakes_a_sandbox_once_and_reading_does_not(api, sandbox):
    act(api, sandbox, "stop")
    assert read(api, sandbox)["state"] == "stopped"
    no_wake = api.get(f"/sandboxes/{sandbox['id']}/dir", headers={"Forkyard-Wake": "false"})
    problem(no_wake, 409, "sandbox_not_running")

    with ThreadPoolExecutor(20) as threads:
        answers = list(threads.map(lambda n: sh(api, sandbox, f"echo {n}"), range(20)))

    assert answers == [str(n) for n in range(20)]
    assert history(api, sandbox) == ["created", "running", "stopped", "starting", "running"]


def test_a_stopped_sandbox_cannot_be_paused(api, sandbox):
    act(api, sandbox, "stop")
    assert "stopped" in problem(api.post(f"/sandboxes/{sandbox['id']}/pause"), 409, "invalid_state")


def test_an_idempotency_key_makes_one_sandbox_for_each_user(server, api):
    def send(client, **body):
        return client.post("/sandboxes", json=body, headers={"Idempotency-Key": "k"})

    problem(send(api, template="none"), 422, "unknown_template")
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda _: send(api), range(4)))

    assert {(answer.status_code, answer.text) for answer in answers} == {(201, answers[0].text)}
    assert len(api.get("/sandboxes").json()["items"]) == 1
    problem(send(api, name="other"), 422, "idempotency_key_reused")
    with server.client(server.new_user()) as stranger:
        theirs = send(stranger).json()["id"]
        stranger.delete(f"/sandboxes/{theirs}")
    assert theirs != answers[0].json()["id"]


BAD_BODIES = [
    ('{"template": "gentoo"}', 422, "unknown_template", "gentoo"),
    ('{"runtime": "firecracker"}', 422, "runtime_unavailable", "container"),
    ('{"memory_mb": 99999999999999999999}', 422, "invalid_size", "memory_mb"),
    ('{"disk_mb": -1}', 422, "invalid_size", "disk_mb"),
    ('{"cpus": 0}', 422, "invalid_size", "cpus"),
    ('{"cpus": NaN}', 422, "invalid_request", "cpus"),
    ('{"memory_mb": "lots"}', 422, "invalid_request", "memory_mb"),
    ('{"memory": 512}', 422, "invalid_request", "memory: there is no such field"),
    ('{"name": " "}', 422, "invalid_request", "name"),
    ('{"name": "a\\nb"}', 422, "invalid_request", "name"),
    ('{"labels": {"a": "\\u0000"}}', 422, "invalid_request", "NUL"),
    ('{"env": {"A": "\\ud800"}}', 422, "invalid_request", "env"),
    ('{"env": {"A=B": "c"}}', 422, "invalid_request", "A=B"),
    ('{"\\ud800": 1}', 422, "invalid_request", ""),
    ("[]", 422, "invalid_request", "JSON object"),
    ('{"name": ', 400, "malformed_json", "line 1 column 10"),
    ("[" * 100_000, 400, "malformed_json", "JSON"),
    (b"\xff\xfe\xfd", 400, "malformed_json", "JSON"),
]


def test_a_bad_body_is_named_and_creates_nothing(api):
    for body, status, code, mention in BAD_BODIES:
        assert mention in problem(api.post("/sandboxes", content=body), status, code), body
    assert api.get("/sandboxes").json()["items"] == []


def test_other_bad_requests_are_named(api, sandbox):
    for count in (0, 10**9, "2"):
        response = api.post(f"/sandboxes/{sandbox['id']}/fork", json={"count": count})
        assert "count" in problem(response, 422, "invalid_request")
    for bad_id in ("nope", "%00", "x" * 5000, "%F0%9F%92%A5"):
        problem(api.get(f"/sandboxes/{bad_id}"), 404, "sandbox_not_found")
    for cursor in ("x", "W10=", "WyJhIiwgImIiXQ==", "é", "W1tb" * 1000):
        problem(api.get("/sandboxes", params={"cursor": cursor}), 422, "invalid_cursor")
    problem(api.get("/sandbox"), 404, "route_not_found")
    assert "POST" in problem(api.put("/sandboxes"), 405, "method_not_allowed")


@pytest.mark.parametrize("size", ["min", "max"])
def test_the_stated_limits_can_be_used(api, size):
    limits = api.get("/limits").json()[size]
    sandbox = create(api, **limits)

    assert {field: sandbox[field] for field in limits} == limits
    assert sh(api, sandbox, "echo ok") == "ok"
