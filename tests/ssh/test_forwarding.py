"""-L, -D, -R and -A."""

import random
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.ssh.support import read_until
from tests.support.rest import execute, sh
from tests.support.server import eventually, free_port

# It answers only after the end of the request, so a half-close must get through.
REVERSER = """
import socket, threading
def serve(listener):
    while True:
        with listener.accept()[0] as connection:
            connection.sendall(connection.makefile("rb").read()[::-1])
for address, family in [(("127.0.0.1", 7000), socket.AF_INET), ("/tmp/socket", socket.AF_UNIX)]:
    threading.Thread(target=serve, args=[socket.create_server(address, family=family)]).start()
"""


@pytest.fixture(scope="module")
def reverser(laptop):
    start = f"python3 -c '{REVERSER}' & until [ -S /tmp/socket ]; do sleep 0.02; done"
    sh(laptop.api, laptop.sandbox, start, timeout_s=30)


def exchange(port, data, through_socks_to=None):
    with socket.create_connection(("127.0.0.1", port), 30) as connection:
        answers = connection.makefile("rb")
        if through_socks_to:
            connection.sendall(b"\5\1\0")
            answers.read(2)
            connection.sendall(b"\5\1\0\3\x09localhost" + through_socks_to.to_bytes(2))
            answers.read(10)
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        return answers.read()


def test_local_and_dynamic_forwards_reach_the_sandbox(laptop, reverser):
    data = random.Random(3).randbytes(3_000_000)
    tcp, unix, socks = free_port(), free_port(), free_port()
    forwards = ("-L", f"{tcp}:localhost:7000", "-L", f"{unix}:/tmp/socket", "-D", socks)

    with laptop.connected(*forwards):
        assert exchange(tcp, data) == data[::-1]
        assert exchange(unix, b"abc") == b"cba"
        assert exchange(socks, b"abc", through_socks_to=7000) == b"cba"


def test_a_forward_never_reaches_the_host_or_another_machine(laptop):
    with socket.create_server(("127.0.0.1", 0)) as on_the_host:
        port = on_the_host.getsockname()[1]

        local = laptop.run("ssh", "-W", f"127.0.0.1:{port}", "box")
        other = laptop.run("ssh", "-W", f"elsewhere.invalid:{port}", "box")

        assert f"Nothing in the sandbox listens on port {port}" in local.stderr.decode()
        assert "Only the sandbox's own ports" in other.stderr.decode()
        on_the_host.setblocking(False)
        with pytest.raises(BlockingIOError):
            on_the_host.accept()


def test_a_remote_forward_listens_in_the_sandbox_while_it_lasts(laptop, reverser):
    port = free_port()
    ask = f"exec 3<>/dev/tcp/127.0.0.1/{port} && echo ping >&3 && cat <&3"

    with socket.create_server(("127.0.0.1", 0)) as mine, ThreadPoolExecutor() as threads:
        mine.settimeout(30)
        target = f"127.0.0.1:{mine.getsockname()[1]}"
        with laptop.connected("-R", f"{port}:{target}"):
            answer = threads.submit(sh, laptop.api, laptop.sandbox, ask)
            with mine.accept()[0] as connection:
                assert connection.recv(100) == b"ping\n"
                connection.sendall(b"pong")
            assert answer.result() == "pong"
            socket.create_server(("127.0.0.1", port)).close()  # The host's port is still free.

    eventually(lambda: not sh(laptop.api, laptop.sandbox, f"ss -Hltn sport = {port}"))
    taken = laptop.run("ssh", "-o", "ExitOnForwardFailure=yes", "-R", f"7000:{target}", "-N", "box")
    assert b"remote port forwarding failed" in taken.stderr


def test_the_forwarded_agent_signs_inside_the_sandbox(laptop, tmp_path):
    env = laptop.env | {"SSH_AUTH_SOCK": str(tmp_path / "agent")}
    sign = (
        "ssh-add -L >/tmp/key.pub && ssh-add -T /tmp/key.pub && ssh-add -l && echo $SSH_AUTH_SOCK"
    )
    command = ["ssh-agent", "-D", "-a", env["SSH_AUTH_SOCK"]]

    with subprocess.Popen(command, stdout=subprocess.PIPE) as agent:
        try:
            read_until(agent.stdout.fileno(), b"SSH_AUTH_SOCK")
            subprocess.run(["ssh-add", "-q", laptop.identity], env=env, check=True)
            shown = laptop.ok("ssh", "-A", "box", sign, env=env)
            assert laptop.ok("ssh", "box", "echo $SSH_AUTH_SOCK", env=env) == ""
        finally:
            agent.terminate()

    assert laptop.key["fingerprint"] in shown
    path = shown.split()[-1]
    eventually(lambda: execute(laptop.api, laptop.sandbox, f"test -e {path}")["exit_code"])
