"""An admin acts on somebody else's sandboxes, on the real server."""

import pytest

from tests.support import rest
from tests.support.rest import problem
from tests.support.server import eventually


@pytest.fixture
def admin(server):
    with server.client(server.new_user(admin=True)) as client:
        yield client


def test_quotas_hold_and_sandboxes_are_stopped_and_deleted(api, account, admin):
    user = f"/admin/users/{account.name}"
    small = {"sandboxes": 2, "memory_mb": 256, "disk_mb": 128}
    assert admin.put(f"{user}/quotas", json=small).json()["quotas"] == small
    assert "memory_mb" in problem(
        admin.put(f"{user}/quotas", json={"memory_mb": 0}), 422, "invalid_request"
    )

    sandbox = rest.create(api, env={"TOKEN": "hidden-value"})
    box = f"/admin/sandboxes/{sandbox['id']}"
    assert (sandbox["memory_mb"], sandbox["disk_mb"]) == (256, 128)
    assert api.get("/limits").json()["max_sandboxes"] == 2
    assert "256 of at most 256 MB" in problem(api.post("/sandboxes"), 409, "quota_exceeded")
    too_large = api.post("/sandboxes", json={"disk_mb": 129})
    assert "with your quota" in problem(too_large, 422, "invalid_size")
    listed = admin.get("/admin/sandboxes", params={"owner": account.name})
    assert [item["id"] for item in listed.json()["items"]] == [sandbox["id"]]
    assert "hidden-value" not in listed.text

    rest.sh(api, sandbox, "echo kept >note")
    assert admin.post(f"{box}/stop").json()["state"] == "stopped"
    assert admin.put(f"{user}/quotas", json={}).json()["quotas"]["memory_mb"] is None
    assert rest.sh(api, sandbox, "cat note") == "kept"

    paused = rest.act(api, rest.create(api), "pause")
    assert admin.patch(f"/users/{account.name}", json={"active": False}).is_success
    stopped = {"owner": account.name, "state": "stopped"}
    eventually(lambda: len(admin.get("/admin/sandboxes", params=stopped).json()["items"]) == 2)
    assert admin.patch(user, json={"active": True}).json()["active"]
    assert rest.read(api, paused)["state"] == "stopped"

    assert admin.delete(box).status_code == 204
    problem(api.get(f"/sandboxes/{sandbox['id']}"), 404, "sandbox_not_found")
    problem(admin.post(f"{box}/archive"), 404, "sandbox_not_found")
    by_admin = {"actor": admin.get("/me").json()["username"], "sandbox": sandbox["id"]}
    log = admin.get("/admin/audit", params=by_admin).json()["items"]
    assert [entry["action"] for entry in reversed(log)] == [
        *("admin.stop", "sandbox.stopped", "sandbox.stopped", "sandbox.deleted", "admin.delete")
    ]


def test_a_demoted_admin_loses_the_area_and_their_invitations(api, account, admin):
    user = f"/admin/users/{account.name}"
    assert admin.patch(user, json={"admin": True}).json()["admin"]
    invitation = api.post("/invitations").json()
    problem(api.patch(user, json={"admin": False}), 409, "cannot_demote_self")

    admin.patch(user, json={"admin": False})

    problem(api.get("/admin/users"), 403, "admin_required")
    problem(api.patch(user, json={}), 403, "admin_required")
    problem(admin.delete(f"/invitations/{invitation['id']}"), 404, "invitation_not_found")
