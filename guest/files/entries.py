"""Describing files, and the ETags that tell their versions apart."""

import errno
import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress

from guest import paths
from guest.protocol import Message, StreamError

DRAFT_PREFIX = ".forkyard-draft-"
CLOCK_REALTIME_COARSE = 5
# A file can claim any time at all, but its reader needs one that is a date.
LATEST_TIME = 10**10


def etag(status: os.stat_result) -> str:
    parts = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return '"{:x}-{:x}-{:x}-{:x}"'.format(*parts)


def settled(get_status: Callable[[], os.stat_result]) -> os.stat_result:
    """A status that any later write will change.

    Before Linux 6.13 files are stamped by a clock that ticks every few milliseconds, so two
    writes in one tick look alike. A version is therefore named only once its tick is over.
    """
    status = get_status()
    if abs(time.time_ns() - status.st_ctime_ns) > 50_000_000:
        return status
    deadline = time.monotonic() + 0.05
    while time.clock_gettime_ns(CLOCK_REALTIME_COARSE) <= status.st_ctime_ns:
        if time.monotonic() > deadline:
            break
        time.sleep(0.001)
    return get_status()


def require_regular_file(status: os.stat_result, path: str) -> None:
    if stat.S_ISDIR(status.st_mode):
        raise OSError(errno.EISDIR, path)
    if not stat.S_ISREG(status.st_mode):
        shown = paths.spell(path)[:200]
        raise StreamError("not_a_file", f"{shown} is a pipe, device or socket, not a regular file.")


def listed(name: str, directory: int | None = None) -> Message:
    """A symbolic link has the size, time and mode of its target, if it has one."""
    return _entry(name, *_own_and_target(name, directory))


def described(path: str, target: os.stat_result | None = None) -> Message:
    """As `listed`, with the path and a file's ETag. `target` stands in for a fresh status."""
    own, found = _own_and_target(path, None)
    if found and stat.S_ISREG(found.st_mode):
        found = target or settled(lambda: os.stat(path))
    tag = etag(found) if found and stat.S_ISREG(found.st_mode) else None
    plain = os.path.normpath(path)
    return _entry(os.path.basename(plain), own, found) | {"path": paths.spell(plain), "etag": tag}


def _own_and_target(
    path: str, directory: int | None
) -> tuple[os.stat_result, os.stat_result | None]:
    own = os.lstat(path, dir_fd=directory)
    if not stat.S_ISLNK(own.st_mode):
        return own, own
    with suppress(OSError):
        return own, os.stat(path, dir_fd=directory)
    return own, None


def _entry(name: str, own: os.stat_result, target: os.stat_result | None) -> Message:
    shown = target or own
    return {
        "name": paths.spell(name),
        "type": _kind(own),
        "target_type": _kind(target) if target and stat.S_ISLNK(own.st_mode) else None,
        "size": shown.st_size,
        "modified_at": min(max(shown.st_mtime, 0), LATEST_TIME),
        "mode": stat.S_IMODE(shown.st_mode),
    }


def _kind(status: os.stat_result) -> str:
    kinds = {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "symlink"}
    return kinds.get(stat.S_IFMT(status.st_mode), "other")
