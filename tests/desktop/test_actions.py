"""The computer-use API, checked by what programs in the sandbox receive."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.sync.client import connect

from guest.desktop import keys
from tests.desktop.support import FORM, pixels
from tests.support.rest import problem
from tests.support.server import eventually

ORANGE = (255, 128, 0)
# More distinct characters than there are keys to borrow, several times over.
TEXT = (
    "Hello, <World> ~|{}\"'\\ é É ß Привет αΩ こんにちは世界 한국어 مرحبا 😀👍🏽 €\n"
    + "".join(map(chr, range(0x4E00, 0x4E00 + 150)))
    + "\n"
)


def test_a_form_is_filled_in_through_the_api_alone(desk):
    desk.serve_form()

    opened, *_ = desk.act(
        {"type": "open_url", "url": FORM},
        {"type": "click", "x": 600, "y": 300},
        {"type": "type", "text": "a mistake"},
        {"type": "key", "key": "CTRL+A"},
        {"type": "type", "text": f"{TEXT}\tZoë"},
        {"type": "key", "key": "Tab"},
        {"type": "key", "key": "space"},
        {"type": "click", "x": 600, "y": 750},
    )

    assert (opened["loaded"], opened["window"]["app"]) == (True, "Chromium")
    submitted = json.loads(eventually(lambda: desk.read("submitted.json")))
    assert submitted == {"story": TEXT, "name": "Zoë", "agreed": "on"}
    assert [port["port"] for port in desk.api.get(f"{desk.path}/ports").json()["items"]] == [8000]
    closed = desk.post({"type": "open_url", "url": "http://127.0.0.1:8001/"})
    assert "ERR_CONNECTION_REFUSED" in problem(closed, 424, "page_failed")


def test_any_text_reaches_a_terminal_even_with_caps_lock_on(desk):
    desk.act(
        {"type": "launch", "command": "xfce4-terminal -x sh -c 'cat >draft; mv draft typed'"},
        {"type": "key", "key": "Caps_Lock"},
        {"type": "type", "text": TEXT},
        {"type": "key", "key": "Caps_Lock"},
        {"type": "key", "key": "ctrl+d"},
    )

    assert eventually(lambda: desk.read("typed")) == TEXT
    eventually(lambda: not desk.window("Terminal"))


def test_clicks_keep_their_places_while_the_window_manager_is_slow(desk):
    with desk.recorder() as (window, events):
        desk.sh("pkill -STOP xfwm4; (sleep 1; pkill -CONT xfwm4) &>/dev/null &")

        desk.act(*({"type": "click", "x": window["x"] + n, "y": window["y"] + n} for n in (9, 99)))

        eventually(lambda: len(events()) >= 4)
        assert events() == ["down 1 9 9", "up 9 9", "down 1 99 99", "up 99 99"]


def test_the_pointer_and_the_keys_reach_a_window(desk):
    with desk.recorder() as (window, events):

        def at(x, y):
            return {"x": window["x"] + x, "y": window["y"] + y}

        *_, cursor = desk.act(
            {"type": "click", **at(10, 20), "button": "right"},
            {"type": "double_click", **at(100, 100)},
            {"type": "drag", **at(200, 50), "to_x": at(300, 0)["x"], "to_y": at(0, 250)["y"]},
            {"type": "scroll", "dy": 2, "hold": "ctrl"},
            {"type": "key", "key": "shift+ArrowLeft"},
            {"type": "move", **at(5, 6)},
            {"type": "cursor_position"},
        )

        eventually(lambda: "key Left" in events())
        assert events() == [
            *("down 3 10 20", "down 1 100 100", "up 100 100", "double", "up 100 100"),
            *("down 1 200 50", "up 300 250", "key Control_L", *["down 5 300 250 ctrl"] * 2),
            *("key Shift_L", "key Left"),
        ]
        assert cursor == {"type": "cursor_position", **at(5, 6)}
        assert desk.get("/cursor").json() == at(5, 6)
        assert desk.get("/windows").json()["items"][0] == window
        assert (window["title"], window["width"], window["focused"]) == (
            "Recorder é日本",
            400,
            True,
        )


def test_screenshots_are_whole_or_a_region_and_scaled(desk):
    with desk.recorder() as (window, _):
        x, y = window["x"], window["y"]
        region = {"x": x, "y": y, "width": 800 - x + 80, "height": 300}

        def shot(**params):
            return pixels(desk.get("/screenshot", **params).content)

        eventually(lambda: shot(x=x, y=y, width=2, height=1) == [[ORANGE] * 2])
        whole, quarter = shot(), shot(scale=0.25)
        (inline,) = desk.act({"type": "screenshot", "region": region, "scale": 0.5})

    assert (len(whole[0]), len(whole), len(quarter[0]), len(quarter)) == (1280, 800, 320, 200)
    assert whole[y][x] == whole[y + 299][x + 399] == ORANGE != whole[y + 299][x + 400]
    assert quarter[(y + 150) // 4][(x + 200) // 4] == ORANGE != quarter[(y + 150) // 4][x // 4 - 3]
    half = pixels(base64.b64decode(inline["png"]))
    assert (len(half), half[0][0], half[149][199]) == (150, ORANGE, ORANGE)
    assert half[0][201] != ORANGE


def test_a_bad_batch_does_nothing_and_says_why(desk):
    desk.api.post(f"{desk.path}/desktop/action", json={"type": "move", "x": 3, "y": 400})
    small = {"type": "resize", "width": 640, "height": 480}

    for *actions, code, words in [
        ({"type": "click", "x": 1280, "y": 0}, "off_screen", "actions.1 (click): (1280, 0) is off"),
        ({"type": "drag", "to_x": 5, "to_y": -1}, "off_screen", "1280x800"),
        (small, {"type": "move", "x": 700, "y": 0}, "off_screen", "640x480"),
        ({"type": "key", "key": "ctrl+entr"}, "invalid_request", "Did you mean 'Enter'"),
        ({"type": "click", "x": 1}, "invalid_request", "both `x` and `y`"),
        ({"type": "type", "text": "\x1b"}, "invalid_request", "U+001B"),
        ({"type": "open_url", "url": "example.org"}, "invalid_request", "must start with"),
        ({"type": "teleport"}, "invalid_request", "actions.1"),
    ]:
        assert words in problem(desk.post({"type": "move", "x": 9, "y": 9}, *actions), 422, code)

    assert (desk.get("/cursor").json(), desk.size()) == ({"x": 3, "y": 400}, (1280, 800))
    problem(desk.get("/screenshot", x=1200, y=0, width=81, height=1), 422, "off_screen")
    problem(desk.get("/screenshot", x=0), 422, "invalid_request")
    problem(desk.post({"type": "focus_window", "id": 1}), 404, "window_not_found")


def test_a_batch_stops_at_a_failure_and_a_retry_does_not_repeat_it(desk):
    actions = (
        {"type": "move", "x": 7, "y": 400},
        {"type": "launch", "command": "echo ran >>runs; no-such-program"},
        {"type": "move", "x": 8, "y": 400},
    )

    failed, again = (desk.post(*actions, headers={"Idempotency-Key": "once"}) for _ in range(2))

    assert "no-such-program: command not found" in problem(failed, 422, "launch_failed")
    assert (failed.json()["failed_action"], failed.json()["actions_done"]) == (1, 1)
    assert (again.json(), desk.read("runs")) == (failed.json(), "ran\n")
    assert desk.get("/cursor").json()["x"] == 7


def test_a_template_with_no_desktop_says_so(api, sandbox):
    path = f"/sandboxes/{sandbox['id']}/desktop"

    assert "`desktop` template" in problem(api.get(f"{path}/screenshot"), 409, "no_desktop")
    assert api.get(path).json()["installed"] is False


@pytest.mark.parametrize(
    ("chord", "keysyms"),
    [
        ("A", [0x41]),
        ("Control+A", [0xFFE3, 0x61]),
        ("ctrl++", [0xFFE3, 0x2B]),
        ("ctrl + minus", [0xFFE3, 0x2D]),
        ("PAGEDOWN", [0xFF56]),
        ("alt+F4", [0xFFE9, 0xFFC1]),
        ("asciitilde", [0x7E]),
    ],
)
def test_chords_are_read_as_agents_write_them(chord, keysyms):
    assert keys.of_chord(chord) == keysyms


def test_big_pictures_and_cdp_messages_do_not_pile_up_in_process_1(desk):
    def growth_mb(work, count):
        def peak_mb():
            return int(desk.sh("grep VmHWM /proc/1/status").split()[1]) // 1024

        before = peak_mb()
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(work, range(count)))
        return peak_mb() - before

    def echo(_):
        text = "x" * 20_000_000
        with connect(url, proxy=None, max_size=None) as socket:
            socket.send(json.dumps({"id": 1, "method": f"No.{text}"}))
            assert text in socket.recv(60)

    url = desk.api.post(f"{desk.path}/desktop/cdp").json()["url"]
    assert growth_mb(echo, 2) < 15
    desk.act({"type": "resize", "width": 4096, "height": 4096})
    try:
        assert growth_mb(lambda _: desk.get("/screenshot").raise_for_status(), 4) < 300
    finally:
        desk.act({"type": "resize", "width": 1280, "height": 800})
