"""A process that lasts as long as its stream, with input and output flowing as they come."""

import asyncio
import os
import signal
import termios
from contextlib import ExitStack, suppress

from guest import cgroup, pipes, processes, users
from guest.commands import STDERR, STDOUT, Output, open_pipes
from guest.protocol import CHUNK, Message, Stream, StreamError
from guest.tasks import race, run_in_background

HANG_UP_GRACE_S = 2
_KILLED = 128 + signal.SIGKILL


class _Pipes:
    def __init__(self, account: users.User, ours: ExitStack, theirs: ExitStack) -> None:
        (self.input, *self._outputs), self.stdio = open_pipes(account, ours, theirs)
        self.variables: dict[str, str] = {}
        self._input_is_open = True

    def end_input(self) -> None:
        if self._input_is_open:
            self._input_is_open = False
            os.close(self.input)

    async def send_output(self, stream: Stream, exited: asyncio.Future[int]) -> None:
        tagged = zip(self._outputs, (STDOUT, STDERR), strict=True)
        outputs = [Output(fd, tag, stream, None) for fd, tag in tagged]
        await asyncio.shield(exited)
        for output in outputs:
            await output.finish()

    def hang_up(self, process: processes.Process) -> None:
        self.end_input()
        _signal_group(process, signal.SIGHUP)
        _signal_group(process, signal.SIGCONT)


class _Terminal:
    """Holds both ends of the pty, so that only the program's exit ends the output."""

    def __init__(self, account: users.User, ours: ExitStack, terminal: Message) -> None:
        from guest.ssh import modes

        self.input, self._slave = os.openpty()
        ours.callback(self._close)
        os.set_blocking(self.input, False)
        os.fchown(self._slave, account.uid, -1)
        modes.apply(self._slave, terminal["modes"])
        self.resize(*terminal["size"])
        self.stdio = (self._slave,) * 3
        self.variables = {"SSH_TTY": os.ttyname(self._slave)}

    def resize(self, cols: int, rows: int) -> None:
        termios.tcsetwinsize(self.input, (rows, cols))

    def end_input(self) -> None:
        """A terminal has no half-close."""

    async def send_output(self, stream: Stream, exited: asyncio.Future[int]) -> None:
        async def follow() -> None:
            while True:
                # Credit first, so that nothing is held here when the exit cancels this.
                await stream.writable()
                first = await pipes.read(self.input, CHUNK)
                await stream.send(STDOUT + first + self._waiting_output())
                await asyncio.sleep(0)

        async def wait_for_exit() -> None:
            await asyncio.shield(exited)

        await race(follow(), wait_for_exit())
        # More than the kernel buffers, yet bounded: a background job may still be writing.
        for _ in range(2):
            if rest := self._waiting_output():
                await stream.send(STDOUT + rest)

    def hang_up(self, process: processes.Process) -> None:
        self._close()  # The kernel signals the shell, which passes it on to its jobs.

    def _waiting_output(self) -> bytes:
        output = b""
        with suppress(OSError):
            while len(output) < CHUNK and (piece := os.read(self.input, CHUNK)):
                output += piece
        return output

    def _close(self) -> None:
        os.close(self.input)
        os.close(self._slave)


_running: dict[int, tuple[processes.Process, _Pipes | _Terminal]] = {}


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
        ends = _Terminal(account, ours, terminal) if terminal else _Pipes(account, ours, theirs)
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


async def _take_input(stream: Stream, ends: _Pipes | _Terminal) -> None:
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


def _signal_group(process: processes.Process, number: int) -> None:
    if not process.exited.done():
        with suppress(ProcessLookupError):
            os.killpg(process.pid, number)


async def send_signal(stream: Stream, pid: int, name: str) -> Message:
    """On a stream of its own, so that it does not wait behind input that nobody reads."""
    if pid in _running:
        _signal_group(_running[pid][0], signal.Signals[f"SIG{name}"])
    return {}


async def resize(stream: Stream, pid: int, size: list[int]) -> Message:
    if pid in _running and isinstance(ends := _running[pid][1], _Terminal):
        ends.resize(*size)
    return {}
