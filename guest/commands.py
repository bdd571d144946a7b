"""Running one command, with its input and output on a stream."""

import asyncio
import fcntl
import os
import signal
import sys
import termios
from contextlib import ExitStack, suppress
from typing import Protocol

from guest import cgroup, pipes, processes, users
from guest.protocol import CHUNK, Message, Stream, StreamError
from guest.tasks import run_in_background

STDOUT, STDERR = b"\x01", b"\x02"
# How long after the shell's exit a pipe that is still open, as in `cmd > >(tee log)`, is read.
LINGER_S = 0.05

Stdio = tuple[int, int, int]


class Sink(Protocol):
    """Where output goes: a stream, or a background process's log."""

    closed: bool

    async def writable(self) -> None: ...

    async def send(self, item: bytes) -> None: ...


class Output:
    """Forwards one pipe to the stream, and then discards whatever else is written to it.

    The pipe stays open for as long as it has writers, so a background job never gets SIGPIPE.
    """

    def __init__(self, fd: int, tag: bytes, stream: Sink, limit: int | None) -> None:
        self.truncated = False
        self._fd = fd
        self._tag = tag
        self._stream = stream
        self._room = sys.maxsize if limit is None else limit
        self._read = 0
        self._forwarded = 0
        self._last = sys.maxsize
        self._caught_up = asyncio.Event()
        self._task = run_in_background(self._forward())

    async def finish(self) -> None:
        """Wait until all that the command wrote has been sent."""
        if not self._task.done():
            await asyncio.wait([self._task], timeout=LINGER_S)
        if not self._task.done():
            unread = fcntl.ioctl(self._fd, termios.FIONREAD, bytes(4))
            self._last = self._read + int.from_bytes(unread, sys.byteorder)
            if self._forwarded < self._last:
                await self._caught_up.wait()

    async def _forward(self) -> None:
        try:
            while data := await pipes.read(self._fd, CHUNK):
                self._read += len(data)
                if self._forwarded < self._last:
                    await self._send(data)
                self._forwarded = self._read
                if self._forwarded >= self._last:
                    self._caught_up.set()
                await asyncio.sleep(0)  # A pipe that is never empty must not starve the rest.
        finally:
            os.close(self._fd)
            self._caught_up.set()

    async def _send(self, data: bytes) -> None:
        kept = data[: self._room]
        self._room -= len(kept)
        self.truncated |= len(kept) < len(data)
        if kept and not self._stream.closed:
            with suppress(StreamError):  # The command outlives its caller.
                await self._stream.send(self._tag + kept)


async def whole_input(stream: Stream, size: int) -> bytes:
    """Taken before the command starts, which would mistake a lost link for the input's end."""
    stdin = bytearray()
    while len(stdin) < size:
        if not isinstance(data := await stream.receive(), bytes):
            raise StreamError("closed", "The command's input was cut short.")
        stdin += data
    return bytes(stdin)


async def _feed(fd: int, stdin: bytes) -> None:
    with suppress(BrokenPipeError):
        await pipes.write(fd, stdin)


def open_pipes(
    account: users.User, our_ends: ExitStack, child_ends: ExitStack
) -> tuple[Stdio, Stdio]:
    """The agent's ends and the child's. Each is closed by its stack."""

    def pipe(*, child_reads: bool) -> tuple[int, int]:
        ours, theirs = reversed(os.pipe()) if child_reads else os.pipe()
        our_ends.callback(os.close, ours)
        child_ends.callback(os.close, theirs)
        os.set_blocking(ours, False)
        os.fchown(theirs, account.uid, account.gid)  # Or `> /dev/stderr` is refused.
        return ours, theirs

    ours, theirs = zip(*(pipe(child_reads=fd == 0) for fd in range(3)), strict=True)
    return ours, theirs


async def run(
    stream: Stream,
    command: str,
    user: str,
    cwd: str | None,
    env: dict[str, str],
    stdin_size: int,
    timeout_s: float,
    max_output: int | None,
    own_env: dict[str, str] | None = None,
) -> Message:
    env = env | (own_env or {})
    stdin = await whole_input(stream, stdin_size)
    account = users.look_up(user)
    oom_kills = cgroup.oom_kills()
    with ExitStack() as child_ends, ExitStack() as our_ends:
        ours, theirs = open_pipes(account, our_ends, child_ends)
        process = await processes.spawn(processes.shell_command(command), account, cwd, env, theirs)
        our_ends.pop_all()

    feeder = run_in_background(_feed(ours[0], stdin))
    feeder.add_done_callback(lambda _: os.close(ours[0]))
    with suppress(StreamError):
        await stream.send({"type": "start", "pid": process.pid})
    outputs = [
        Output(ours[1], STDOUT, stream, max_output),
        Output(ours[2], STDERR, stream, max_output),
    ]

    await asyncio.wait([process.exited], timeout=timeout_s)
    if timed_out := not process.exited.done():
        await process.end_session(signal.SIGTERM)
    exit_code = await process.exited
    # The counter is the whole sandbox's, so a command that succeeded is not blamed.
    out_of_memory = exit_code != 0 and cgroup.oom_kills() > oom_kills
    feeder.cancel()
    for output in outputs:
        await output.finish()
    return {
        "type": "exit",
        "exit_code": exit_code,
        "timed_out": timed_out,
        "out_of_memory": out_of_memory,
        "truncated": any(output.truncated for output in outputs),
    }
