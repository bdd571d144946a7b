"""Who may hold a socket, and the watch and events sockets."""

import json

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from tests.datapath.support import Box, closing_words, open_socket
from tests.support.server import PLAIN_HTTP

HOME = "/home/user"


def hear(socket, **wanted):
    """Skip to the first message that has these fields."""
    while not wanted.items() <= (message := json.loads(socket.recv(30))).items():
        pass
    return message


def watch(socket, path):
    socket.send(json.dumps({"type": "watch", "path": path}))
    return hear(socket, path=path)


@pytest.fixture
def browser(server, account):
    with httpx.Client(base_url=server.url, **PLAIN_HTTP, follow_redirects=True) as client:
        client.get(server.login_link(account))
        yield client


def cookie_socket(server, browser, origin):
    cookie = "; ".join(f"{name}={value}" for name, value in browser.cookies.items())
    return open_socket(server, "/ws/events", origin=origin, additional_headers={"Cookie": cookie})


def test_a_cookie_counts_only_from_our_own_origin(server, browser):
    with cookie_socket(server, browser, server.url) as socket:
        socket.send('{"type": "ping"}')
        hear(socket, type="pong")
    for origin in (None, "null", "https://example.org", "http://localhost:1"):
        with pytest.raises(InvalidStatus, match="403"):
            cookie_socket(server, browser, origin)


def test_signing_out_closes_the_socket(server, browser):
    with cookie_socket(server, browser, server.url) as socket:
        browser.get("/")
        [token] = [value for name, value in browser.cookies.items() if "csrf" in name]
        browser.post("/logout", headers={"X-CSRFToken": token})
        assert closing_words(socket) == (4401, "unauthenticated")


def test_revoking_a_key_closes_its_sockets_and_no_others(box):
    key = box.api.post("/keys", json={"name": "short-lived"}).json()
    terminal = box.terminal("cat")
    kept = box.view(terminal)
    with open_socket(box.server, f"/ws{box.url}/terminals/{terminal}", key["secret"]) as revoked:
        hear(revoked, type="replay")
        box.api.delete(f"/keys/{key['id']}")
        assert closing_words(revoked) == (4401, "unauthenticated")
    kept.type("here\n").until("here")


def test_strangers_are_told_nothing(box, account):
    for route in ("/watch", f"/terminals/{box.terminal()}"):
        for key, expected in {
            None: (4401, "unauthenticated"),
            "fy_0": (4401, "unauthenticated"),
            account.key: (4404, "sandbox_not_found"),
        }.items():
            with open_socket(box.server, f"/ws{box.url}{route}", key) as socket:
                assert closing_words(socket) == expected
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(box.server, "/ws/nothing", account.key)


def test_a_socket_follows_its_sandbox_and_never_wakes_it(server, owner):
    with Box.created(server, owner) as box, open_socket(server, "/ws/events", owner.key) as events:
        watching = box.socket("/watch")
        box.post("/pause")
        assert closing_words(watching) == (4409, "sandbox_not_running")
        assert closing_words(box.socket("/watch")) == (4409, "sandbox_not_running")
        assert box.api.get(box.url).json()["state"] == "paused"
        hear(events, type="sandbox.changed", id=box.id)
        box.api.delete(box.url)
        hear(events, type="sandbox.deleted", id=box.id)


def test_changes_are_reported_by_folder(box):
    box.sh("mkdir quiet")
    socket = box.socket("/watch")
    assert watch(socket, HOME)["type"] == watch(socket, HOME)["type"] == "watching"
    box.sh("touch quiet/unseen; echo x > by-shell")
    assert hear(socket, type="changed") == {"type": "changed", "path": HOME, "names": ["by-shell"]}
    box.put("by-api", b"x")
    hear(socket, names=["by-api"])
    box.sh("seq 5000 | xargs touch")
    hear(socket, names=None)


def test_unwatching_affects_one_socket(box):
    box.sh("mkdir a b")
    first, second = box.socket("/watch"), box.socket("/watch")
    watch(first, f"{HOME}/a")
    watch(second, f"{HOME}/a")
    first.send(json.dumps({"type": "unwatch", "path": f"{HOME}/a"}))
    watch(first, f"{HOME}/b")
    box.sh("touch a/x")
    hear(second, names=["x"])
    box.sh("touch b/y")
    assert hear(first, type="changed")["names"] == ["y"]


@pytest.mark.parametrize("removal", ["rm -r a", "mv a elsewhere"])
def test_a_folder_that_goes_can_be_watched_again(box, removal):
    box.sh("mkdir -p a/b")
    socket = box.socket("/watch")
    folders = {f"{HOME}/a", f"{HOME}/a/b"}
    for folder in folders:
        watch(socket, folder)
    box.sh(removal)
    assert {hear(socket, code="file_not_found")["path"] for _ in folders} == folders
    box.sh("mkdir a")
    assert watch(socket, f"{HOME}/a")["type"] == "watching"
    box.sh("touch a/back")
    hear(socket, names=["back"])


def test_what_cannot_be_watched(box):
    socket = box.socket("/watch")
    assert watch(socket, "/missing")["code"] == "file_not_found"
    assert watch(socket, "/root")["code"] == "permission_denied"
    assert watch(socket, "/etc/passwd")["code"] == "not_a_directory"
    socket.send(json.dumps({"type": "watch", "path": "a\0b"}))
    assert closing_words(socket) == (4400, "bad_message")
