"""Who may use the mouse and the keyboard, tried with a client that ignores what it is told."""

import json
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from ide.sockets.rfb import Filter
from tests.desktop.support import Desk, key, pointer
from tests.support.rest import problem
from tests.support.server import eventually

ALT = 0xFFE9
SET_SIZE = struct.pack(">BxHii", 2, 2, -308, -316) + struct.pack(
    ">BxHHBx8xHH4x", 251, *(900, 600), 1, 900, 600
)


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:  # noqa: PT012
        while True:
            socket.recv(30)
    return closed.value.rcvd.code


@pytest.mark.parametrize("view_only", [True, False])
def test_view_only_drops_input_even_when_anyone_may_drive(view_only):
    cut_text = struct.pack(">B3xI6s", 6, 6, b"forced")
    clipboard_request = struct.pack(">B3xiI", 6, -4, 1 << 25 | 1)
    vetting = Filter(view_only=view_only)
    vetting.feed(b"RFB 003.008\n\x01\x01")
    vetting.allow(True)

    for message in (key(ord("x")), pointer(1, 1, 1), cut_text, clipboard_request):
        assert vetting.feed(message) == (b"" if view_only else message)


def test_a_view_only_socket_sees_and_changes_nothing(desk):
    with desk.recorder() as (window, events), desk.viewer("?view_only=true") as viewer:
        desk.sh("printf private | xclip -selection clipboard &>/dev/null")
        x, y = window["x"] + 1, window["y"] + 1
        cut_text = struct.pack(">B3xI6s", 6, 6, b"forced")

        # A byte at a time, so that no message is whole in any frame.
        for byte in key(ord("x")) + pointer(x, y, 1) + pointer(x, y) + cut_text + SET_SIZE:
            viewer.socket.send(bytes([byte]))

        assert b"private" not in viewer.settle()
        assert (viewer.control["may_drive"], viewer.size) == (False, [1280, 800])
        desk.act({"type": "key", "key": "End"})
        assert eventually(events) == ["key End"]
        assert (desk.size(), desk.sh("xclip -o -selection clipboard")) == ((1280, 800), "private")
        viewer.say("take_over")
        assert close_code(viewer.socket) == 4400
        assert desk.get().json()["taken_over"] is False


def test_someone_with_the_viewer_role_cannot_ask_for_control(desk):
    account = desk.server.new_user()
    desk.api.put(f"{desk.path}/shares/{account.name}", json={"role": "viewer"})
    desk.get("/cursor")

    with Desk(desk.server, account, None, desk.sandbox).viewer("?view_only=false") as viewer:
        viewer.until(view_only=True, may_drive=False)
        viewer.say("take_over")
        assert close_code(viewer.socket) == 4400


def test_a_person_watches_takes_over_and_hands_back(desk):
    with desk.recorder() as (_, events), desk.viewer() as person, desk.viewer() as other:
        person.until(agent="working", may_drive=False)
        person.socket.send(key(ord("x")) + SET_SIZE)
        person.say("resize", width=900, height=600)
        person.settle()
        assert desk.size() == (1280, 800)

        person.say("take_over")
        person.until(holder="you", may_drive=True)
        other.until(holder="other", may_drive=False)
        other.socket.send(key(ord("x")))
        other.settle()
        person.socket.send(key(ord("é")) + key(ALT, downs=[1]))
        person.say("resize", width=900, height=600)
        eventually(lambda: desk.size() == (900, 600))
        problem(desk.post({"type": "key", "key": "x"}), 409, "desktop_taken_over")
        assert desk.get("/screenshot").status_code == 200

        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(desk.act, {"type": "type", "text": "é!"}, wait_for_control_s=60)
            person.say("hand_back")
            waiting.result()

        eventually(lambda: "key exclam" in events())
        assert events() == [
            *("key Shift_L", "key eacute", "key Alt_L", "released Alt_L"),
            *("key eacute", "key Shift_L", "key exclam"),
        ]
        # Input is aimed by the last screenshot, so the agent's own size waits for the next.
        assert desk.size() == (900, 600)
        assert desk.act({"type": "screenshot"})[0]["width"] == 1280


def test_taking_over_stops_a_batch_and_closing_the_socket_hands_back(desk):
    actions = [{"type": "move", "x": 11, "y": 400}, *[{"type": "scroll", "dx": 10}] * 190]
    with ThreadPoolExecutor() as pool, desk.viewer() as person:
        running = pool.submit(desk.post, *actions)
        eventually(lambda: desk.get("/cursor").json()["x"] == 11)
        person.say("take_over")

        problem(running.result(), 409, "desktop_taken_over")
        assert running.result().json()["actions_done"] >= 1

    desk.act({"type": "move", "x": 1, "y": 400}, wait_for_control_s=30)


@pytest.mark.parametrize("sent", [b"\xff" + bytes(11), struct.pack(">B3xI", 6, 2**30)])
def test_a_message_that_cannot_be_vetted_ends_the_socket(desk, sent):
    with desk.viewer() as viewer:
        viewer.socket.send(sent)
        assert close_code(viewer.socket) == 4400


def test_a_cdp_address_serves_one_sandbox_for_as_long_as_its_key(desk):
    spare = desk.api.post("/keys", json={"name": "spare"}).json()
    headers = {"Authorization": f"Bearer {spare['secret']}"}
    url = desk.api.post(f"{desk.path}/desktop/cdp", headers=headers).json()["url"]
    another = desk.api.post("/sandboxes").json()["id"]

    for wrong in (url.replace(desk.sandbox["id"], another), url[:-9], url.partition("?")[0]):
        with connect(wrong, proxy=None) as socket:
            assert close_code(socket) == 4401
    desk.api.delete(f"/sandboxes/{another}")

    with connect(url, proxy=None) as socket, desk.viewer() as person:

        def call(method, **params):
            socket.send(json.dumps({"id": 1, "method": method, "params": params}))
            return json.loads(socket.recv(30))

        person.say("take_over")
        person.until(holder="you")
        assert "Chrome" in call("Browser.getVersion")["result"]["product"]
        refused = call("Target.createTarget", url="about:blank")
        assert refused["error"]["message"].startswith("desktop_taken_over")
        desk.api.delete(f"/keys/{spare['id']}")
        assert close_code(socket) == 4401
