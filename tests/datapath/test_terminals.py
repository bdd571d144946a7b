import time

import pytest

from guest.protocol import WINDOW
from guest.terminal import MAX_LEAD, PIECE
from tests.datapath.support import Viewer, closing_words, flat_memory, problem
from tests.support.server import eventually

KIB = 1024


def shell(box, **query):
    terminal = box.terminal()
    return terminal, box.view(terminal, **query).until("$ ")


def test_a_shell_has_a_real_terminal(box):
    _, viewer = shell(box, cols=100, rows=30)
    viewer.type("echo $TERM $(stty size) $(stat -c %U $(tty)) >/dev/tty\n")
    viewer.until("xterm-256color 30 100 user")
    viewer.tell(type="resize", cols=61, rows=17)
    viewer.type("stty size\n").until("17 61")
    viewer.tell(type="ping")
    viewer.until_notice("pong")


def test_terminals_are_listed_until_they_exit(box):
    first, viewer = shell(box)
    second = box.terminal("sleep 100", cols=90)

    def listed():
        return [(t["id"], t["cols"]) for t in box.api.get(f"{box.url}/terminals").json()["items"]]

    assert listed() == [(first, 80), (second, 90)]
    assert viewer.type("exit 7\n").until_notice("exit")["exit_code"] == 7
    assert (list(viewer.socket), viewer.socket.close_code) == ([], 1000)
    assert listed() == [(second, 90)]


def test_ctrl_c_stops_a_flood_to_a_slow_reader_within_a_window(box):
    _, viewer = shell(box)
    viewer.type("yes\n")
    with flat_memory(box.server):
        for _ in range(60):
            viewer.read()
            time.sleep(0.05)
    viewer.output.clear()
    viewer.type("\x03")
    time.sleep(0.2)
    viewer.until("$ ")
    # What stands between the key and the prompt is bounded, however long the flood has run.
    # It is the window, the program's lead, the read that crosses that, and the pty's own buffer.
    assert len(viewer.output) < WINDOW + MAX_LEAD + PIECE + 72 * KIB
    assert [notice["type"] for notice in viewer.notices] == ["replay"]


def test_no_more_than_a_window_is_sent_without_acknowledgement(box):
    viewer = box.view(box.terminal("read; yes")).type("\n")
    while len(viewer.output) <= 64 * KIB:
        viewer.read(ack=False)
    with pytest.raises(TimeoutError):  # noqa: PT012
        while True:
            viewer.read(timeout=1, ack=False)
    assert len(viewer.output) <= 256 * KIB


@pytest.mark.parametrize("lines", [20_000, 100_000])
def test_a_paste_waits_for_its_reader_and_holds_up_nobody(box, lines):
    paste = "".join(f"{number:09}\n" for number in range(lines))
    viewer = box.view(box.terminal("until [ -e go ]; do sleep 0.1; done; cat > p"))
    _, other = shell(box)
    data = paste.encode() + b"\x04"
    for start in range(0, len(data), 32 * KIB):
        if start == 192 * KIB:
            other.type("echo $((6*7)); touch go\n").until("42")
        while start + 32 * KIB - viewer.input_acknowledged > 128 * KIB:
            viewer.read()
        viewer.socket.send(data[start : start + 32 * KIB])
    assert viewer.until_notice("exit")["exit_code"] == 0
    assert box.get("p").text == paste


def test_a_query_is_never_replayed(box):
    terminal, viewer = shell(box)
    before = viewer.position
    viewer.type(r"printf '\033[6n'; echo $((6*7))" + "\n").until("\x1b[6n42")
    for query in ({}, {}, {"offset": before}):
        assert b"\x1b[6n" not in box.view(terminal, **query).until("42").output


def test_only_the_viewer_who_is_typing_is_asked(box):
    terminal, typist = shell(box)
    onlooker = box.view(terminal).until("$ ")
    typist.type(r"printf '\033[6n'; echo $((6*7))" + "\n").until("\x1b[6n42")
    assert b"\x1b[6n" not in onlooker.until("42").output


def test_a_character_written_slowly_is_whole_live_and_after_a_reload(box):
    terminal = box.terminal(
        r"stty -echo; printf '<\342'; read; printf '\202'; read; printf '\254>'; read"
    )
    live = box.view(terminal).until("<")
    live.type("\n")
    midway = box.view(terminal).until("<")
    live.type("\n")
    for viewer in (live, midway):
        assert viewer.until(">").output.decode() == "<€>"
    assert box.view(terminal).until(">").output == live.output


def test_the_last_line_arrives_before_the_exit(box):
    viewer = box.view(box.terminal("read; seq 1 100000")).type("\n")
    viewer.until_notice("exit")
    assert viewer.output.split() == [b"%d" % number for number in range(1, 100_001)]


def test_a_slow_viewer_gets_the_end_too(box):
    terminal = box.terminal("read; seq 1 30000")
    viewer = Viewer(box.socket(f"/terminals/{terminal}", max_queue=1)).type("\n")
    eventually(lambda: not box.api.get(f"{box.url}/terminals").json()["items"])
    time.sleep(3)
    viewer.until_notice("exit")
    assert (list(viewer.socket), viewer.socket.close_code) == ([], 1000)
    assert viewer.output.endswith(b"\n30000\r\n")


def test_a_viewer_that_comes_after_the_exit_still_gets_the_output(box):
    terminal = box.terminal("seq 1 100000; exit 2")
    eventually(lambda: not box.api.get(f"{box.url}/terminals").json()["items"])
    viewer = box.view(terminal)
    assert viewer.until_notice("exit")["exit_code"] == 2
    assert viewer.output.endswith(b"\n100000\r\n")


def test_a_viewer_that_never_reads_holds_up_nobody_and_is_reset(box):
    terminal = box.terminal("read; seq 1 500000; read")
    stuck = box.view(terminal)
    stuck.until_notice("replay")
    second = box.view(terminal).type("\n").until("\n500000\r\n")
    assert len(second.output.split()) == 500_000
    assert stuck.until_notice("replay")["reset"] is True
    stuck.until("\n500000\r\n")
    assert stuck.position == second.position


def test_a_lone_stalled_viewer_stops_holding_the_program_back(box):
    box.view(box.terminal("read; seq 1 500000; touch finished")).type("\n")
    assert box.run("sleep 1; test -e finished")["exit_code"] == 1
    eventually(lambda: box.get("finished").status_code == 200)


def test_resuming_gives_only_what_was_missed(box):
    terminal = box.terminal("printf one; until [ -e go ]; do sleep 0.05; done; printf two; read")
    first = box.view(terminal).until("one")
    first.socket.close()
    box.put("go", b"")
    resumed = box.view(terminal, offset=first.position).until("two")
    assert (resumed.output, resumed.notices[0]["reset"], resumed.position) == (b"two", False, 6)
    assert box.view(terminal, offset=999).until("onetwo").notices[0]["reset"] is True


def test_a_full_screen_program_comes_back_after_its_history_is_gone(box):
    program = """
import curses
def main(screen):
    screen.addstr(0, 0, "HEADER")
    for number in range(100000):
        screen.addstr(5, 0, str(number % 7) * 3 + str(number) + "ab"[number % 2] * 3)
        screen.refresh()
    screen.addstr(6, 0, "FINISHED")
    while True:
        screen.getch()
curses.wrapper(main)"""
    box.put("program.py", program)
    terminal = box.terminal("python3 program.py")
    box.view(terminal).until("FINISHED").socket.close()
    viewer = box.view(terminal)
    length = viewer.until_notice("replay")["length"]
    viewer.until("HEADER")
    assert b"\x1b[?1049h" in viewer.output[:200]
    assert viewer.output.index(b"HEADER") >= length


def test_closing_a_terminal_ends_its_processes(box):
    terminal, viewer = shell(box)
    viewer.type("sleep 999 & nohup sleep 999 & wait\n")
    eventually(lambda: box.count("sleep 999") == 2)
    assert box.api.delete(f"{box.url}/terminals/{terminal}").status_code == 204
    assert box.count("sleep 999") == 0
    viewer.until_notice("exit")
    assert problem(box.api.delete(f"{box.url}/terminals/{terminal}")) == (404, "terminal_not_found")
    assert closing_words(box.view(terminal).socket) == (4404, "terminal_not_found")


def test_terminals_are_counted(box):
    for _ in range(64):
        box.terminal("exec sleep 100")
    assert problem(box.post("/terminals")) == (409, "too_many_terminals")


@pytest.mark.parametrize(
    "message",
    [
        "{",
        "[]",
        '{"type":"dance"}',
        '{"type":"resize","cols":0,"rows":9}',
        '{"type":"ack","bytes":9}',
    ],
)
def test_a_bad_message_closes_the_socket_but_not_the_terminal(box, message):
    terminal = box.terminal("cat")
    socket = box.view(terminal).socket
    socket.send(message)
    assert closing_words(socket) == (4400, "bad_message")
    box.view(terminal).type("alive\n").until("alive\r\nalive")


def test_bad_options(box):
    assert problem(box.post("/terminals", cols=10**6)) == (422, "invalid_request")
    assert problem(box.post("/terminals", cwd="missing")) == (422, "invalid_cwd")
    assert closing_words(box.view(box.terminal(), offset="x").socket) == (4400, "bad_message")


def test_a_viewer_that_keeps_up_in_fits_and_starts_misses_nothing(box):
    viewer = box.view(box.terminal("read; yes | tr -d '\\n' | head -c 20000000; echo END")).type(
        "\n"
    )
    while b"END" not in viewer.output[-8:]:
        viewer.read()
        time.sleep(0.004)

    assert [notice["type"] for notice in viewer.notices].count("replay") == 1
    assert viewer.output.count(b"y") == 20_000_000
