"""Telling a stream what changes in the folders that it names."""

import asyncio
import os
import struct
from contextlib import suppress

from guest import confinement, libc, paths, users
from guest.errors import from_os_error
from guest.files.entries import DRAFT_PREFIX
from guest.files.identity import as_user
from guest.protocol import Message, Stream, StreamError
from guest.tasks import run_in_background

MAX_FOLDERS = 1024
MAX_NAMES = 100
GATHER_S = 0.05

_EVENT = struct.Struct("iIII")
_MODIFY, _ATTRIB, _MOVED, _CREATE, _DELETE = 0x2, 0x4, 0xC0, 0x100, 0x200
_DELETE_SELF, _MOVE_SELF, _UNMOUNT, _OVERFLOW, _IGNORED = 0x400, 0x800, 0x2000, 0x4000, 0x8000
_ONLY_FOLDERS, _NOT_UNLINKED = 0x1000000, 0x4000000
_GONE = _DELETE_SELF | _MOVE_SELF | _UNMOUNT | _IGNORED
_MASK = _MODIFY | _ATTRIB | _MOVED | _CREATE | _DELETE | _DELETE_SELF | _MOVE_SELF


class _Watcher:
    """One stream's folders. What it has yet to be told stays small however slowly it reads."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self._within = confinement.current()
        self.folders: dict[str, int] = {}
        self._changed: dict[str, set[str] | None] = {}
        self._gone: set[str] = set()
        self._news = asyncio.Event()

    def note_change(self, path: str, name: str | None) -> None:
        if name and not self._within.allows(os.path.join(paths.absolute(path), name)):
            return
        names = self._changed.setdefault(path, set())
        if name is None or names is None or len(names) >= MAX_NAMES:
            self._changed[path] = None
        else:
            names.add(name)
        self._news.set()

    def note_gone(self, path: str) -> None:
        self._gone.add(path)
        self._news.set()

    def forget(self, path: str) -> None:
        self._changed.pop(path, None)
        self._gone.discard(path)

    async def report(self) -> None:
        with suppress(StreamError):
            while await self._news.wait():
                self._news.clear()
                while self._changed:
                    path, names = self._changed.popitem()
                    spelled = names and sorted(map(paths.spell, names))
                    await self.stream.send({"type": "changed", "path": path, "names": spelled})
                while self._gone:
                    path = self._gone.pop()
                    error = StreamError("file_not_found", "The folder was deleted or moved.")
                    await self.stream.send(_failure(path, error))


class _Inotify:
    """One instance for all watchers: a host has only 128 by default, for all its sandboxes."""

    def __init__(self) -> None:
        self._fd = libc.inotify_init()
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self._fd, self._on_readable)
        self._timer: asyncio.TimerHandle | None = None
        self._listeners: dict[int, set[tuple[_Watcher, str]]] = {}
        self.watchers: set[_Watcher] = set()

    async def add(self, watcher: _Watcher, path: str, user: users.User) -> None:
        if path not in watcher.folders and len(watcher.folders) >= MAX_FOLDERS:
            raise StreamError("too_many_watches", f"At most {MAX_FOLDERS} folders can be watched.")
        # Opened as the user, but added here on the loop, so that no event precedes its listener.
        folder = await as_user(user, os.open, paths.resolve(path), os.O_RDONLY | os.O_DIRECTORY)
        try:
            mask = _MASK | _ONLY_FOLDERS | _NOT_UNLINKED
            watch = libc.inotify_add_watch(self._fd, f"/proc/self/fd/{folder}", mask)
        except OSError:
            raise StreamError("too_many_watches", _HOST_LIMIT.format("watches")) from None
        finally:
            os.close(folder)
        if watcher.folders.get(path) != watch:
            self.remove(watcher, path)
            watcher.folders[path] = watch
            self._listeners.setdefault(watch, set()).add((watcher, path))

    def remove(self, watcher: _Watcher, path: str) -> None:
        watcher.forget(path)
        if (watch := watcher.folders.pop(path, None)) is not None:
            self._listeners[watch].remove((watcher, path))
            if not self._listeners[watch]:
                del self._listeners[watch]
                libc.inotify_rm_watch(self._fd, watch)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._loop.remove_reader(self._fd)
        os.close(self._fd)

    def _on_readable(self) -> None:
        # While we wait, the kernel merges a busy writer's repeated events.
        self._loop.remove_reader(self._fd)
        self._timer = self._loop.call_later(GATHER_S, self._read)

    def _read(self) -> None:
        self._loop.add_reader(self._fd, self._on_readable)
        try:
            events = os.read(self._fd, 1024 * 1024)
        except BlockingIOError:
            return
        end = 0
        while end < len(events):
            watch, mask, _, length = _EVENT.unpack_from(events, end)
            end += _EVENT.size + length
            self._dispatch(watch, mask, os.fsdecode(events[end - length : end].rstrip(b"\0")))

    def _dispatch(self, watch: int, mask: int, name: str) -> None:
        if mask & _OVERFLOW:
            for watcher in self.watchers:
                for path in watcher.folders:
                    watcher.note_change(path, None)
        for watcher, path in list(self._listeners.get(watch, ())):
            if mask & _GONE:
                self._drop_tree(watcher, path)
            elif not _is_draft(path, name, mask):
                watcher.note_change(path, name or None)

    def _drop_tree(self, watcher: _Watcher, path: str) -> None:
        """The kernel says nothing to the folders inside one that moves."""
        for folder in list(watcher.folders):
            if f"{folder}/".startswith(f"{path}/"):
                self.remove(watcher, folder)
                watcher.note_gone(folder)


def _is_draft(folder: str, name: str, mask: int) -> bool:
    """A save in progress. The kernel reports a file that has no name yet as `#inode`."""
    if mask & (_MODIFY | _ATTRIB) and name.startswith("#") and name[1:].isdecimal():
        return not os.path.lexists(os.path.join(paths.absolute(folder), name))
    return name.startswith(DRAFT_PREFIX)


_HOST_LIMIT = "The host has run out of inotify {0}. Its operator can raise fs.inotify.max_user_{0}."
_inotify: _Inotify | None = None


async def watch(stream: Stream, user: str) -> None:
    global _inotify
    account = users.look_up(user)
    watcher = _Watcher(stream)
    reporting = run_in_background(watcher.report())
    try:
        while isinstance(request := await stream.receive(), dict):
            path = request["path"]
            try:
                inotify = _inotify = _inotify or _start_inotify()
                inotify.watchers.add(watcher)
                if request["type"] == "unwatch":
                    inotify.remove(watcher, path)
                    continue
                await inotify.add(watcher, path, account)
                answer = {"type": "watching", "path": path}
            except OSError as error:
                answer = _failure(path, from_os_error(error, path))
            except StreamError as error:
                answer = _failure(path, error)
            await stream.send(answer)
    finally:
        reporting.cancel()
        if _inotify:
            for path in list(watcher.folders):
                _inotify.remove(watcher, path)
            _inotify.watchers.discard(watcher)
            if not _inotify.watchers:
                _inotify.close()
                _inotify = None


def _start_inotify() -> _Inotify:
    try:
        return _Inotify()
    except OSError:
        raise StreamError("too_many_watches", _HOST_LIMIT.format("instances")) from None


def _failure(path: str, error: StreamError) -> Message:
    return {"type": "watch_failed", "path": path, "code": error.code, "detail": error.detail}
