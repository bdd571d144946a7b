"""Descriptors, locks, reflinks and durable renames."""

import errno
import fcntl
import os
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from workers.linux import libc, programs

FICLONE = 0x40049409
_LOG_BYTES = 64 * 1024
_FS_IOC_GETFLAGS, _FS_IOC_SETFLAGS, _FS_NOCOW_FL = 0x80086601, 0x40086602, 0x00800000


@contextmanager
def closing(fd: int) -> Iterator[int]:
    try:
        yield fd
    finally:
        os.close(fd)


def make_dir(path: Path, mode: int, uid: int = 0, gid: int = 0) -> Path:
    """Exactly this mode and owner, whatever the umask and whatever was there."""
    path.mkdir(mode=0o700, exist_ok=True)
    os.chown(path, uid, gid)
    path.chmod(mode)
    return path


@contextmanager
def locked(path: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """An exclusive lock that the kernel releases if this process dies."""
    with closing(os.open(path, os.O_RDWR | os.O_CREAT, 0o600)) as fd:
        if not try_lock(fd):
            on_wait()
            fcntl.flock(fd, fcntl.LOCK_EX)
        yield


def try_lock(fd: int) -> bool:
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def reflink(source: Path, target: Path) -> None:
    """Make `target` a copy that shares every block with `source`."""
    with (
        closing(os.open(source, os.O_RDONLY)) as source_fd,
        closing(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)) as target_fd,
    ):
        fcntl.ioctl(target_fd, FICLONE, source_fd)


def exchange(one: Path, other: Path) -> None:
    at_cwd, rename_exchange = -100, 0x2
    libc.call("renameat2", at_cwd, os.fsencode(one), at_cwd, os.fsencode(other), rename_exchange)


def link_or_copy(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError as error:
        if error.errno not in (errno.EXDEV, errno.EPERM):
            raise
        programs.run("cp", "--sparse=always", source, target)


def skip_checksums(path: Path) -> None:
    """On btrfs, for an empty image or a folder of images. Reflinks still work.

    A page may change while a loop device writes it, and a checksum would then make it unreadable.
    """
    with closing(os.open(path, os.O_RDONLY)) as fd, suppress(OSError):
        flags = struct.unpack("i", fcntl.ioctl(fd, _FS_IOC_GETFLAGS, bytes(4)))[0]
        fcntl.ioctl(fd, _FS_IOC_SETFLAGS, struct.pack("i", flags | _FS_NOCOW_FL))


def fsync(path: Path) -> None:
    with closing(os.open(path, os.O_RDONLY)) as fd:
        os.fsync(fd)


def sync_file_system(path: Path) -> None:
    with closing(os.open(path, os.O_RDONLY)) as fd:
        libc.call("syncfs", fd, about=path)


def partial_path(target: Path) -> Path:
    return target.with_name(f"{target.name}.partial")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to fill. `target` then appears whole and durable, or not at all."""
    partial = partial_path(target)
    try:
        partial.unlink(missing_ok=True)
        yield partial
        fsync(partial)
        partial.rename(target)
        fsync(target.parent)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def bounded_log() -> Iterator[int]:
    """A sandbox inherits this as its output, so it must neither block nor grow."""
    with closing(os.memfd_create("guest-log", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)) as log:
        os.ftruncate(log, _LOG_BYTES)
        fcntl.fcntl(log, fcntl.F_ADD_SEALS, fcntl.F_SEAL_GROW | fcntl.F_SEAL_SEAL)
        yield log


def logged(log: int) -> str:
    return os.pread(log, _LOG_BYTES, 0).rstrip(b"\0\n").decode(errors="replace")


def wait_until(done: Callable[[], bool], timeout_s: float, what: str) -> None:
    """Poll for kernel state that has no event to wait on."""
    deadline = time.monotonic() + timeout_s
    pause = 0.001
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout_s:g} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.05)
