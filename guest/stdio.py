"""The agent's ends of a process's input and output: three pipes, or a pty."""

import asyncio
import os
import signal
import termios
from contextlib import ExitStack, suppress

from guest import pipes, processes, users
from guest.commands import STDERR, STDOUT, Output, Sink, open_pipes
from guest.protocol import CHUNK, Message
from guest.tasks import race


class Pipes:
    def __init__(self, account: users.User, ours: ExitStack, theirs: ExitStack) -> None:
        (self.input, *self._outputs), self.stdio = open_pipes(account, ours, theirs)
        self.variables: dict[str, str] = {}
        self._input_is_open = True

    def end_input(self) -> None:
        if self._input_is_open:
            self._input_is_open = False
            os.close(self.input)

    async def send_output(self, stream: Sink, exited: asyncio.Future[int]) -> None:
        tagged = zip(self._outputs, (STDOUT, STDERR), strict=True)
        outputs = [Output(fd, tag, stream, None) for fd, tag in tagged]
        await asyncio.shield(exited)
        for output in outputs:
            await output.finish()

    def hang_up(self, process: processes.Process) -> None:
        self.end_input()
        signal_group(process, signal.SIGHUP)
        signal_group(process, signal.SIGCONT)


class Pty:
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

    async def send_output(self, stream: Sink, exited: asyncio.Future[int]) -> None:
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


def signal_group(process: processes.Process, number: int) -> None:
    if not process.exited.done():
        with suppress(ProcessLookupError):
            os.killpg(process.pid, number)
