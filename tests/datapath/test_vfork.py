"""The quick way to start a command must not be told from the slow one."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.datapath.support import Box
from tests.datapath.test_commands import ORDINARY_SIGNALS

BY_FORK = {"BASH_ENV": "/dev/null"}
LIMITS = "grep processes /proc/self/limits; cat /proc/self/oom_score_adj; ls /proc/self/fd"


@pytest.mark.parametrize("user", ["user", "root"])
def test_a_command_starts_alike_by_vfork_and_by_fork(box, user):
    facts = """
        echo "$_ $? $- $SHLVL $LINENO $PWD ${OLDPWD-none} $(pwd -P)"; nowhere 2>&1
        ulimit -Sa; ulimit -Ha; env | grep -v ^BASH_ENV=/dev
        grep -E '^(Uid|Gid|Groups|Cap|NoNewPrivs|Seccomp|Umask)' /proc/$$/status
        cat /proc/$$/oom_score_adj; stat -c %U /proc/$$/fd; ls /proc/self/fd
    """
    by_vfork = "grep -zc ^BASH_ENV=/proc /proc/$$/environ; true"
    forked = {"user": user, "env": BY_FORK}
    assert (box.sh(by_vfork, user=user), box.sh(by_vfork, **forked)) == ("1\n", "0\n")

    quickly, slowly = box.sh(facts, user=user), box.sh(facts, **forked)

    assert sorted(quickly.splitlines()) == sorted(slowly.splitlines())
    # A command that starts by vfork could look before the agent has taken its own ids back.
    agent = box.sh("grep -E '^(Uid|Gid|Groups)' /proc/1/status | cut -f2-", env=BY_FORK).split()
    assert agent == ["0"] * 8


def test_file_calls_stay_their_users_while_commands_start_as_root(box):
    box.sh("echo secret > /root/secret", user="root")
    with ThreadPoolExecutor(4) as threads:
        reads = [threads.submit(box.get, "/root/secret") for _ in range(60)]
        while not reads[-1].done():
            box.sh("true", user="root")
    assert {read.result().status_code for read in reads} == {403}
    # The threads that served them keep the identity that they last took.
    threads_ids = box.sh("grep -h ^Groups /proc/1/task/*/status | cut -f2").split()
    assert box.sh("id -g").strip() in threads_ids


@pytest.mark.parametrize("name", ["POSIXLY_CORRECT", "SSH_CLIENT", "BASH_ENV"])
def test_limits_hold_whatever_bash_reads_at_its_start(box, name):
    assert box.sh(LIMITS, env={name: "1"}) == box.sh(LIMITS)


def test_limits_hold_when_another_shell_is_called_bash(server, owner):
    with Box.created(server, owner) as box:
        before = box.sh(LIMITS)
        box.sh("chmod 711 /bin/bash", user="root")
        assert box.sh(LIMITS) == before
        box.sh("cp --remove-destination /bin/dash /bin/bash", user="root")
        assert box.sh(f"echo -n $BASH_VERSION$BASH_ENV; {LIMITS}") == before


@pytest.mark.parametrize("uid", [2**32 - 1, 2**32])
def test_an_impossible_uid_is_not_taken_for_root(box, uid):
    box.sh(f"echo odd{uid}:x:{uid}:1000::/:/bin/sh >>/etc/passwd", user="root")
    answer = box.api.post(f"{box.url}/exec", json={"command": "id -u", "user": f"odd{uid}"})
    assert answer.is_error, answer.text


def test_signals_do_not_end_an_agent_that_is_starting_commands(box):
    """On Linux 6.12, they would end one that has a second thread."""
    box.get("/etc/passwd")
    signalling = "while :; do kill -TERM 1; kill -32 1; kill -33 1; kill -40 1; done"
    job = box.sh(f"{signalling} &>/dev/null & echo $!", user="root")
    for env in ({}, BY_FORK) * 15:
        box.sh("true", env=env)
    box.sh(f"kill {job}", user="root")
    # Newer kernels spare it anyway, so this is what shows a regression on those.
    ignored, caught = box.sh("grep -E 'Sig(Ign|Cgt)' /proc/1/status | cut -f2").split()
    spared = int(ignored, 16) | int(caught, 16)
    assert [n for n in range(1, 65) if not spared >> n - 1 & 1] == [signal.SIGKILL, signal.SIGSTOP]
    for env in ({}, BY_FORK):
        ignored = box.sh("grep SigIgn /proc/self/status", env=env).split()[1]
        assert int(ignored, 16) & ORDINARY_SIGNALS == 0
