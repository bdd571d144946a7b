"""The commands, as a shell runs them."""

import json
import os
import signal
import subprocess

import pytest

from tests.support.server import FORKYARD, eventually


def test_login_saves_a_key_that_works(forkyard, server, key, config_home, relay):
    bare = dict(os.environ)
    saved = config_home / "forkyard" / "login.json"
    assert b"unknown" in forkyard("login", server.url, stdin=b"fy_0", env=bare, exits=1).stderr
    assert not saved.exists()

    done = forkyard("login", server.url, "--json", stdin=f"{key}\r\n".encode(), env=bare)
    assert json.loads(done.stdout)["path"] == str(saved)
    assert saved.stat().st_mode & 0o777 == 0o600
    forkyard("ls", env=bare)
    refused = forkyard("ls", "--json", env=bare | {"FORKYARD_URL": relay.url}, exits=1)
    assert (json.loads(refused.stderr)["code"], relay.requests) == ("no_key", [])


def test_new_fork_ls_and_rm(forkyard, client):
    made = json.loads(forkyard("new", "one", "-l", "by=\x1b[2J", "--egress=none", "--json").stdout)
    assert (made["name"], made["network"]["egress"]) == ("one", "none")
    [fork] = forkyard("fork", "one", "two").stdout.decode().split()
    table = forkyard("ls", "-l", "by=\x1b[2J").stdout.decode().splitlines()
    assert table[-1].split()[:3] == [made["id"], "one", "running"]
    assert table[-1].endswith(r"by=\x1b[2J")

    assert b"'three'" in forkyard("rm", "one", "three", exits=1).stderr
    twin = forkyard("new", "one")
    assert b"Another is named 'one'" in twin.stderr
    forkyard("rm", twin.stdout.decode().strip())
    deleted = json.loads(forkyard("rm", "one", "two", "--json").stdout)
    assert deleted == {"deleted": [made["id"], fork]}
    assert not client.list(name="one")


def test_run_keeps_bytes_whole_and_passes_on_the_exit_code(forkyard, box):
    content = os.urandom(3_000_000)
    done = forkyard("run", "shared box", "cat; echo oh >&2; exit 7", stdin=content, exits=7)
    assert (done.stdout == content, done.stderr) == (True, b"oh\n")

    words = ["sh", "-c", 'echo "$0 $A $PWD $USER"', "--json"]
    options = ["--json", "-e", "A=b c", "--cwd", "/tmp", "-u", "root"]
    result = json.loads(forkyard("run", box.id, *options, "--", *words, stdin=content).stdout)
    assert (result["stdout"], result["exit_code"]) == ("--json b c /tmp root\n", 0)

    job = int(forkyard("run", box.id, "sleep 60 & echo $!").stdout)
    box.exec(f"kill {job}").check()

    assert b"time" in forkyard("run", "--timeout", "0.1", box.id, "sleep", "9", exits=124).stderr
    assert b"'nowhere'" in forkyard("run", "nowhere", "true", exits=255).stderr


@pytest.fixture
def running(signed_in, box):
    def start(command):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [*FORKYARD, "run", box.id, command],
            env=signed_in,
            # A test that was started in the background inherits these as ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **pipes,
        )

    return start


def test_run_streams_both_ways_and_passes_on_ctrl_c(running):
    with running("trap 'echo caught; exit 9' INT; read line; echo $line; read more") as process:
        os.write(process.stdin.fileno(), b"ready\n")
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(signal.SIGINT)
        assert (process.stdout.read(), process.wait()) == (b"caught\n", 9)


def test_run_ends_its_command_when_nobody_reads(running, box):
    with running("yes") as process:
        process.stdout.read(10)
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, b"")
    eventually(lambda: box.exec("pgrep -x yes").exit_code == 1)


def test_cp_takes_a_folder_there_and_back(forkyard, box, tmp_path):
    source = tmp_path / "my project"
    (source / "empty").mkdir(parents=True)
    (source / ".git").mkdir()
    (source / "run.sh").write_text("echo hi\n")
    (source / "run.sh").chmod(0o755)
    (source / os.fsdecode(b"caf\xe9")).write_bytes(b"\0\xff")
    (source / "link").symlink_to("/etc/hostname")
    os.link(source / "run.sh", source / "same.sh")

    done = forkyard("cp", "my project", "shared box:~", "--exclude", ".git", "--json")
    assert json.loads(done.stdout) == {"path": "/home/user/my project"}
    forkyard("cp", f"{box.id}:my project", "back")
    (source / ".git").rmdir()
    subprocess.run(["diff", "-r", "--no-dereference", source, tmp_path / "back"], check=True)
    assert (tmp_path / "back" / "same.sh").stat().st_mode & 0o100

    (tmp_path / "back" / "my project").symlink_to(source)
    assert b"follow the link" in forkyard("cp", f"{box.id}:my project", "back", exits=1).stderr


def test_cp_takes_a_file_there_and_back(forkyard, box, tmp_path):
    (tmp_path / "a:b").write_text("echo hi\n")
    (tmp_path / "a:b").chmod(0o755)
    forkyard("cp", "./a:b", f"{box.id}:bin/")
    assert box.exec("bin/a:b").stdout == "hi\n"
    forkyard("cp", "-", f"{box.id}:bin/a:b", stdin=b"\xff")
    forkyard("cp", f"{box.id}:bin/a:b", ".")
    assert (tmp_path / "a:b").read_bytes() == b"\xff"
    assert b"absent: No such" in forkyard("cp", "absent", f"{box.id}:", exits=1).stderr
