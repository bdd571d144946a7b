"""The desktop SDK, which brings up its own display, and streams it through noVNC."""

import socket
import struct

import pytest
from e2b_desktop import Sandbox
from websockets.sync.client import connect

from tests.e2b.support import build_starter, visit
from tests.support.server import eventually


@pytest.fixture
def desktop(api):
    build_starter(api, "desktop")
    with Sandbox.create(resolution=(800, 600)) as made:
        yield made


def test_control_and_stream(server, desktop):
    assert desktop.get_screen_size() == (800, 600)
    assert struct.unpack(">II", desktop.screenshot()[16:24]) == (800, 600)
    desktop.move_mouse(123, 234)
    assert desktop.get_cursor_position() == (123, 234)
    assert desktop.files.exists("/etc/chromium.d/forkyard")

    desktop.commands.run("xfce4-terminal -T Typing -x sh -c 'head -1 >typed'", background=True)
    title = "xdotool getactivewindow getwindowname || true"
    eventually(lambda: desktop.commands.run(title).stdout == "Typing\n", 90)
    desktop.write("Hello", delay_in_ms=10)
    desktop.press("enter")
    eventually(lambda: desktop.commands.run("cat typed || true").stdout == "Hello\n")

    desktop.stream.start()
    host = desktop.get_host(6080)
    assert f"//{host}/vnc.html" in desktop.stream.get_url()
    assert "noVNC" in visit(server, desktop, 6080, "/vnc.html").text
    line = socket.create_connection(("127.0.0.1", server.port))
    with connect(f"ws://{host}/websockify", sock=line, origin=f"http://{host}") as viewer:
        assert viewer.recv(30).startswith(b"RFB 003")
    desktop.stream.stop()
