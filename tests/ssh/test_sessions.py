"""Shells and commands."""

import hashlib
import os
import pty
import random
import select
import signal
import termios

import psutil
import pytest

from tests.ssh.support import read_until
from tests.support.server import eventually

MIB = 1024 * 1024


def test_a_command_has_its_own_outputs_and_exit_code(laptop):
    result = laptop.run("ssh", "box", "echo $USER $PWD; echo oops >&2; test -t 0 || exit 7")

    assert (result.stdout, result.stderr) == (b"user /home/user\n", b"oops\n")
    assert result.returncode == 7


def test_variables_come_from_the_sandbox_its_secrets_and_the_client(laptop):
    options = ("-o", "SetEnv=MINE=1 LANG=xx_XX LC_ALL=xx_XX")

    shown = laptop.ok("ssh", *options, "box", "echo $COLOUR $TOKEN $MINE $LANG $LC_ALL")

    assert shown == "green hush 1 C.UTF-8"


def test_bytes_pass_unchanged_both_ways_until_the_end_of_input(laptop):
    data = random.Random(1).randbytes(6 * MIB)

    result = laptop.run("ssh", "box", "tee >(sha256sum >&2); wait $!", stdin=data)

    assert result.stdout == data
    assert result.stderr.split()[0].decode() == hashlib.sha256(data).hexdigest()


def test_a_shell_with_no_terminal_reads_its_script_as_it_comes(laptop):
    with laptop.ssh("-T", "box") as ssh:
        ssh.stdin.write(b"echo $((6 * 7))\n")
        assert ssh.stdout.readline() == b"42\n"
        ssh.stdin.write(b"sleep 981 &\nexit 3\n")
        assert ssh.wait(30) == 3

    eventually(lambda: laptop.is_running("sleep 981"))


def test_a_terminal_has_the_clients_type_modes_and_size(laptop):
    master, slave = pty.openpty()
    termios.tcsetwinsize(slave, (31, 97))
    modes = termios.tcgetattr(slave)
    modes[6][termios.VERASE] = b"\x08"
    termios.tcsetattr(slave, termios.TCSANOW, modes)

    with laptop.ssh("box", stdin=slave, stdout=slave, stderr=slave) as ssh:
        read_until(master, b"$ ")
        os.write(master, b"echo $TERM $(stty size) $(stty -a | grep -o ' erase = ..')\n")
        read_until(master, b"vt220 31 97 erase = ^H")

        termios.tcsetwinsize(slave, (40, 120))
        ssh.send_signal(signal.SIGWINCH)
        os.write(master, b"until stty size | grep ^40; do sleep 0.05; done; yes\n")
        read_until(master, b"y\r\ny\r\n")
        os.write(master, b"\x03")
        read_until(master, b"$ ")

        os.write(master, b"seq 100000; exit 5\n")
        read_until(master, b"\n100000\r\n")
        assert ssh.wait(30) == 5
    os.close(master)
    os.close(slave)


@pytest.mark.parametrize("terminal", ["-T", "-tt"])
def test_processes_end_when_the_client_goes_except_under_nohup(laptop, terminal):
    lasting = f"sleep 98{len(terminal)}"
    command = f"nohup {lasting} &>/dev/null & sleep 990 & sleep 990 & wait"

    with laptop.ssh(terminal, "box", command):
        eventually(lambda: laptop.is_running("sleep 990") and laptop.is_running(lasting))

    eventually(lambda: not laptop.is_running("sleep 990"))
    assert laptop.is_running(lasting)


def test_a_slow_reader_holds_the_writer_up_in_each_direction(server, laptop):
    endpoint = psutil.Process(server.pid_of("ssh"))
    slow_reader = "for _ in {1..50}; do head -c 32768 >/dev/null; sleep 0.01; done; wait"

    with laptop.connected(), laptop.ssh("box", f"yes 991 & {slow_reader}") as ssh:
        before = endpoint.memory_info().rss
        os.set_blocking(ssh.stdin.fileno(), False)
        read_until(ssh.stdout.fileno(), b"991")
        sent = 0
        while sent < 64 * MIB and select.select([], [ssh.stdin], [], 0.5)[1]:
            sent += os.write(ssh.stdin.fileno(), bytes(MIB))

        assert sent < 16 * MIB
        assert endpoint.memory_info().rss - before < 32 * MIB


async def test_a_signal_reaches_a_command_that_is_not_reading_its_input(laptop):
    # OpenSSH's client cannot send one.
    async with laptop.library_client() as connection:
        process = await connection.create_process("echo ready; sleep 992")
        await process.stdout.readline()
        process.stdin.write("x" * MIB)
        process.send_signal("TERM")

        assert (await process.wait()).exit_status == 128 + signal.SIGTERM
