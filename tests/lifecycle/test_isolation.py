"""What a container is, and what it is kept from."""

import errno
import json
from pathlib import Path

import psutil

from tests.support import host
from tests.support.rest import act, create, execute, sh


def test_base_has_its_tools(api, sandbox):
    script = """
        set -e
        . /etc/os-release; echo $ID $VERSION_ID
        echo 'int main(void) { return 42; }' > a.c; cc a.c; ./a.out || echo $?
        python -m venv --without-pip v; v/bin/python -c 'print(6 * 7)'; node -p '6 * 7'
        git init -q r; rg -c main a.c; sudo whoami
        pip -V >&2; npm -v >&2; curl -V >&2
    """
    result = execute(api, sandbox, script)

    assert result["stdout"].splitlines() == ["debian 13", "42", "42", "42", "1", "root"]
    assert result["exit_code"] == 0
    assert "unable to resolve host" not in result["stderr"]


def test_each_sandbox_has_its_own_unprivileged_ids(server, api):
    first_ids = set()
    for sandbox in (create(api), create(api)):
        inside, first, count = map(int, sh(api, sandbox, "cat /proc/self/uid_map").split())
        assert (inside, count) == (0, 65536)
        assert first >= 65536
        assert first % 65536 == 0
        (agent,) = host.cgroup(server, sandbox).pids()
        assert psutil.Process(agent).uids().effective == first
        first_ids.add(first)

    assert len(first_ids) == 2


def test_a_sandbox_cannot_use_up_anothers_inotify(api, sandbox):
    take_all = """if True:
        import ctypes, os, time
        count = 0
        while ctypes.CDLL(None).inotify_init() >= 0: count += 1
        print(count, flush=True)
        if not os.fork():
            os.close(1), os.close(2), time.sleep(600)
    """
    most = Path("/proc/sys/fs/inotify/max_user_instances").read_text().strip()

    for each in (sandbox, create(api)):
        assert sh(api, each, "python", stdin=take_all) == most


def test_loopback_is_the_only_network_and_is_not_the_hosts(server, api, sandbox):
    links = json.loads(sh(api, sandbox, "ip -json link"))
    assert [link["ifname"] for link in links if "UP" in link["flags"]] == ["lo"]
    assert [route["dev"] for route in json.loads(sh(api, sandbox, "ip -json route"))] == ["lo"]

    could_not_connect = 7
    healthz = f"curl -s http://127.0.0.1:{server.port}/healthz"
    assert execute(api, sandbox, healthz)["exit_code"] == could_not_connect


def test_seccomp_refuses_what_widens_the_kernels_surface(api, sandbox):
    probe = """if True:
        import ctypes, socket
        libc = ctypes.CDLL(None, use_errno=True)
        CLONE_NEWUSER, IO_URING_SETUP = 0x10000000, 425
        for call in (
            lambda: libc.unshare(CLONE_NEWUSER),
            lambda: libc.mount(b"none", b"/mnt", b"tmpfs", 0, None),
            lambda: libc.syscall(IO_URING_SETUP, 1, None),
            lambda: libc.socket(socket.AF_ALG, socket.SOCK_SEQPACKET, 0),
        ):
            print(call(), ctypes.get_errno())
    """
    assert (
        sh(api, sandbox, "python", stdin=probe, user="root").splitlines()
        == [f"-1 {errno.ENOSYS}"] * 4
    )


def test_root_inside_cannot_change_what_is_the_hosts(api, sandbox):
    for attempt in (
        "touch /.forkyard/agent/guest/agent.py",
        "mknod /tmp/disk b 7 0",
        "echo max > $(find /sys/fs/cgroup -name pids.max)",
    ):
        assert execute(api, sandbox, attempt, user="root")["exit_code"] != 0, attempt
    assert sh(api, sandbox, "cat /proc/1/comm; ls /dev | grep -c loop; true").split() == [
        "forkyard-agent",
        "0",
    ]


def test_the_agent_needs_nothing_from_the_template(api, sandbox):
    sh(api, sandbox, "rm -r /usr/bin/python* /usr/lib/python3*", user="root")
    act(api, sandbox, "restart")

    assert sh(api, sandbox, "command -v python3 || echo gone") == "gone"
