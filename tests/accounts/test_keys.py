import re

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect


def bearer(key):
    return {"Authorization": f"Bearer {key['secret']}"}


def test_a_key_is_shown_once_and_works_until_revoked(api, account):
    key = api.post("/keys", json={"name": " laptop "}).json()
    assert re.fullmatch("fy_[0-9a-f]{40}", key["secret"])
    assert (key["name"], key["last_used_at"]) == ("laptop", None)

    assert api.get("/me", headers=bearer(key)).json()["username"] == account.name
    listing = api.get("/keys")
    newest = listing.json()["items"][0]
    assert key["secret"] not in listing.text
    assert key["secret"].startswith(newest["prefix"])
    assert newest["last_used_at"] is not None

    assert api.delete(f"/keys/{key['id']}").status_code == 204
    assert api.get("/me", headers=bearer(key)).status_code == 401


def test_revoking_a_key_closes_its_sockets(server, api):
    key = api.post("/keys", json={"name": "agent"}).json()
    with connect(f"{server.ws_url}/ws/events", additional_headers=bearer(key)) as feed:
        feed.send('{"type": "ping"}')
        feed.recv(timeout=20)

        api.delete(f"/keys/{key['id']}")

        with pytest.raises(ConnectionClosed):
            [feed.recv(timeout=20) for _ in range(5)]
        assert feed.close_code == 4401


def test_not_even_an_admin_sees_or_revokes_anothers_key(api, admin):
    key = api.post("/keys", json={"name": "mine"}).json()

    assert key["id"] not in admin.get("/keys").text
    for key_id in (key["id"], "000000000000", "a%00"):
        assert admin.delete(f"/keys/{key_id}").json()["code"] == "key_not_found"
    assert api.get("/me", headers=bearer(key)).status_code == 200


def test_a_retried_call_makes_one_key(api):
    first, again = (
        api.post("/keys", json={"name": "ci"}, headers={"Idempotency-Key": "1"}) for _ in range(2)
    )
    assert first.json() == again.json()
    assert [key["name"] for key in api.get("/keys").json()["items"]].count("ci") == 1


def test_unfit_names_are_refused(api):
    for name in ("", "   ", "x" * 81, "a\0", 7, None):
        answer = api.post("/keys", json={"name": name})
        assert answer.status_code == 422
        assert "name" in answer.json()["detail"]
