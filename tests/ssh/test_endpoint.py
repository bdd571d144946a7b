"""The process and its port."""

import os
import signal
import socket
import subprocess
import sys

import pytest

from forkyard.config import SSH_PORT_OFFSET
from tests.support.server import eventually

ASK_THE_DOCTOR = "from forkyard import doctor; print(doctor.examine(doctor.SERVICE_CHECKS)[-1])"


def test_the_host_key_outlasts_the_process(server, laptop):
    pid = server.pid_of("ssh")

    os.kill(pid, signal.SIGKILL)

    eventually(lambda: server.pid_of("ssh") != pid and laptop.api.get("/ssh").is_success)
    laptop.port = laptop.api.get("/ssh").json()["port"]
    assert laptop.sh("echo in") == "in"


@pytest.mark.parametrize("is_chosen", [True, False])
def test_a_taken_port_fails_the_doctor_only_if_the_operator_chose_it(tmp_path, is_chosen):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        env = {"FORKYARD_DATA_DIR": str(tmp_path), "FORKYARD_PORT": str(port - SSH_PORT_OFFSET)}
        env |= {"FORKYARD_SSH_PORT": str(port)} if is_chosen else {}

        finding = subprocess.check_output(
            [sys.executable, "-c", ASK_THE_DOCTOR], env=env, text=True
        )

    assert ("FAIL" in finding, f"port {port}" in finding) == (is_chosen, is_chosen)
