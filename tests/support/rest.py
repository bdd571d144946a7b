"""Short forms of the REST calls that tests make most."""


def create(api, **options):
    response = api.post("/sandboxes", json=options)
    assert response.status_code == 201, response.text
    return response.json()


def act(api, sandbox, action):
    response = api.post(f"/sandboxes/{sandbox['id']}/{action}")
    assert response.status_code == 200, response.text
    return response.json()


def fork(api, sandbox, **options):
    response = api.post(f"/sandboxes/{sandbox['id']}/fork", json=options)
    assert response.status_code == 201, response.text
    return response.json()["items"]


def checkpoint(api, sandbox, **options):
    response = api.post(f"/sandboxes/{sandbox['id']}/checkpoints", json=options)
    assert response.status_code == 201, response.text
    return response.json()


def checkpoints(api, sandbox):
    """Newest first."""
    return api.get(f"/sandboxes/{sandbox['id']}/checkpoints").json()["items"]


def restore(api, sandbox, checkpoint):
    response = api.post(
        f"/sandboxes/{sandbox['id']}/restore", json={"checkpoint": checkpoint["id"]}
    )
    assert response.status_code == 200, response.text
    return response.json()


def read(api, sandbox):
    response = api.get(f"/sandboxes/{sandbox['id']}")
    assert response.status_code == 200, response.text
    return response.json()


def execute(api, sandbox, command, **options):
    response = api.post(f"/sandboxes/{sandbox['id']}/exec", json={"command": command, **options})
    assert response.status_code == 200, response.text
    return response.json()


def sh(api, sandbox, command, **options):
    """The output of a command that must succeed."""
    result = execute(api, sandbox, command, **options)
    assert result["exit_code"] == 0, result
    return result["stdout"].strip()


def history(api, sandbox):
    """The audit trail's actions, oldest first."""
    entries = api.get(f"/sandboxes/{sandbox['id']}/audit").json()["items"]
    return [entry["action"].removeprefix("sandbox.") for entry in reversed(entries)]


def problem(response, status, code):
    """The detail of a problem document that must have this status and code."""
    assert (response.status_code, response.json().get("code")) == (status, code), response.text
    assert response.headers["Content-Type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]
