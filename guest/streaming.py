"""A process that lasts as long as its stream, with input and output flowing as they come."""

import asyncio
import os
import signal
from contextlib import ExitStack, suppress

from guest import cgroup, pipes, processes, users
from guest.protocol import Message, Stream, StreamError
from guest.stdio import Pipes, Pty, signal_group
from guest.tasks import race, run_in_background

HANG_UP_GRACE_S = 2
_KILLED = 128 + signal.SIGKILL

_running: dict[int, tuple[processes.Process, Pipes | Pty]] = {}


async def run(
    stream: Stream,
    command: str | None,
    user: str,
    cwd: str | None,
    env: dict[str, str],
    terminal: Message | None,
    program: str | None = None,
    own_env: dict[str, str] | None = None,
) -> Message:
    """With no command, the user's shell. `program` names a stand-in of `guest.ssh` to offer it."""
    env = env | (own_env or {})
    account = users.look_up(user)
    if program:
        from guest import ssh

        argv = ssh.command_line(program, command)
    elif command is None:
        argv = [processes.first_shell(account.shell)]
    else:
        argv = processes.shell_command(command)
    oom_kills = cgroup.oom_kills()
    with ExitStack() as theirs, ExitStack() as ours:
        ends = Pty(account, ours, terminal) if terminal else Pipes(account, ours, theirs)
        process = await processes.spawn(argv, account, cwd, ends.variables | env, ends.stdio)
        ours.pop_all()

    _running[process.pid] = process, ends
    try:
        with suppress(StreamError):
            await stream.send({"type": "start", "pid": process.pid})
        await race(ends.send_output(stream, process.exited), _take_input(stream, ends))
    finally:
        del _running[process.pid]
        ends.hang_up(process)
        if not process.exited.done():
            run_in_background(_kill_after_grace(process))
    if stream.closed:
        raise StreamError("closed", "The other side closed the stream.")
    exit_code = process.exited.result()
    out_of_memory = exit_code == _KILLED and cgroup.oom_kills() > oom_kills
    return {"type": "exit", "exit_code": exit_code, "out_of_memory": out_of_memory}


async def _take_input(stream: Stream, ends: Pipes | Pty) -> None:
    """Returns once the stream closes, even if the program is not reading."""

    async def feed() -> None:
        while isinstance(data := await stream.receive(), bytes):
            with suppress(OSError):  # The program has closed its input, and may still answer.
                await pipes.write(ends.input, data)
        if stream.complete:
            ends.end_input()
        await stream.wait_closed()

    await race(feed(), stream.wait_closed())


async def _kill_after_grace(process: processes.Process) -> None:
    """Only the process itself. A job that ignores the hang-up, as under nohup, is meant to last."""
    await asyncio.wait([process.exited], timeout=HANG_UP_GRACE_S)
    if not process.exited.done():
        os.kill(process.pid, signal.SIGKILL)


async def send_signal(stream: Stream, pid: int, name: str) -> Message:
    """On a stream of its own, so that it does not wait behind input that nobody reads."""
    if pid in _running:
        signal_group(_running[pid][0], signal.Signals[f"SIG{name}"])
    return {}


async def resize(stream: Stream, pid: int, size: list[int]) -> Message:
    if pid in _running and isinstance(ends := _running[pid][1], Pty):
        ends.resize(*size)
    return {}
