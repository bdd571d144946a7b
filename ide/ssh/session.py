"""A shell, a command or SFTP: each is one process in the sandbox."""

import asyncio
import re
import signal
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal

import asyncssh

from guest.tasks import race
from ide.ssh.login import Login
from ide.ssh.pipe import Pipe
from sandboxes.client import processes
from sandboxes.client.processes import Process, ProcessExit, Pty
from sandboxes.errors import Invalid, Problem

# What ssh itself exits with when the connection, and not the command, has failed.
FAILED = 255
_MAX_VARIABLES_BYTES = 64 * 1024
# Clients send their locale unasked. A sandbox seldom has it, and every program would complain.
_ACCEPTED_VARIABLE = re.compile(rb"(?!LANG$|LANGUAGE$|LC_)[A-Za-z_]\w*")


class _Variables(dict[bytes, bytes]):
    """asyncssh would keep whatever is sent. This stops once it is over the limit."""

    size = 0

    def __setitem__(self, name: bytes, value: bytes) -> None:
        if self.size <= _MAX_VARIABLES_BYTES:
            self.size += len(name) + len(value)
            super().__setitem__(name, value)


class Session(Pipe, asyncssh.SSHServerSession[bytes]):
    def __init__(self, login: Login) -> None:
        super().__init__(login.writable, self._note_input)
        self._login = login
        self._pty: Pty | None = None
        self._requested = asyncio.Event()
        self._size: tuple[int, int] | None = None
        self._signals: set[str] = set()
        self._steered = asyncio.Event()
        self._task = login.run_channel(self._run)

    def connection_made(self, chan: Any) -> None:
        chan._env = _Variables()
        super().connection_made(chan)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._task.cancel()

    def pty_requested(
        self, term_type: str, term_size: tuple[int, int, int, int], term_modes: Mapping[int, int]
    ) -> bool:
        self._pty = Pty(_bounded(*term_size[:2]), list(term_modes.items()))
        return True

    def shell_requested(self) -> bool:
        return True

    def exec_requested(self, command: str) -> bool:
        return "\0" not in command

    def subsystem_requested(self, subsystem: str) -> bool:
        return subsystem == "sftp"

    def session_started(self) -> None:
        self._requested.set()
        if self._login.farewell:
            self._fail(self._login.farewell)

    def terminal_size_changed(self, width: int, height: int, pixwidth: int, pixheight: int) -> None:
        self._size = _bounded(width, height)
        self._steered.set()

    def signal_received(self, signal_name: str) -> None:
        if f"SIG{signal_name}" in signal.Signals.__members__:
            self._signals.add(signal_name)
            self._steered.set()

    def _note_input(self) -> None:
        (self._login.note_typing if self._pty else self._login.note_transfer)()

    async def _run(self) -> None:
        try:
            await self._requested.wait()
            process = await self._start()
            with process.call:
                steps = self._show(process), self._feed(process), self._steer(process)
                await race(*steps, self.wait_abandoned())
            self.channel.close()
        except Problem as problem:
            self._fail(problem.detail)
        except BrokenPipeError:
            self.channel.close()
        except asyncio.CancelledError:
            if self._login.farewell and self._requested.is_set():
                self._fail(self._login.farewell)
            raise

    async def _start(self) -> Process:
        if self._login.is_waking:
            self._say_waking()
        self._login.on_waking.add(self._say_waking)
        try:
            sandbox = await self._login.sandbox()
        finally:
            self._login.on_waking.discard(self._say_waking)
        self._login.note_transfer()
        command = self.channel.get_command()
        program: Literal["sftp", "scp"] | None = None
        if self.channel.get_subsystem():
            program = "sftp"
        elif command and command.startswith("scp "):
            program = "scp"
        env = self._variables()
        return await processes.start(sandbox, command, env=env, pty=self._pty, program=program)

    def _variables(self) -> dict[str, str]:
        sent = self.channel.get_environment_bytes()
        if sum(len(name) + len(value) for name, value in sent.items()) > _MAX_VARIABLES_BYTES:
            raise Invalid("too_large", "The variables that ssh sent are larger than 64 KiB.")
        variables = {
            name.decode(): value.decode(errors="replace")
            for name, value in sent.items()
            if _ACCEPTED_VARIABLE.fullmatch(name) and b"\0" not in value
        }
        client, client_port, *_ = self.channel.get_extra_info("peername")
        server, server_port, *_ = self.channel.get_extra_info("sockname")
        variables["SSH_CLIENT"] = f"{client} {client_port} {server_port}"
        variables["SSH_CONNECTION"] = f"{client} {client_port} {server} {server_port}"
        if self._pty:
            variables["TERM"] = self.channel.get_terminal_type() or "dumb"
        if self._login.agent_path:
            variables["SSH_AUTH_SOCK"] = self._login.agent_path
        return variables

    async def _show(self, process: Process) -> None:
        while not isinstance(item := await process.receive(), ProcessExit):
            name, data = item
            if not self._pty:  # A terminal that only draws, as `top` does, is idle.
                self._login.note_transfer()
            await self.write(data, asyncssh.EXTENDED_DATA_STDERR if name == "stderr" else None)
        if item.out_of_memory:
            self._say("The process was killed: the sandbox ran out of memory.")
        self._exit(item.exit_code)

    async def _feed(self, process: Process) -> None:
        with suppress(Problem):  # The process has ended, and its last output is still to be shown.
            await self.feed(process.call)
        await self.closed.wait()

    async def _steer(self, process: Process) -> None:
        while True:
            await self._steered.wait()
            self._steered.clear()
            size, self._size = self._size, None
            if size:
                await process.resize(size)
            while self._signals:
                await process.send_signal(self._signals.pop())

    def _say_waking(self) -> None:
        if self._pty:
            self._say("Waking the sandbox...")

    def _say(self, text: str) -> None:
        line = f"\r\nforkyard: {text}\r\n" if self._pty else f"forkyard: {text}\n"
        with suppress(BrokenPipeError):
            self.channel.write_stderr(line.encode())

    def _fail(self, reason: str) -> None:
        self._say(reason)
        self._exit(FAILED)

    def _exit(self, code: int) -> None:
        self.channel.write_eof()
        self.channel.exit(code)


def _bounded(cols: int, rows: int) -> tuple[int, int]:
    """A client with no terminal of its own sends zeros."""
    return min(cols or 80, 65_535), min(rows or 24, 65_535)
