"""Commands and PTYs, through both Python SDKs."""

import asyncio

import pytest
from e2b import (
    AsyncSandbox,
    CommandExitException,
    FilesystemEventType,
    InvalidArgumentException,
    NotFoundException,
    PtySize,
    TimeoutException,
)

from tests.support.server import eventually


def test_run(box):
    text = "echo \"$A $OF_THE_SANDBOX\" '€' $(whoami) $PWD; echo oops >&2"
    result = box.commands.run(text, envs={"A": "it's"}, user="root")
    assert (result.stdout, result.stderr) == ("it's 1 € root /root\n", "oops\n")
    assert box.commands.run("head -c 5000000 /dev/zero").stdout == "\0" * 5_000_000
    with pytest.raises(CommandExitException) as failure:
        box.commands.run("pwd; exit 137", cwd="/etc")
    assert (failure.value.exit_code, failure.value.stdout) == (137, "/etc\n")
    with pytest.raises(InvalidArgumentException, match="/nowhere"):
        box.commands.run("true", cwd="/nowhere")


def test_a_timeout_ends_the_process_and_a_disconnect_does_not(box):
    with pytest.raises(TimeoutException):
        box.commands.run("sleep 987", timeout=0.5)
    eventually(lambda: box.commands.run("pgrep -xf 'sleep 987' || true").stdout == "")

    cat = box.commands.run("cat", background=True, stdin=True, envs={"A": "1"})
    cat.disconnect()
    (listed,) = (each for each in box.commands.list() if each.pid == cat.pid)
    assert (listed.args[-1], listed.envs) == ("cat", {"A": "1"})
    rejoined = box.commands.connect(cat.pid)
    rejoined.send_stdin(b"one ")
    box.commands.stream_input(cat.pid, ["two ", b"three"])
    rejoined.close_stdin()
    assert rejoined.wait().stdout == "one two three"
    with pytest.raises(NotFoundException):
        box.commands.connect(cat.pid)


def test_kill_leaves_no_child(box):
    parent = box.commands.run("sleep 986 & echo started; wait", background=True)
    eventually(lambda: box.commands.run("pgrep -xf 'sleep 986' || true").stdout)
    assert (parent.kill(), parent.kill()) == (True, False)
    with pytest.raises(CommandExitException) as failure:
        parent.wait()
    assert (failure.value.exit_code, failure.value.error) == (-1, "signal: killed")
    assert box.commands.run("pgrep -xf 'sleep 986' || true").stdout == ""


def test_pty(box):
    terminal, shown = box.pty.create(PtySize(rows=24, cols=80)), []
    box.pty.resize(terminal.pid, PtySize(rows=31, cols=113))
    box.pty.send_stdin(terminal.pid, b"stty size; exit\n")
    terminal.wait(on_pty=shown.append)
    assert b"31 113" in b"".join(shown)


async def test_the_asynchronous_sdk():
    async with await AsyncSandbox.create() as sandbox:
        runs = [sandbox.commands.run(f"echo {number}") for number in range(8)]
        assert [int(run.stdout) for run in await asyncio.gather(*runs)] == list(range(8))

        events = asyncio.Queue()
        await sandbox.files.make_dir("watched/inner")
        watch = await sandbox.files.watch_dir("watched", events.put_nowait, recursive=True)
        await sandbox.files.write("watched/inner/new", "text")
        event = await events.get()
        assert (event.name, event.type) == ("inner/new", FilesystemEventType.CREATE)
        await watch.stop()

        assert await sandbox.pause()
        resumed = await AsyncSandbox.connect(sandbox.sandbox_id)
        assert await resumed.files.read("watched/inner/new") == "text"
    assert not await sandbox.is_running()
