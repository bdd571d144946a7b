"""Sandboxes from a Git URL, with their devcontainer.json."""

import json

import pytest

from tests.support.rest import act, create, problem, read, sh
from tests.support.server import eventually
from tests.templates.support import GitHandler, Image, busybox_layer, log

DEVCONTAINER = """// Written as people write them.
{
  "name": "App", /* "image": "not this", */
  "containerEnv": {"SITE": "http://example.org//x", "PATH": "${containerEnv:PATH}:/extra",},
  "postCreateCommand": "echo $SITE >>made; echo token is $GIT_TOKEN",
  "postStartCommand": ["sh", "-c", "echo started >>starts"],
  "forwardPorts": [3000, "db:5432",],
  "features": {},
}
"""


def test_a_private_repository_is_cloned_and_set_up(api, repository):
    url, _ = repository("private-app", {".devcontainer/devcontainer.json": DEVCONTAINER})
    assert "GIT_TOKEN" in problem(
        api.post("/sandboxes", json={"git": {"url": url}}), 422, "clone_failed"
    )
    (sandbox,) = api.get("/sandboxes").json()["items"]
    box = f"/sandboxes/{sandbox['id']}"
    assert sandbox["state"] == "failed"
    problem(api.post(f"{box}/fork"), 409, "no_disk")

    api.put("/secrets/GIT_TOKEN", json={"value": GitHandler.TOKEN})
    api.patch(box, json={"secrets": ["GIT_TOKEN"]})
    sandbox = act(api, sandbox, "start")

    setup = sandbox["setup"]
    assert (sandbox["problem"], setup["folder"]) == (None, "/home/user/private-app")
    assert ["db:5432" in setup["notes"][0], "features" in setup["notes"][1]] == [True, True]
    assert [each["port"] for each in api.get(f"{box}/previews").json()["items"]] == [3000]
    assert sh(api, sandbox, "echo $PATH").endswith(":/bin:/extra")
    assert "token is [secret]" in log(api, setup["build_id"])
    sh(api, sandbox, '! grep -r "$GIT_TOKEN" ~')
    eventually(lambda: sh(api, sandbox, "cat private-app/starts || true") == "started")
    act(api, sandbox, "restart")
    eventually(lambda: sh(api, sandbox, "cat private-app/starts") == "started\nstarted")
    assert sh(api, sandbox, "cat private-app/made") == "http://example.org//x"


def test_a_ref_is_checked_out_and_a_failed_set_up_leaves_it_usable(api, repository):
    repository("app", {".devcontainer.json": "{\n  oops\n}"})
    failing = json.dumps({"postCreateCommand": "echo no way; exit 3"})
    url, commit = repository("app", {".devcontainer.json": failing}, "other")

    assert "line 3" in create(api, git={"url": url})["problem"]["detail"]
    for ref in ("other", commit):
        sandbox = create(api, git={"url": url, "ref": ref})
        assert "exited with 3. no way" in sandbox["problem"]["detail"]
        assert sh(api, sandbox, "git -C app rev-parse HEAD") == commit
    missing = api.post("/sandboxes", json={"git": {"url": url, "ref": "absent"}})
    assert "absent" in problem(missing, 422, "clone_failed")


def test_cancelling_a_command_that_never_ends_lets_the_owner_in(api, repository):
    endless = json.dumps({"postCreateCommand": "sleep 999"})
    url, _ = repository("endless", {".devcontainer.json": endless})
    sandbox = api.post("/sandboxes?wait=false", json={"git": {"url": url}}).json()
    address = f"/builds/{sandbox['setup']['build_id']}"
    eventually(lambda: "postCreateCommand" in api.get(address).json()["step"])

    api.post(f"{address}/cancel")

    assert sh(api, sandbox, "ls") == "endless"


@pytest.mark.timeout(600)
def test_the_image_of_a_devcontainer_becomes_the_template(api, repository, registry):
    image = Image(busybox_layer(), env=["FROM=image"]).push(registry, "dev")
    settings = {"image": image, "postCreateCommand": "echo $FROM >made"}
    url, _ = repository("boxed", {".devcontainer.json": json.dumps(settings)})
    api.timeout = 600

    first, second = (create(api, git={"url": url}) for _ in range(2))

    assert first["problem"] is None
    assert first["template_version"] == second["template_version"]
    assert sh(api, second, "cat boxed/made; ls /usr/bin/git 2>/dev/null; id -un") == "image\nuser"


def test_a_stop_ends_a_set_up_and_a_start_takes_it_up_again(api, repository):
    slow = {"postCreateCommand": "test -e tried || { touch tried; echo waiting; sleep 600; }"}
    url, _ = repository("slow", {".devcontainer.json": json.dumps(slow)})
    sandbox = api.post("/sandboxes?wait=false", json={"git": {"url": url}}).json()
    eventually(lambda: "\nwaiting" in log(api, sandbox["setup"]["build_id"]))
    assert read(api, sandbox)["progress"]["step"].startswith("postCreateCommand")

    assert act(api, sandbox, "stop")["state"] == "stopped"

    assert act(api, sandbox, "start")["setup"]["is_done"]


@pytest.mark.parametrize(
    ("git", "cause"),
    [
        ({"url": "git@example.org:a/b.git"}, "SSH"),
        ({"url": "file:///etc"}, "https://"),
        ({"url": "https://hush@example.org/a"}, "GIT_TOKEN"),
        ({"url": "https://example.org/a", "ref": "--upload-pack=x"}, "branch"),
    ],
)
def test_a_bad_address_is_refused(api, git, cause):
    assert cause in problem(api.post("/sandboxes", json={"git": git}), 422, "invalid_request")
