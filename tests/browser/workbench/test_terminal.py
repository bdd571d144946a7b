import re

import pytest
from playwright.sync_api import expect

from tests.support.server import eventually

HOLD_TIMERS = """() => {
  const onTime = setTimeout.bind(window);
  const released = new Promise((resolve) => { window.releaseTimers = resolve; });
  window.setTimeout = (step, ms, ...rest) => onTime(() => released.then(() => step(...rest)), ms);
}"""


class Wire:
    """Stands between the page and its terminal sockets, so that a test can break them."""

    def __init__(self, page):
        self.sockets = []
        self.silenced = set()
        self.down = False
        page.route_web_socket(re.compile("/terminals/"), self._connect)

    def _connect(self, socket):
        if self.down:
            socket.close(code=4503)
            return
        self.sockets.append(socket)
        server = socket.connect_to_server()
        server.on_message(lambda message: socket in self.silenced or socket.send(message))

    def cut(self):
        self.down = True
        self.sockets[-1].close(code=4503)


@pytest.fixture
def wire(page):
    return Wire(page)


def paste(ide, text):
    ide.page.evaluate("text => navigator.clipboard.writeText(text)", text)
    ide.press("Control+Shift+V")


def test_the_screen_and_the_shell_survive_a_reload(ide):
    ide.visit().run("kept=yes; echo before")
    ide.expect_output("before")

    ide.visit().expect_output("before")
    ide.run("echo $kept")
    ide.expect_output("yes")
    expect(ide.terminal_tabs).to_have_count(1)


def test_a_dropped_connection_loses_and_repeats_nothing(ide, wire):
    ide.visit().run("echo before; until [ -e go ]; do sleep .05; done; echo missed; touch done")
    ide.expect_output("before")

    wire.cut()
    expect(ide.terminal.get_by_text("Reconnecting…")).to_be_visible()
    ide.shell("touch go; until [ -e done ]; do sleep .05; done")
    ide.type("echo typed meanwhile\n")
    wire.down = False

    for line in ("typed meanwhile", "missed", "before"):
        ide.expect_output(line)
    assert "offset=" in wire.sockets[-1].url


def test_a_connection_that_goes_silent_is_replaced(ide, wire):
    ide.page.clock.install()
    ide.visit()
    wire.silenced.add(wire.sockets[-1])
    ide.run("echo unheard")

    eventually(lambda: ide.page.clock.fast_forward(5000) or ide.idle(100) or wire.sockets[1:])
    ide.expect_output("unheard")


def test_vim_survives_a_reload_and_a_dropped_connection(ide, wire):
    # More output than the history holds comes first, so the replay cannot start at the beginning.
    ide.visit().run("seq -f %078g 40000; vi -N poem.txt")
    expect(ide.screen).to_contain_text('"poem.txt"')
    ide.type("iroses are red")
    ide.expect_output("roses are red")

    ide.page.reload()
    ide.expect_output("roses are red")
    wire.cut()
    expect(ide.terminal.get_by_text("Reconnecting…")).to_be_visible()
    wire.down = False
    ide.type("\nviolets are blue")
    ide.expect_output("violets are blue")
    ide.expect_output("roses are red")

    ide.press("ArrowUp", "Escape")
    ide.type("A!")
    ide.press("Escape")
    ide.type(":wq\n")
    ide.expect_on_disk("poem.txt", b"roses are red!\nviolets are blue\n")
    ide.expect_output(f"{40000:078}")


def test_ctrl_c_stops_a_flood_that_a_slow_browser_cannot_keep_up_with(ide):
    backlog, sizes = [0], []

    def follow(socket):
        def received(frame):
            if isinstance(frame, bytes):
                sizes.append(len(frame))
                backlog.append(backlog[-1] + len(frame))

        def sent(frame):
            if isinstance(frame, str) and (ack := re.search(r'"ack","bytes":(\d+)', frame)):
                backlog.append(backlog[-1] - int(ack[1]))

        socket.on("framereceived", received)
        socket.on("framesent", sent)

    ide.page.on("websocket", follow)
    ide.visit()
    devtools = ide.page.context.new_cdp_session(ide.page)
    devtools.send("Emulation.setCPUThrottlingRate", {"rate": 6})
    # xterm parses on a timer, so the page falls behind whatever the machine's speed.
    ide.page.evaluate(HOLD_TIMERS)
    ide.run("yes")
    eventually(lambda: ide.idle() or backlog[-1] > 128 * 1024)
    ide.idle(2000)
    assert sum(sizes) < 512 * 1024
    ide.page.evaluate("releaseTimers()")
    eventually(lambda: ide.idle() or sum(sizes) > 512 * 1024)
    ide.press("Control+c")

    ide.expect_prompt()
    assert max(backlog) <= 256 * 1024


def test_a_big_paste_arrives_whole_while_other_terminals_stay_live(ide):
    text = "".join(f"line {number:>14}\n" for number in range(10_000))
    ide.visit().run("echo waiting; until [ -e go ]; do sleep .05; done; cat > pasted")
    ide.expect_output("waiting")
    paste(ide, text)
    ide.press("Control+d")

    ide.button("New terminal").click()
    expect(ide.tab("Terminal 2")).to_have_attribute("aria-selected", "true")
    ide.expect_prompt()
    ide.type("touch go; echo alive\n")
    ide.expect_output("alive")
    assert len(text) == 200_000
    ide.expect_on_disk("pasted", text.encode())


def test_a_query_is_answered_once_and_never_on_replay(ide):
    ide.visit().run(r"printf '\033[6n'")
    expect(ide.screen).to_have_text(re.compile(r"\$\s.*\dR\s*$"))
    ide.press("Control+u")
    ide.expect_prompt()

    for _ in range(3):
        ide.visit()
    ide.run("echo clean")
    ide.expect_output("clean")


def test_a_character_split_in_time_is_drawn_once(ide):
    ide.visit().run(r"printf '\342'; sleep 1; printf '\202'; sleep 1; printf '\254\n'")
    ide.expect_output("€")
    ide.visit().expect_output("€")
    expect(ide.screen).not_to_contain_text("\ufffd")


def test_the_last_line_comes_before_the_exit_and_tabs_close(ide):
    ide.visit().run("seq 100000; exit 3")
    expect(ide.terminal.get_by_text("Exited with code 3")).to_be_visible()
    ide.expect_output("100000")
    ide.button("Close").click()

    ide.button("Open a terminal").click()
    ide.expect_prompt()
    ide.page.get_by_title("Close Terminal 1").click()
    expect(ide.button("Open a terminal")).to_be_focused()
    assert ide.api.get(f"/sandboxes/{ide.id}/terminals").json()["items"] == []


def test_the_program_learns_the_size_of_the_panel(ide):
    def rows():
        return ide.screen.locator("> div").count()

    ide.visit()
    before = rows()
    ide.command("Layout: Make the group taller")
    eventually(lambda: rows() > before)

    ide.run("stty size | cut -d' ' -f1")
    ide.expect_output(str(rows()))


def test_copy_and_links(ide, server):
    # Neither localhost nor this sandbox's own preview, which would open in the frame.
    link = f"http://80-{'a' * 12}.localhost:{server.port}/.forkyard/entered"
    ide.visit().run(f"echo copied; echo {link}")
    ide.expect_output(link)

    def point_at(text):
        box = ide.screen_line(text).bounding_box()
        return box["x"] + 20, box["y"] + box["height"] / 2

    ide.page.mouse.dblclick(*point_at("copied"))
    ide.press("Control+c")
    assert ide.page.evaluate("navigator.clipboard.readText()") == "copied"

    ide.page.mouse.move(*point_at(link))
    expect(ide.terminal.locator(".xterm-cursor-pointer")).to_be_visible()
    ide.page.keyboard.down("Control")
    with ide.page.context.expect_page() as opened:
        ide.page.mouse.click(*point_at(link))
    expect(opened.value).to_have_url(link)
