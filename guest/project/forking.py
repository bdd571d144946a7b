"""Runs a job in a copy of the agent. Unlike a thread, that can be killed and its memory freed."""

import asyncio
import gc
import importlib
import json
import os
import signal
import struct
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NoReturn

from guest import paths, pipes, processes
from guest.errors import from_os_error
from guest.protocol import CHUNK, Message, Stream, StreamError
from guest.tasks import race
from guest.users import User

Send = Callable[[bytes | Message], None]
OnItem = Callable[[bytes | Message], Awaitable[None]]
Allows = Callable[[str], bool]

# Of each job, so that a flood of calls cannot take the sandbox's memory, nor slow zips the tree.
AT_ONCE = 4
_turns: dict[str, asyncio.Semaphore] = {}

_HEADER = struct.Struct("!BI")
_BYTES, _MESSAGE, _ERROR, _DONE = range(4)
_PIPE = 3


async def run(
    stream: Stream,
    user: User,
    job: str,
    arguments: dict[str, Any],
    on_item: OnItem | None = None,
) -> None:
    """Call `guest.project.JOB(send, **arguments)` as `user`, until it ends or the stream closes.

    What it sends goes to `on_item`, or else to the stream.
    """

    async def in_turn() -> None:
        async with _turns.setdefault(job, asyncio.Semaphore(AT_ONCE)):
            await _run(user, job, arguments, on_item or stream.send)

    await race(in_turn(), stream.wait_closed())


async def _run(user: User, job: str, arguments: dict[str, Any], on_item: OnItem) -> None:
    ours, theirs = os.pipe()
    try:
        try:
            if (pid := os.fork()) == 0:
                _work(theirs, user, job, arguments)
        except BlockingIOError:
            raise StreamError(
                "too_many_processes", "The sandbox is at its process limit. Restart it."
            ) from None
        finally:
            os.close(theirs)
        child = processes.Process(pid)
        os.set_blocking(ours, False)
        try:
            await _relay(ours, on_item)
        finally:
            if not child.exited.done():
                os.kill(pid, signal.SIGKILL)
    finally:
        os.close(ours)


async def _relay(fd: int, on_item: OnItem) -> None:
    while True:
        kind, size = _HEADER.unpack(await _read(fd, _HEADER.size))
        payload = await _read(fd, size)
        if kind == _DONE:
            return
        if kind == _ERROR:
            raise StreamError.decode(payload)
        await on_item(payload if kind == _BYTES else json.loads(payload))
        await asyncio.sleep(0)  # A pipe that is never empty must not starve the rest.


async def _read(fd: int, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (more := await pipes.read(fd, size - len(data))):
            raise StreamError("job_killed", "The work was killed, perhaps for lack of memory.")
        data += more
    return data


def _work(fd: int, user: User, job: str, arguments: dict[str, Any]) -> NoReturn:
    try:
        _leave_the_agent(fd, user)
        module, _, function = job.partition(".")
        getattr(importlib.import_module(f"guest.project.{module}"), function)(_send, **arguments)
        _write(_DONE, b"")
    except StreamError as error:
        _write(_ERROR, error.encode())
    except OSError as error:
        blamed = paths.spell(error.filename) if isinstance(error.filename, str) else None
        _write(_ERROR, from_os_error(error, blamed).encode())
    except BaseException as error:
        _write(_ERROR, StreamError("agent_error", f"The agent failed: {error!r}").encode())
    finally:
        os._exit(0)


def _leave_the_agent(fd: int, user: User) -> None:
    gc.freeze()  # Or collecting the agent's objects would close descriptors that are now ours.
    signal.set_wakeup_fd(-1)
    os.dup2(fd, _PIPE)
    os.closerange(_PIPE + 1, os.sysconf("SC_OPEN_MAX"))
    with suppress(PermissionError), open("/proc/self/oom_score_adj", "wb", 0) as score:
        score.write(processes.OOM_SCORE_ADJ)
    os.setgroups(user.groups)
    os.setgid(user.gid)
    os.setuid(user.uid)


def _send(item: bytes | Message) -> None:
    if isinstance(item, bytes):
        for start in range(0, len(item), CHUNK):
            _write(_BYTES, item[start : start + CHUNK])
    else:
        _write(_MESSAGE, json.dumps(item).encode())


def _write(kind: int, payload: bytes) -> None:
    unsent = _HEADER.pack(kind, len(payload)) + payload
    while unsent:
        unsent = unsent[os.write(_PIPE, unsent) :]
