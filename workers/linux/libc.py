"""System calls that Python 3.11 does not wrap."""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)
_libc.syscall.restype = ctypes.c_long

Argument = int | bytes | None | ctypes.Array[ctypes.c_char]

# Calls added since Linux 5.1 have the same number on every architecture. Older C libraries do
# not know them by name.
_NUMBERS = {
    "open_tree": 428,
    "move_mount": 429,
    "fsopen": 430,
    "fsconfig": 431,
    "fsmount": 432,
    "mount_setattr": 442,
}

PR_GET_SECUREBITS = 27
PR_SET_SECUREBITS = 28
CLONE_NEWNS = 0x20000


def call(name: str, *arguments: Argument, about: object = None) -> int:
    """The call's result, or an OSError that names the call and what it was `about`."""
    values = [ctypes.c_long(a) if isinstance(a, int) else a for a in arguments]
    if name in _NUMBERS:
        result = _libc.syscall(ctypes.c_long(_NUMBERS[name]), *values)
    else:
        result = getattr(_libc, name)(*values)
    if result == -1:
        number = ctypes.get_errno()
        subject = name if about is None else f"{name} {about}"
        raise OSError(number, f"{subject}: {os.strerror(number)}")
    return int(result)


def prctl(option: int, value: int = 0) -> int:
    return call("prctl", option, value, 0, 0, 0)
