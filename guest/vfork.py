"""Starts `bash -c` without copying the agent, which is a third of a short command's time.

posix_spawn runs none of our code in the child. So the child inherits its identity and folder
from this thread, and sets its limits itself, in a start-up file that bash reads before the command.
"""

import importlib
import os
import signal
import stat
from collections.abc import Iterator
from contextlib import contextmanager

from guest.users import User

_SCRIPT_FD = 3
# With one of these, bash reads another start-up file or none, or runs ours differently.
_UPSETTING = ("BASH", "POSIX", "SHELLOPTS", "SSH_CLIENT", "SSH2_CLIENT")


def suits(argv: list[str], environment: dict[str, str], stdin: int) -> bool:
    return (
        argv[:2] == ["/bin/bash", "-c"]
        # A terminal has to be taken in the child, and a socket makes bash read ~/.bashrc.
        and stat.S_ISFIFO(os.fstat(stdin).st_mode)
        and not os.path.islink(argv[0])  # As to BusyBox.
        and not any(name.startswith(_UPSETTING) for name in environment)
    )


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
        os.write(script, f"exec {_SCRIPT_FD}<&-; {first}; unset BASH_ENV".encode())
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
                setsigdef=[signal.SIGPIPE],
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
