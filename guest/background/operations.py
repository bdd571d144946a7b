"""Operations on background processes. `process` is an id, a name, or a pid as a number."""

import asyncio
import signal
import sys
from contextlib import ExitStack

from guest import processes, users
from guest.background.job import Job
from guest.background.log import Reader
from guest.commands import whole_input
from guest.protocol import Message, Stream, StreamError
from guest.stdio import Pipes, Pty, signal_group
from guest.tasks import race
from guest.terminals import ENVIRONMENT

MAX_RUNNING = 128
# Of those that have exited, the latest are kept while they are within both.
MAX_KEPT, MAX_KEPT_BYTES = 64, 8 * 1024 * 1024
HEARTBEAT_S = 15

_jobs: list[Job] = []
_starting = asyncio.Lock()


async def start(
    stream: Stream,
    command: str,
    name: str | None,
    user: str,
    cwd: str | None,
    env: dict[str, str],
    own_env: dict[str, str],
    pty: list[int] | None,
    stdin: bool,
    timeout_s: float | None,
    expect_reader: bool,
    lossless: bool,
    note: str,
) -> Message:
    account = users.look_up(user)
    env = (ENVIRONMENT if pty else {}) | env | own_env
    async with _starting:
        _require_place(name)
        with ExitStack() as theirs, ExitStack() as ours:
            terminal = {"size": pty, "modes": []}
            ends = Pty(account, ours, terminal) if pty else Pipes(account, ours, theirs)
            argv = processes.shell_command(command)
            process = await processes.spawn(argv, account, cwd, env, ends.stdio)
            ours.pop_all()
        facts = {"command": command[:4000], "name": name, "user": user, "cwd": cwd, "note": note}
        _jobs.append(job := Job(process, ends, facts, timeout_s))
    job.log.is_lossless = lossless
    if expect_reader or lossless:
        job.log.expect_reader()
    if not (stdin or pty):
        await job.end_input()
    job.finished.add_done_callback(lambda _: _forget_oldest())
    return job.describe()


def _require_place(name: str | None) -> None:
    running = [job for job in _jobs if not job.process.exited.done()]
    if len(running) >= MAX_RUNNING:
        detail = f"A sandbox runs at most {MAX_RUNNING} background processes. End some."
        raise StreamError("too_many_processes", detail)
    if name and any(job.facts["name"] == name for job in running):
        raise StreamError("name_taken", f"A process named {name} is running. End it first.")


def _forget_oldest() -> None:
    exited = sorted((j for j in _jobs if j.log.closed), key=lambda job: job.facts["exited_at"])
    while len(exited) > MAX_KEPT or sum(job.log.cost for job in exited) > MAX_KEPT_BYTES:
        _jobs.remove(exited.pop(0))


def _find(process: str | int) -> Job:
    for job in reversed(_jobs):
        if process in (job.facts["id"], job.facts["name"], job.process.pid):
            return job
    raise StreamError(
        "process_not_found", "There is no such process. A stop of the sandbox forgets them all."
    )


async def list_all(stream: Stream) -> Message:
    for job in list(_jobs):
        await stream.send(job.describe())
    return {"type": "end"}


async def describe(stream: Stream, process: str | int, wait_s: float) -> Message:
    job = _find(process)

    async def wait() -> None:
        await asyncio.wait([job.finished], timeout=wait_s)

    if wait_s:
        await race(wait(), stream.wait_closed())
    return job.describe()


async def read(
    stream: Stream, process: str | int, offset: int | None, follow: bool, max_bytes: int | None
) -> Message:
    """From `offset`, which counts back from the end if negative. None is the end."""
    job = _find(process)
    log = job.log
    if offset is None or offset < 0:
        offset = max(log.end + (offset or 0), log.start)
    if offset > log.end:
        raise StreamError("invalid_offset", f"The log ends at {log.end}, before {offset}.")
    with log.reader(offset) as reader:
        await stream.send({"type": "start", "offset": offset, "process": job.describe()})
        room = max_bytes or (sys.maxsize if follow else log.end - offset)
        await race(_send_log(stream, job, reader, follow, room), stream.wait_closed())
    return {"type": "end", "process": job.describe()}


async def _send_log(stream: Stream, job: Job, reader: Reader, follow: bool, room: int) -> None:
    log = job.log
    while True:
        await stream.writable()
        if reader.position < log.start:
            reader.position = log.start
            await stream.send({"type": "gap", "offset": reader.position})
        elif reader.position < log.end:
            if not (item := log.take(reader, room)):
                return
            room -= len(item) - 1
            await stream.send(item)
        elif log.closed or not follow:
            return
        else:
            reader.news.clear()
            try:
                await asyncio.wait_for(reader.news.wait(), HEARTBEAT_S)
            except TimeoutError:
                await stream.send({"type": "heartbeat"})


async def take_input(
    stream: Stream, process: str | int, size: int, end: bool, wait_s: float
) -> Message:
    job = _find(process)
    await job.feed(await whole_input(stream, size), end, wait_s)
    return {}


async def send_signal(stream: Stream, process: str | int, name: str) -> Message:
    """To its process group. KILL goes to its whole session, so that no child is left."""
    job = _find(process)
    job.require_running()
    if name == "KILL":
        await job.process.end_session(signal.SIGKILL)
    else:
        signal_group(job.process, signal.Signals[f"SIG{name}"])
    return {}


async def resize(stream: Stream, process: str | int, size: list[int]) -> Message:
    job = _find(process)
    job.require_running()
    if not isinstance(job.ends, Pty):
        raise StreamError("no_pty", "The process was started without a pty, so it has no size.")
    job.ends.resize(*size)
    return {}


async def remove(stream: Stream, process: str | int) -> Message:
    job = _find(process)
    # Once it has exited, its session's number may come to be somebody else's.
    if not job.process.exited.done():
        await job.process.end_session(signal.SIGTERM)
    if job in _jobs:
        _jobs.remove(job)
    return {}
