"""`forkyard shell`, on a real pty."""

import os
import select
import signal
import subprocess
import termios

import pytest

from tests.support.server import FORKYARD, eventually


class Shell:
    def __init__(self, sandbox, env):
        self.keyboard, self.tty = os.openpty()
        termios.tcsetwinsize(self.tty, (30, 100))
        self.modes = termios.tcgetattr(self.tty)
        self.screen = b""
        command = ["setsid", "--ctty", *FORKYARD, "shell", sandbox.id]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.tty)
        self.process = subprocess.Popen(command, env=env, **streams)

    def type(self, keys):
        os.write(self.keyboard, keys.encode())

    def shows(self, text):
        while text.encode() not in self.screen:
            assert select.select([self.keyboard], [], [], 30)[0], self.screen[-2000:]
            self.screen += os.read(self.keyboard, 1 << 16)

    def ends_tidily_with(self, *exit_codes):
        assert self.process.wait(30) in exit_codes
        assert termios.tcgetattr(self.tty) == self.modes


@pytest.fixture
def shell(box, signed_in, relay):
    opened = Shell(box, signed_in | {"FORKYARD_URL": relay.url})
    try:
        opened.shows("$ ")
        assert termios.tcgetattr(opened.tty) != opened.modes
        yield opened
    finally:
        opened.process.kill()
        opened.process.wait()
        os.close(opened.keyboard)
        os.close(opened.tty)


def test_a_session_lasts_through_a_break_and_a_pause(shell, box, relay):
    shell.type("stty size; until stty size | grep 120; do sleep 0.05; done\r")
    shell.shows("30 100")
    termios.tcsetwinsize(shell.tty, (40, 120))
    shell.shows("40 ")

    shell.type("seq 100000 >/tmp/numbers; tail -n +1 -f /tmp/numbers\r")
    shell.shows("99999\r\n100000")
    shell.type("\x03")
    shell.shows("^C")

    relay.cut()
    eventually(lambda: sum("GET /ws/" in request for request in relay.requests) == 2)
    shell.type("echo $((6 * 7))!\r")
    shell.shows("42!")
    assert shell.screen.count(b"\n99999\r") == 1

    asked = len(relay.requests)
    box.pause()
    eventually(lambda: len(relay.requests) > asked)
    shell.type("exit 5\r")
    shell.ends_tidily_with(5)


def test_a_signal_restores_the_terminal_and_closes_the_far_one(shell, box):
    shell.process.send_signal(signal.SIGTERM)
    shell.ends_tidily_with(143)
    assert box.request("GET", "/terminals")["items"] == []


def test_a_stop_restores_the_terminal_and_is_not_undone(shell, box):
    box.stop()
    # The far shell's own end, by SIGHUP, may come before the news of the stop.
    shell.ends_tidily_with(129, 255)
    assert box.refresh().state == "stopped"
