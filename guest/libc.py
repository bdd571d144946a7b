"""System calls that the os module lacks."""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)

_M_ARENA_MAX = -8
_AT_FDCWD = -100
_RENAME_NOREPLACE = 1
_CAPABILITIES_VERSION = 0x20080522
_SIGCANCEL, _SIG_IGN, _SIGSET_BYTES = 32, 1, 8
_SYS_SETGROUPS, _SYS_SETRESUID, _SYS_SETRESGID, _SYS_SIGACTION = {
    "x86_64": (116, 117, 119, 13),
    "aarch64": (159, 147, 149, 134),
}[os.uname().machine]
# Older gVisors lack it. An invalid id makes it return the current one.
_HAS_SETFSUID = _libc.setfsuid(-1) != -1


# One heap for all threads, because only that one can be given back to the kernel.
_libc.mallopt(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    """Or an idle agent would stay as large as its largest transfer made it."""
    _libc.malloc_trim(0)


def _checked(result: int) -> int:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result


def set_thread_identity(uid: int, gid: int, groups: list[int], unchecked: bool = False) -> None:
    """Set whom this thread, and no other, acts as towards files.

    If `unchecked`, what it makes is that user's, but it may do whatever root may.
    """
    if not _HAS_SETFSUID:
        setresuid(-1, 0, -1)
    setgroups(groups)
    if _HAS_SETFSUID:
        _libc.setfsgid(gid)
        _libc.setfsuid(0)  # Only a step away from root drops the capabilities that concern files.
        _libc.setfsuid(uid)
        # These two report no failure.
        if (_libc.setfsuid(-1), _libc.setfsgid(-1)) != (uid, gid):
            raise PermissionError(1, f"Cannot act as user {uid}")
    else:
        setresgid(-1, gid, -1)
        setresuid(-1, uid, -1)
    if unchecked:
        header, sets = (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION, 0), (ctypes.c_uint32 * 6)()
        _checked(_libc.capget(header, sets))
        sets[0] = sets[1]  # All that are permitted take effect.
        _checked(_libc.capset(header, sets))


# These three are the raw calls, because those of libc and the os module apply to every thread.
def setgroups(groups: list[int]) -> None:
    array = (ctypes.c_uint * len(groups))(*groups)
    _checked(_libc.syscall(ctypes.c_long(_SYS_SETGROUPS), ctypes.c_long(len(groups)), array))


def setresgid(real: int, effective: int, saved: int) -> None:
    _checked(_libc.syscall(*map(ctypes.c_long, (_SYS_SETRESGID, real, effective, saved))))


def setresuid(real: int, effective: int, saved: int) -> None:
    _checked(_libc.syscall(*map(ctypes.c_long, (_SYS_SETRESUID, real, effective, saved))))


def _ignore_cancel_signal() -> None:
    """The one that `signals` cannot. It matters only with threads, whose makers load this."""
    number, size = ctypes.c_long(_SIGCANCEL), ctypes.c_long(_SIGSET_BYTES)
    action = (ctypes.c_ulong * 4)(_SIG_IGN)
    _checked(_libc.syscall(ctypes.c_long(_SYS_SIGACTION), number, action, None, size))


def rename_unless_taken(source: str, destination: str) -> None:
    old, new = os.fsencode(source), os.fsencode(destination)
    _checked(_libc.renameat2(_AT_FDCWD, old, _AT_FDCWD, new, _RENAME_NOREPLACE))


def syncfs(fd: int) -> None:
    _checked(_libc.syncfs(fd))


def inotify_init() -> int:
    return _checked(_libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))


def inotify_add_watch(fd: int, path: str, mask: int) -> int:
    return _checked(_libc.inotify_add_watch(fd, os.fsencode(path), mask))


def inotify_rm_watch(fd: int, watch: int) -> None:
    _libc.inotify_rm_watch(fd, watch)  # Fails only if the kernel has removed it already.


if os.getpid() == 1:
    _ignore_cancel_signal()
