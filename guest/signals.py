"""Keeps a sandbox's signals from ending its agent.

The kernel drops a signal to PID 1 that has no handler, unless it is blocked just then, as libc has
it during each fork and spawn. Linux 6.12 hands that one to another thread, and ends the process.
"""

import os
import signal

FATAL = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP, signal.SIGCHLD, signal.SIGPIPE}


def ignore_all() -> None:
    """Forks get the defaults, whatever the runtime's parent was ignoring or blocking."""
    _handle_all(signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    os.register_at_fork(after_in_child=lambda: _handle_all(signal.SIG_DFL))


def _handle_all(handler: signal.Handlers) -> None:
    for number in FATAL:
        signal.signal(number, handler)
