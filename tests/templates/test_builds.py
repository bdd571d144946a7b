"""Builds from commands: logs, failures, limits and crashes."""

import os
import signal

import psutil
import pytest

from tests.support import host
from tests.support.rest import create, fork, problem, sh
from tests.support.server import eventually
from tests.templates.support import LIMIT_MB, build, log, versions
from workers.builds.apt import AptProgress


def begin(api, name, *commands):
    body = {"template": name, "commands": {"run": list(commands)}}
    response = api.post("/builds?wait=false", json=body)
    assert response.status_code == 202, response.text
    return response.json()["id"]


def test_progress_follows_apt_and_never_goes_back():
    apt = AptProgress()

    apt.read("Get:1 InRelease\n1 upgraded, 1 newly installed, 0 to remove\nGet:1 a\nGet:2 b\n")
    apt.read("Preparing to unpack a.deb ...\nUnpacking a (1.0) ...\n")
    assert apt.done == 0.5
    apt.read("0 upgraded, 9 newly installed, 0 to remove\nGet:1 c\n")
    assert apt.done == 0.5


def test_a_failed_build_keeps_its_log_and_the_version_before(api):
    recipe = {"run": ["echo $GREETING | sudo tee /etc/made"], "env": {"GREETING": "hello"}}
    good = build(api, "tools", commands=recipe)

    noisy = ["yes 0123456789 | head -c 3000000", "echo the cause >&2; false; echo not reached"]
    bad = build(api, "tools", "failed", commands={"run": noisy})

    assert bad["problem"]["detail"] == "Command 2 exited with 1. the cause"
    text = log(api, bad["id"])
    assert len(text) < 1_200_000
    assert "\nthe cause\n==> Failed" in text
    assert len(versions(api, good)) == 1
    build(api, "heavy", commands={"run": ["head -c 5M /dev/urandom >ballast"]})
    assert api.get("/limits").json()["used"]["disk_mb"] >= 5
    made = create(api, template="tools")
    api.patch(f"/sandboxes/{made['id']}", json={"env": {}})
    assert sh(api, fork(api, made)[0], "cat /etc/made; echo $GREETING") == "hello\nhello"

    too_large = {"base": "tools", "run": [f"truncate -s {LIMIT_MB + 1}M big"]}
    assert build(api, "tools", "failed", commands=too_large)["problem"]["code"] == (
        "template_too_large"
    )


def test_a_build_streams_its_log_waits_its_turn_and_can_be_cancelled(api, sandbox):
    first = begin(api, "first", "printf 'early\\n'; sleep 600")
    with api.stream("GET", f"/builds/{first}/log?follow=true") as stream:
        lines = stream.iter_lines()
        assert "early" in lines
        second = begin(api, "second", "true")
        eventually(lambda: "Waiting" in api.get(f"/builds/{second}").json()["step"])
        assert fork(api, sandbox)[0]["state"] == "running"
        again = {"template": "first", "commands": {"run": ["true"]}}
        problem(api.post("/builds", json=again), 409, "build_under_way")
        problem(api.post("/sandboxes", json={"template": "first"}), 409, "template_not_built")

        assert api.post(f"/builds/{first}/cancel").json()["problem"]["code"] == "build_cancelled"
        assert list(lines) == ["==> Failed. It was cancelled."]
    eventually(lambda: api.get(f"/builds/{second}").json()["state"] == "succeeded")


def test_a_build_starts_afresh_when_its_worker_dies(strict_server, api, repository):
    url, _ = repository("gate", {"file": ""})
    wait = f"until git ls-remote --exit-code {url} go; do sleep 0.2; done"
    build_id = begin(api, "hardy", f"echo once >>count; echo begun; {wait}")
    eventually(lambda: "\nbegun" in log(api, build_id))

    worker = psutil.Process(strict_server.pid_of("bulk-worker"))
    os.killpg(os.getpgid(worker.pid), signal.SIGKILL)
    repository("gate", {"file": "open"}, "go")

    eventually(lambda: api.get(f"/builds/{build_id}").json()["finished_at"], 90)
    assert "interrupted" in log(api, build_id)
    assert sh(api, create(api, template="hardy"), "cat count") == "once"


def test_the_number_of_templates_is_bounded(api):
    for number in range(4):
        api.post(f"/builds/{begin(api, f'number-{number}', 'false')}/cancel")

    response = api.post("/builds", json={"template": "more", "commands": {"run": ["true"]}})

    assert "FORKYARD_MAX_TEMPLATES_PER_USER" in problem(response, 409, "quota_exceeded")


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"template": "My App", "commands": {"run": ["true"]}}, 422, "lower-case"),
        ({"template": "python", "commands": {"run": ["true"]}}, 409, "built-in"),
        ({"template": "a"}, 422, "exactly one"),
        ({"template": "a", "commands": {"base": "gentoo", "run": ["true"]}}, 422, "gentoo"),
        ({"template": "a", "image": {"name": "dir:/etc"}}, 422, "registry"),
        ({"template": "a", "image": {"name": "a", "login_secret": "NONE"}}, 422, "NONE"),
        ({"template": "a", "sandbox": {"id": "a" * 12}}, 404, "no sandbox"),
        ({"template": "a", "sandbox": {"id": "a", "exclude": ["../x"]}}, 422, ".."),
    ],
)
def test_a_bad_request_names_its_cause_and_leaves_no_template(api, body, status, cause):
    response = api.post("/builds", json=body)

    assert (response.status_code, cause in response.json()["detail"]) == (status, True)
    assert not any(each["is_yours"] for each in api.get("/templates").json()["items"])


def test_a_template_in_use_gets_warm_sandboxes(strict_server, api):
    build(api, "busy", commands={"run": ["touch made"]})
    version = create(api, template="busy")["template_version"]
    query = "SELECT id FROM sandboxes_sandbox WHERE purpose = 'warm' AND state = 'running' "

    def warm():
        return host.query(strict_server, query + "AND template_version_id = ?", version)

    eventually(lambda: len(warm()) == 2)
    waiting, taken = warm(), create(api, template="busy")
    assert taken["id"] in waiting
    assert (sh(api, taken, "ls"), taken["network"]["egress"]) == ("made", "public")
