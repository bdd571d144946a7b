"""Starting, reaping and ending the sandbox's processes."""

import asyncio
import errno
import fcntl
import os
import resource
import select
import signal
import sys
import termios
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from guest import cgroup, paths, pipes, vfork
from guest.protocol import StreamError
from guest.users import User

# Children are the first to go when memory runs out, so the agent lives to report it.
OOM_SCORE_ADJ = b"500"
# How many more processes a session may have than those that fill a crowded sandbox.
RESCUE_PROCESSES = 12
# Kept back from every session, for the agent's threads and the next session's first process.
AGENT_PROCESSES = 6
END_GRACE_S = 0.5
X_SERVER = "/usr/bin/Xtigervnc"
# True only in the agent itself, which that package starts.
ON_GVISOR = "guest.gvisor" in sys.modules

_STAND_STILL_MS = 4
_OPEN_FILES = resource.getrlimit(resource.RLIMIT_NOFILE)
sandbox_env: dict[str, str] = {}
"""The sandbox's variables as the host last sent them, for what starts with no call."""
_exits: dict[int, "Process"] = {}


class Process:
    """The leader of a session of its own."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.exited: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        """The exit code, which is 128 + N after signal N, as in a shell."""
        self.was_signalled = False
        _exits[pid] = self

    async def end_session(self, first: signal.Signals) -> None:
        """Signal everything in the session, and kill whatever outlasts a short grace."""
        self.signal_session(first)
        self.signal_session(signal.SIGCONT)
        await wait_until(lambda: not self.signal_session(0), END_GRACE_S)
        # Repeated, because a process may fork between being listed and being killed.
        await wait_until(lambda: not self.signal_session(signal.SIGKILL), 5)

    def signal_session(self, number: int) -> bool:
        groups = set()
        for pid in list_pids():
            with suppress(ProcessLookupError):
                if os.getsid(pid) == self.pid:
                    groups.add(os.getpgid(pid))
        # The shell's own group first, or it would see its jobs end and carry on.
        for group in sorted(groups, key=self.pid.__ne__):
            with suppress(ProcessLookupError):
                os.killpg(group, number)
        return bool(groups)


def list_pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdecimal()]


async def wait_until(condition: Callable[[], bool], timeout_s: float) -> None:
    """Poll until the condition holds or the time is up."""
    clock = asyncio.get_running_loop().time
    deadline, pause = clock() + timeout_s, 0.001
    while not condition() and clock() < deadline:
        await asyncio.sleep(pause)
        pause = min(pause * 2, 0.02)


def start_reaping(loop: asyncio.AbstractEventLoop) -> None:
    # Every background job holds two of the agent's pipes open.
    resource.setrlimit(resource.RLIMIT_NOFILE, (_OPEN_FILES[1], _OPEN_FILES[1]))
    # By hand, because loop.add_signal_handler would load the inspect module.
    signalled, wakeup = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    loop.add_reader(signalled, _reap, signalled)


def _reap(signalled: int) -> None:
    os.read(signalled, 4096)
    with suppress(ChildProcessError):
        while (result := os.waitpid(-1, os.WNOHANG))[0]:
            pid, status = result
            if process := _exits.pop(pid, None):
                code = os.waitstatus_to_exitcode(status)
                process.was_signalled = code < 0
                process.exited.set_result(code if code >= 0 else 128 - code)


def shell_command(command: str) -> list[str]:
    return [first_shell("/bin/bash"), "-c", command]


def own_python(module: str) -> list[str]:
    own = pipes.read_small_file("/proc/self/cmdline").split("\0")
    return [*own[: own.index("-m")], "-m", module]


def first_shell(preferred: str) -> str:
    return preferred if os.access(preferred, os.X_OK) else "/bin/sh"


async def spawn(
    argv: list[str], user: User, cwd: str | None, env: dict[str, str], stdio: tuple[int, int, int]
) -> Process:
    """Start a program. A terminal given as its input becomes its controlling terminal."""
    if cwd is None:
        directory = next(filter(os.path.isdir, (paths.HOME, user.home)), "/")
    else:
        directory = paths.resolve(cwd)
    environment = user.environment() | _display(env) | env
    max_processes = process_allowance()
    with suppress(OSError, ValueError):  # The fork fails too, and names the step.
        if _may_vfork(max_processes) and vfork.suits(argv, user, environment, stdio[0]):
            limits = _limits_in_bash(max_processes)
            return Process(vfork.start(argv, user, directory, environment, stdio, limits))
    # The pipe closes on exec. Before that, the child writes to it what went wrong.
    report, reporter = os.pipe()
    (has_started := select.poll()).register(report)
    try:
        try:
            if (pid := os.fork()) == 0:
                _become(argv, user, directory, environment, stdio, max_processes, reporter)
        except OSError as error:
            raise _start_failure("start", error.errno or 0, directory) from None
        finally:
            os.close(reporter)
        # Until the exec, each page that this process writes to is copied, which holds the child up.
        has_started.poll(_STAND_STILL_MS)
        process = Process(pid)
        os.set_blocking(report, False)
        if failure := await pipes.read(report, 64):
            step, number = failure.decode().split()
            raise _start_failure(step, int(number), directory)
        return process
    finally:
        os.close(report)


def _may_vfork(max_processes: int | None) -> bool:
    # A user could kill a sidecar while its thread is theirs. A microVM can have FUSE mounts, and
    # entering one could block the agent.
    if os.getpid() != 1 or ON_GVISOR or "guest.machine" in sys.modules:
        return False
    # Only after a fork does the kernel refuse a session that is over its limit.
    return max_processes is None or cgroup.process_count() < max_processes


def _display(env: dict[str, str]) -> dict[str, str]:
    """A sandbox with no desktop never loads its modules."""
    if not os.access(X_SERVER, os.X_OK):
        return {}
    if os.getpid() != 1:  # A sidecar, which passes on what the agent gave it.
        from guest.desktop import VARIABLES

        return VARIABLES if "DISPLAY" in os.environ and "DISPLAY" not in env else {}
    from guest.desktop import session

    offered = session.offer()  # Chromium needs its settings on any other display too.
    return {} if "DISPLAY" in env else offered


def process_allowance() -> int | None:
    """The RLIMIT_NPROC of a new session, which is compared with its account's whole count.

    The cgroup's limit would give every free place to a fork bomb. This one stops the bomb
    sooner, and is higher for a session that starts during it, which can therefore end it.
    """
    if (limit := cgroup.max_processes()) is None:
        return None
    usual, running = limit * 3 // 4, cgroup.process_count()
    # A bomb's count swings, so it need not be at its own limit just now.
    if running < usual // 4:
        return usual
    return min(max(usual, running) + RESCUE_PROCESSES, limit - AGENT_PROCESSES)


def _become(
    argv: list[str],
    user: User,
    directory: str,
    environment: dict[str, str],
    stdio: tuple[int, int, int],
    max_processes: int | None,
    reporter: int,
) -> NoReturn:
    step = "start"
    try:
        os.setsid()
        for target, fd in enumerate(stdio):
            os.dup2(fd, target)
        if os.isatty(0):
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        limit_self(max_processes)
        os.setgroups(user.groups)
        os.setgid(user.gid)
        os.setuid(user.uid)
        step = "chdir"
        os.chdir(directory)
        step = "start"
        os.execve(argv[0], argv, environment)
    except BaseException as error:
        os.write(reporter, f"{step} {getattr(error, 'errno', None) or errno.EINVAL}".encode())
    finally:
        os._exit(127)


def limit_self(max_processes: int | None) -> None:
    with suppress(PermissionError):  # The score is higher already.
        os.write(os.open("/proc/self/oom_score_adj", os.O_WRONLY), OOM_SCORE_ADJ)
    resource.setrlimit(resource.RLIMIT_NOFILE, _OPEN_FILES)
    if max_processes and _is_below_hard_limit(max_processes):
        # The hard limit too, which not even sudo can raise.
        resource.setrlimit(resource.RLIMIT_NPROC, (max_processes, max_processes))


def _limits_in_bash(max_processes: int | None) -> str:
    """What `limit_self` does."""
    steps = f"echo {OOM_SCORE_ADJ.decode()} >/proc/self/oom_score_adj; ulimit -Sn {_OPEN_FILES[0]}"
    if max_processes and _is_below_hard_limit(max_processes):
        steps += f"; ulimit -u {max_processes}"
    return f"{{ {steps}; }} 2>&-"


def _is_below_hard_limit(processes: int) -> bool:
    hard = resource.getrlimit(resource.RLIMIT_NPROC)[1]
    return hard == resource.RLIM_INFINITY or processes < hard


def _start_failure(step: str, number: int, directory: str) -> StreamError:
    reason = os.strerror(number)
    if step == "chdir":
        return StreamError("invalid_cwd", f"Cannot start in {paths.spell(directory)}: {reason}.")
    if number == errno.EAGAIN:
        return StreamError(
            "too_many_processes",
            "The sandbox is at its process limit. Restart it: its disk is kept.",
        )
    if number == errno.E2BIG:
        return StreamError("too_large", "The command or its environment is too long to start.")
    return StreamError("cannot_start", f"The shell could not be started: {reason}.")
