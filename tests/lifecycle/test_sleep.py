"""Idle times, lifetimes, and what counts as activity. Archiving has tests of its own."""

import time
from datetime import UTC, datetime, timedelta

import pytest
from websockets.sync.client import connect

from sandboxes import sleep
from sandboxes.models import Sandbox
from tests.support.rest import act, create, fork, history, problem, read, sh
from tests.support.server import eventually


def becomes(api, sandbox, state):
    eventually(lambda: read(api, sandbox)["state"] == state)


def test_an_idle_sandbox_is_paused_then_stopped_and_any_use_wakes_it(api):
    sandbox = create(api, idle={"pause_after_s": 300, "stop_after_s": 600, "archive_after_s": None})
    job = sh(api, sandbox, "sleep 999 >/dev/null 2>&1 & echo $!")
    assert [step["state"] for step in read(api, sandbox)["sleep_schedule"]] == ["paused", "stopped"]

    api.patch(f"/sandboxes/{sandbox['id']}", json={"idle": {"pause_after_s": 1}})
    becomes(api, sandbox, "paused")
    assert sh(api, sandbox, f"cat /proc/{job}/comm") == "sleep"
    becomes(api, sandbox, "paused")
    api.patch(f"/sandboxes/{sandbox['id']}", json={"idle": {"stop_after_s": 2}})
    becomes(api, sandbox, "stopped")

    assert read(api, sandbox)["sleep_schedule"] == []
    assert api.get(f"/sandboxes/{sandbox['id']}/files?path=.bashrc").status_code == 200
    states = [action for action in history(api, sandbox) if action != "updated"]
    assert states[2:8] == ["paused", "running", "paused", "stopped", "starting", "running"]


@pytest.mark.parametrize("depth", ["pause", "stop"])
def test_five_sleeps_keep_five_lines(api, sandbox, depth):
    for line in range(5):
        sh(api, sandbox, f"echo {line} >> lines")
        act(api, sandbox, depth)

    assert sh(api, sandbox, "cat lines").split() == list("01234")


def test_work_keeps_a_sandbox_awake_and_watching_does_not(server, account, api):
    busy, typed_in, called, watched = (create(api, cpus=0.3) for _ in range(4))

    def terminal(sandbox):
        made = api.post(f"/sandboxes/{sandbox['id']}/terminals", json={"cols": 80, "rows": 24})
        url = f"{server.ws_url}/ws/sandboxes/{sandbox['id']}/terminals/{made.json()['id']}"
        return connect(url, additional_headers=api.headers.items(), max_queue=None, proxy=None)

    sh(api, busy, "yes >/dev/null 2>&1 &")
    long_call = api.stream(
        "POST", f"/sandboxes/{called['id']}/exec/stream", json={"command": "sleep 999"}
    )
    with terminal(typed_in) as keyboard, terminal(watched), long_call:
        for sandbox in (busy, typed_in, called, watched):
            api.patch(f"/sandboxes/{sandbox['id']}", json={"idle": {"pause_after_s": 3}})

        def a_moment_passes():
            keyboard.send(b" ")
            api.get(f"/sandboxes/{watched['id']}/dir", headers={"Forkyard-Wake": "false"})
            api.get(f"/sandboxes/{watched['id']}/usage")
            time.sleep(0.2)
            return read(api, watched)["state"] == "paused"

        eventually(a_moment_passes)
        for _ in range(10):
            a_moment_passes()
        for sandbox, reason in ((busy, "cpu"), (typed_in, "typing"), (called, "api")):
            assert "paused" not in history(api, sandbox)
            assert eventually(
                lambda s=sandbox, r=reason: a_moment_passes() and read(api, s)["last_activity"] == r
            )

    becomes(api, called, "paused")


def test_a_sandbox_and_its_forks_are_deleted_when_its_lifetime_ends(api):
    sandbox, reprieved = create(api, lifetime_s=600), create(api, lifetime_s=600)
    began, ends = (datetime.fromisoformat(sandbox[key]) for key in ("created_at", "expires_at"))
    assert (ends - began).total_seconds() == pytest.approx(600, abs=10)
    assert set(sandbox["idle"].values()) == {None}
    changed = api.patch(f"/sandboxes/{reprieved['id']}", json={"lifetime_s": None}).json()
    assert (changed["expires_at"], changed["idle"]["pause_after_s"]) == (None, 600)
    (child,) = fork(api, sandbox)
    assert child["expires_at"] == sandbox["expires_at"]

    for each in (child, sandbox):
        api.patch(f"/sandboxes/{each['id']}", json={"lifetime_s": 1}).raise_for_status()
    eventually(
        lambda: [s["id"] for s in api.get("/sandboxes").json()["items"]] == [reprieved["id"]]
    )


def test_idle_times_are_merged_cleared_and_checked(api):
    sandbox = create(api, idle={"stop_after_s": 7200})

    def change(idle):
        return api.patch(f"/sandboxes/{sandbox['id']}", json={"idle": idle})

    assert list(change({"pause_after_s": None}).json()["idle"].values()) == [None, 7200, 86400]
    for bad in ({"pause_after_s": 0}, {"stop_after_s": 10**20}, {"pause": 5}, 5):
        assert "idle" in problem(change(bad), 422, "invalid_request")
    assert list(change(None).json()["idle"].values()) == [600, 3600, 86400]


@pytest.mark.parametrize(
    ("state", "idle", "idle_for_s", "due"),
    [
        ("running", {}, 599, None),
        ("running", {}, 600, "paused"),
        ("running", {}, 3600, "stopped"),
        ("paused", {}, 3599, None),
        ("stopped", {}, 86_400, "archived"),
        ("running", {"archive_after_s": 5}, 5, "archived"),
        ("running", {"pause_after_s": None}, 3599, None),
        ("paused", {"stop_after_s": None, "archive_after_s": None}, 10**8, None),
        ("starting", {}, 10**8, None),
        ("archived", {}, 10**8, None),
    ],
)
def test_the_deepest_step_that_is_due_is_taken(state, idle, idle_for_s, due):
    then = datetime(2030, 1, 1, tzinfo=UTC)
    sandbox = Sandbox(state=state, idle=idle, last_active_at=then, has_disk=True)

    assert sleep.due(sandbox, then + timedelta(seconds=idle_for_s)) == due
