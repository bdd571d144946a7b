"""The agent as PID 1, and what survives when the processes in front of it do not."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest

from guest.protocol import Link, StreamError
from tests.datapath.support import Box, closing_words
from tests.support.server import eventually


async def ask(box, op, **fields):
    """For operations that only the host uses."""
    path = box.server.config.guest_socket(box.id)
    _, link = await asyncio.get_running_loop().create_unix_connection(
        lambda: Link(dialer=True, peer="the agent"), path
    )
    with closing(link):
        return await link.open({"op": op, **fields}).receive()


def test_the_agent_refuses_to_run_outside_a_sandbox():
    command = [sys.executable, "-m", "guest", "--listen-fd", "99"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, "only as PID 1" in result.stderr) == (1, True)


async def test_machine_operations_say_what_a_container_may_not_do(box):
    assert await ask(box, "quiesce") == {}
    for op, fields, code in [
        ("reseed", {"entropy": os.urandom(32).hex()}, "not_permitted"),
        ("set_clock", {"time_ns": time.time_ns()}, "not_permitted"),
        ("dance", {}, "unsupported"),
    ]:
        with pytest.raises(StreamError) as raised:
            await ask(box, op, **fields)
        assert raised.value.code == code


def test_deferred_modules_stay_unloaded_until_they_are_used():
    program = """
import sys
from guest import deferred
deferred.install()
import asyncio, guest.agent
assert not {"dis", "string", "locale"} & set(sys.modules)
asyncio.log.logger.error("logged")
assert asyncio.iscoroutinefunction(asyncio.sleep)
import subprocess
assert subprocess.run(["echo"], stdout=asyncio.subprocess.PIPE).stdout == b"\\n"
"""
    result = subprocess.run([sys.executable, "-S", "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "logged\n")


def test_a_fork_has_its_own_name_in_hosts_and_keeps_the_rest(box):
    box.sh("echo '192.0.2.1 mine' >> /etc/hosts", user="root")
    [fork] = box.post("/fork").json()["items"]
    copy = Box(box.server, box.account, box.api, fork["id"])
    hosts = copy.get("/etc/hosts").text
    box.api.delete(copy.url)
    assert (copy.id in hosts, "192.0.2.1 mine" in hosts, box.id in hosts) == (True, True, False)


def test_stopping_lets_processes_finish_up(box):
    script = "trap '' HUP; trap 'echo saved > farewell; exit' TERM; touch ready; sleep 99 & wait"
    box.sh(f"({script}) & until [ -e ready ]; do sleep 0.01; done")
    box.post("/stop")
    assert box.get("farewell").text == "saved\n"


@pytest.mark.parametrize("victim", ["gateway", "web"])
def test_processes_and_terminals_outlive_a_restart(box, victim):
    server = box.server
    terminal = box.terminal()
    viewer = box.view(terminal).type("kept=41; echo set$kept\n").until("set41")
    command = {"command": "until [ -e go ]; do echo waiting; sleep 0.05; done; touch finished"}
    with box.api.stream("POST", f"{box.url}/exec/stream", json=command) as response:
        lines = response.iter_lines()
        next(lines)
        old = server.pid_of(victim)
        os.kill(old, signal.SIGKILL if victim == "gateway" else signal.SIGTERM)
        if victim == "gateway":
            assert json.loads(list(lines)[-1])["code"] == "sandbox_unreachable"
            assert closing_words(viewer.socket) == (4503, "sandbox_unreachable")
    eventually(lambda: server.pid_of(victim) != old and server.is_healthy(), timeout_s=120)

    box.view(terminal).until("set41").type("echo now$((kept+1)); touch go\n").until("now42")
    eventually(lambda: box.get("finished").status_code == 200)
