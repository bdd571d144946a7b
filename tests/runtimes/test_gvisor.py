"""What the agent makes up for in gVisor's kernel, and which programs are taken for runsc."""

import dataclasses

import pytest

from forkyard.config import config
from tests.support.rest import create
from tests.support.runtimes import SIZE, require
from tests.support.server import eventually
from workers.runtimes import RUNTIMES, gvisor

SUDO = """
    cd /tmp; echo in | sudo -E sh -c 'cat; pwd; echo $COLOUR $SUDO_USER $SUDO_UID; id -u; exit 3'
    echo $?; sudo -u nobody sudo touch /forbidden; ls /forbidden
"""


def test_the_agent_makes_up_for_what_gvisor_lacks(server, api, box_of):
    runtime = require(server, "gvisor")
    box = box_of(create(api, runtime=runtime, env={"COLOUR": "teal"}, **SIZE))
    assert "gVisor" in box.sh("dmesg")

    result = box.run(SUDO, timeout_s=200)
    assert result["stdout"].split() == ["in", "/tmp", "teal", "user", "1000", "0", "3"], result
    assert "password" in result["stderr"]
    # Not even root keeps the capabilities with which the agent set the network up.
    assert not int(box.sh("grep CapBnd /proc/self/status", user="root").split()[1], 16) & 0x3000

    # Files are still opened as the user, without setfsuid.
    assert box.get("/etc/shadow").status_code == 403
    assert box.put("/etc/new", "x").status_code == 403

    waiting = "trap 'stty size; exit' WINCH; echo ready; while :; do sleep 0.2; done"
    then = "sudo sh -c '(echo asleep; exec sleep 999); :'"
    viewer = box.view(box.terminal(f"({waiting}); {then}")).until("ready")
    viewer.tell(type="resize", cols=61, rows=17)
    viewer.until("17 61").until("asleep", 120).type("\x03")
    assert viewer.until_notice("exit")["exit_code"] == 130
    assert box.count("sleep 999") == 0

    # gVisor's terminals hold more than Linux's when their program ends.
    viewer = box.view(box.terminal("read; seq 90000")).type("\n")
    viewer.until_notice("exit")
    assert viewer.output.split() == [b"%d" % number for number in range(1, 90_001)]

    # This port comes after an open connection in the kernel's table.
    box.put(
        "ports.py",
        "from socket import *\n"
        "first = create_server(('', 3001)); client = create_connection(('localhost', 3001))\n"
        "second = create_server(('', 3002)); input()",
    )
    box.terminal("python ports.py")

    def ports():
        return [each["port"] for each in api.get(f"{box.url}/ports").json()["items"]]

    assert eventually(lambda: ports() == [3001, 3002])


@pytest.mark.parametrize(
    ("says", "problem"),
    [
        (None, "is not installed"),
        ("runc version 1.1.5", "is not gVisor's runsc"),
        ("runsc version 0.0~20221219.0", "release 20221219 of gVisor, which is too old"),
    ],
)
def test_an_unfit_runsc_is_refused_with_the_remedy(tmp_path, monkeypatch, says, problem):
    program = tmp_path / "runsc"
    if says:
        program.write_text(f"#!/bin/sh\necho '{says}'\n")
        program.chmod(0o755)
    settings = dataclasses.replace(config(), runsc=str(program))
    monkeypatch.setattr(gvisor, "config", lambda: settings)

    found = RUNTIMES["gvisor"].availability().problem

    assert problem in found
    assert "FORKYARD_RUNSC" in found
