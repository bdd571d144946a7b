"""The system calls that only a microVM's process 1 makes."""

import ctypes
import os

READ_ONLY, NO_SUID, NO_DEV, NO_EXEC, REMOUNT = 0x1, 0x2, 0x4, 0x8, 0x20
NO_ATIME, BIND, MOVE = 0x400, 0x1000, 0x2000
NEW_MOUNTS, NEW_CGROUP, NEW_PIDS = 0x20000, 0x2000000, 0x20000000
RESTART = 0x1234567

_libc = ctypes.CDLL(None, use_errno=True)


def call(name: str, *arguments: str | bytes | int, about: str = "") -> None:
    values = [
        ctypes.c_long(each) if isinstance(each, int) else os.fsencode(each) for each in arguments
    ]
    if getattr(_libc, name)(*values) < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{name} {about}: {os.strerror(number)}")


def mount(kind: str, target: str, flags: int = 0, options: str = "", source: str = "") -> None:
    os.makedirs(target, 0o755, exist_ok=True)
    call("mount", source or kind, target, kind, flags, options, about=target)


def read(path: str) -> str:
    with open(path) as file:
        return file.read()


def write(path: str, value: object) -> None:
    with open(path, "w") as file:
        file.write(str(value))


def table(path: str) -> dict[str, int]:
    return {key: int(value) for key, value in map(str.split, read(path).splitlines())}
