"""Starts `bash -c` without copying the agent, which is a quarter of a short command's time.

posix_spawn runs none of our code in the child. So the child inherits its identity and folder
from this thread, and sets its limits itself, in a start-up file that bash reads before the command.
"""

import importlib
import os
import signal
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from guest import signals
from guest.users import User

_BASH = "/bin/bash"
_SYMBOLS_BYTES = 256 * 1024
_SCRIPT_FD = 3
# With one of these, bash reads another start-up file or none, or runs ours differently.
_UPSETTING = ("BASH", "POSIX", "SHELLOPTS", "SSH_CLIENT", "SSH2_CLIENT")
_USUAL_IDS = range(2**16)  # setresuid would take some others for root, or for "no change".


def suits(argv: list[str], user: User, environment: dict[str, str], stdin: int) -> bool:
    if argv[:2] != [_BASH, "-c"] or any(name.startswith(_UPSETTING) for name in environment):
        return False
    bash = os.stat(_BASH)
    return (
        # A terminal has to be taken in the child, and a socket makes bash read ~/.bashrc.
        stat.S_ISFIFO(os.fstat(stdin).st_mode)
        and all(number in _USUAL_IDS for number in (user.uid, *user.groups))
        and stat.S_ISREG(bash.st_mode)
        # Such a shell, or one that its user cannot read, may not set its own OOM score.
        and bash.st_mode & (stat.S_ISUID | stat.S_ISGID | stat.S_IROTH) == stat.S_IROTH
        and _is_really_bash(bash.st_ino, bash.st_ctime_ns)
    )


@lru_cache(maxsize=1)
def _is_really_bash(*version: int) -> bool:
    """Some images give another shell its name. Bash exports what reads its start-up files."""
    with open(_BASH, "rb", buffering=0) as program:
        return b"\0maybe_execute_file\0" in program.read(_SYMBOLS_BYTES)


def start(
    argv: list[str],
    user: User,
    directory: str,
    environment: dict[str, str],
    stdio: tuple[int, int, int],
    first: str,
) -> int:
    """The pid of a new session, whose shell runs `first` and then its command."""
    script = os.memfd_create("start-up")
    try:
        os.write(script, f"exec {_SCRIPT_FD}<&-; {first}; unset BASH_ENV; : $0".encode())
        files = [(os.POSIX_SPAWN_DUP2, fd, target) for target, fd in enumerate((*stdio, script))]
        environment = environment | {"BASH_ENV": f"/proc/self/fd/{_SCRIPT_FD}"}
        with _lent_to(user):
            os.chdir(directory)
            return os.posix_spawn(
                argv[0],
                argv,
                environment,
                file_actions=files,
                setsid=True,
                setsigdef=[signal.SIGPIPE, *signals.FATAL],
            )
    finally:
        os.chdir("/")
        os.close(script)


@contextmanager
def _lent_to(user: User) -> Iterator[None]:
    """Root's saved ids, which an exec drops, keep the user from tracing this thread meanwhile."""
    # The os module would change the other threads too. Without any, the agent is spared ctypes.
    is_alone = len(os.listdir("/proc/self/task")) == 1
    calls = os if is_alone else importlib.import_module("guest.libc")
    try:
        calls.setgroups(user.groups)
        calls.setresgid(user.gid, user.gid, 0)
        calls.setresuid(user.uid, user.uid, 0)
        yield
    finally:
        calls.setresuid(0, 0, 0)
        calls.setresgid(0, 0, 0)
        calls.setgroups([])
