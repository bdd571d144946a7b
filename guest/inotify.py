"""One inotify instance for all watchers: a host has only 128 by default, for all its sandboxes."""

import asyncio
import os
import struct
from typing import Protocol

from guest import libc, paths
from guest.protocol import StreamError

GATHER_S = 0.05

MODIFY, ATTRIB, MOVED_FROM, MOVED_TO, CREATE, DELETE = 0x2, 0x4, 0x40, 0x80, 0x100, 0x200
_DELETE_SELF, _MOVE_SELF, _UNMOUNT, OVERFLOW, _IGNORED = 0x400, 0x800, 0x2000, 0x4000, 0x8000
_ONLY_FOLDERS, _NOT_UNLINKED, IS_FOLDER = 0x1000000, 0x4000000, 0x40000000
GONE = _DELETE_SELF | _MOVE_SELF | _UNMOUNT | _IGNORED
_MASK = MODIFY | ATTRIB | MOVED_FROM | MOVED_TO | CREATE | DELETE | _DELETE_SELF | _MOVE_SELF
_EVENT = struct.Struct("iIII")
_HOST_LIMIT = "The host has run out of inotify {0}. Its operator can raise fs.inotify.max_user_{0}."


class Listener(Protocol):
    def on_event(self, folder: str, mask: int, name: str) -> None:
        """`folder` is as it was given to `add`."""


_listeners: dict[int, set[tuple[Listener, str]]] = {}


class _Instance:
    def __init__(self) -> None:
        try:
            self.fd = libc.inotify_init()
        except OSError:
            raise StreamError("too_many_watches", _HOST_LIMIT.format("instances")) from None
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self.fd, self._on_readable)
        self._timer: asyncio.TimerHandle | None = None

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._loop.remove_reader(self.fd)
        os.close(self.fd)

    def _on_readable(self) -> None:
        # While we wait, the kernel merges a busy writer's repeated events.
        self._loop.remove_reader(self.fd)
        self._timer = self._loop.call_later(GATHER_S, self.read)

    def read(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._loop.add_reader(self.fd, self._on_readable)
        try:
            events = os.read(self.fd, 1024 * 1024)
        except BlockingIOError:
            return
        end = 0
        while end < len(events):
            watch, mask, _, length = _EVENT.unpack_from(events, end)
            end += _EVENT.size + length
            name = os.fsdecode(events[end - length : end].rstrip(b"\0"))
            concerned = _listeners.values() if mask & OVERFLOW else [_listeners.get(watch, set())]
            for listener, folder in set().union(*concerned):
                listener.on_event(folder, mask, name)


_instance: _Instance | None = None


def add(fd: int, listener: Listener, folder: str) -> int:
    """Watch an open folder. Call this on the loop, so that no event precedes its listener."""
    global _instance
    _instance = _instance or _Instance()
    try:
        mask = _MASK | _ONLY_FOLDERS | _NOT_UNLINKED
        watch = libc.inotify_add_watch(_instance.fd, f"/proc/self/fd/{fd}", mask)
    except OSError:
        _close_if_unused()
        raise StreamError("too_many_watches", _HOST_LIMIT.format("watches")) from None
    _listeners.setdefault(watch, set()).add((listener, folder))
    return watch


def remove(watch: int, listener: Listener, folder: str) -> None:
    _listeners[watch].remove((listener, folder))
    if _instance and not _listeners[watch]:
        del _listeners[watch]
        libc.inotify_rm_watch(_instance.fd, watch)
        _close_if_unused()


def read_now() -> None:
    """Hand the listeners what has happened so far, without waiting for more to gather."""
    if _instance:
        _instance.read()


def _close_if_unused() -> None:
    global _instance
    if _instance and not _listeners:
        _instance.close()
        _instance = None


def is_unnamed(folder: str, name: str, mask: int) -> bool:
    """The kernel reports a file that has no name yet, such as a save in progress, as `#inode`."""
    if mask & (MODIFY | ATTRIB) and name.startswith("#") and name[1:].isdecimal():
        return not os.path.lexists(os.path.join(paths.absolute(folder), name))
    return False
