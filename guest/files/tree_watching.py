"""Saying what happens to each file under a folder: streamed, or kept until it is asked for.

`watching` says only which folders to read again, which is all that a file tree needs.
"""

import asyncio
import os
from contextlib import suppress

from guest import confinement, inotify, paths, users
from guest.files.entries import DRAFT_PREFIX
from guest.files.identity import as_user
from guest.protocol import Message, Stream, StreamError
from guest.tasks import race, run_in_background

MAX_WATCHES = 32
MAX_FOLDERS = 10_000
MAX_WAITING = 10_000
# Of names known to exist, which tell a save over a file from a new file.
MAX_NAMES = 100_000
FORGOTTEN_AFTER_S = 600
HEARTBEAT_S = 15
_CATCH_UP_S = 1  # A folder that never rests would never be caught up with.
_BATCH = 30  # So that the longest paths fit in a message.
_KINDS = {
    inotify.CREATE | inotify.MOVED_TO: "created",
    inotify.MODIFY: "modified",
    inotify.ATTRIB: "attributes",
    inotify.DELETE: "deleted",
    inotify.MOVED_FROM: "moved_away",
}

_watches: dict[str, "_Watch"] = {}


class _Watch:
    def __init__(self, path: str, recursive: bool, user: str, itemises: bool) -> None:
        if len(_watches) >= MAX_WATCHES:
            raise StreamError("too_many_watches", f"A sandbox has at most {MAX_WATCHES} watches.")
        self.id = os.urandom(6).hex()
        self.top = paths.resolve(path).rstrip("/") or "/"
        self.news = asyncio.Event()
        self.error: StreamError | None = None
        self.expiry: asyncio.TimerHandle | None = None
        self._recursive = recursive
        self._itemises = itemises
        self._user = users.look_up(user)
        self._within = confinement.current()
        self._folders: dict[str, int] = {}
        self._names: set[str] = set()
        self._waiting: list[Message] = []
        self._raw: asyncio.Queue[tuple[str, int, str]] = asyncio.Queue(MAX_WAITING)
        self._task: asyncio.Task[None] | None = None
        _watches[self.id] = self

    async def begin(self) -> None:
        try:
            await self._add_tree(self.top, is_new=False)
        except BaseException:
            self.close()
            raise
        self._task = run_in_background(self._digest())

    def close(self) -> None:
        _watches.pop(self.id, None)
        for pending in (self._task, self.expiry):
            if pending:
                pending.cancel()
        self._drop_tree(self.top)

    async def catch_up(self) -> None:
        """So that a poll hears of every change that was made before it."""
        inotify.read_now()
        digested = asyncio.create_task(self._raw.join())
        either = [digested, self._task or digested]
        await asyncio.wait(either, timeout=_CATCH_UP_S, return_when=asyncio.FIRST_COMPLETED)
        digested.cancel()

    async def send_waiting(self, stream: Stream) -> None:
        self.news.clear()
        events, self._waiting = self._waiting, []
        for start in range(0, len(events), _BATCH):
            await stream.send({"events": events[start : start + _BATCH]})
        if self.error and not events:
            raise self.error
        if self.error:
            self.news.set()

    def on_event(self, folder: str, mask: int, name: str) -> None:
        if self._raw.full() or mask & inotify.OVERFLOW:
            self._report("overflow", self.top, True)
        elif not inotify.is_unnamed(folder, name, mask):
            self._raw.put_nowait((folder, mask, name))

    async def _digest(self) -> None:
        was_draft = False
        try:
            while True:
                folder, mask, name = await self._raw.get()
                if mask & inotify.GONE and folder == self.top:
                    raise StreamError("file_not_found", "The folder was deleted or moved.")
                if name and not name.startswith(DRAFT_PREFIX):
                    is_save = was_draft and bool(mask & inotify.MOVED_TO)
                    await self._note(os.path.join(folder, name), mask, is_save)
                was_draft = name.startswith(DRAFT_PREFIX)
                self._raw.task_done()
        except StreamError as error:
            self.error = error
            self.news.set()

    async def _note(self, path: str, mask: int, is_save: bool) -> None:
        is_folder = bool(mask & inotify.IS_FOLDER)
        kind = next((kind for bits, kind in _KINDS.items() if mask & bits), None)
        if kind == "created":
            if is_save and self._itemises:
                self._note_arrival(path, is_folder, has_content=False)
                self._report("attributes", path, is_folder)
            self._note_arrival(path, is_folder, has_content=is_save or path in self._names)
            if is_folder and self._recursive:
                await self._add_tree(path, is_new=True)
        elif kind:
            self._report(kind, path, is_folder)
        if kind in ("deleted", "moved_away"):
            self._names.discard(path)
            if is_folder:
                self._drop_tree(path)

    def _note_arrival(self, path: str, is_folder: bool, *, has_content: bool) -> None:
        if path not in self._names:
            self._report("created", path, is_folder)
            self._remember(path)
        if has_content and not is_folder:
            self._report("modified", path, is_folder)

    def _remember(self, path: str) -> None:
        if len(self._names) < MAX_NAMES:
            self._names.add(path)

    def _report(self, kind: str, path: str, is_folder: bool) -> None:
        if not self._within.allows(path):
            return
        if len(self._waiting) >= MAX_WAITING:
            kind, path, is_folder = "overflow", self.top, True
        event = {"type": kind, "path": paths.spell(path), "is_directory": is_folder}
        if self._waiting[-1:] != [event]:
            self._waiting.append(event)
            self.news.set()

    async def _add_tree(self, top: str, *, is_new: bool) -> None:
        """What is in a new folder came before its watch could, so it is reported here."""
        folders = [top]
        while folders:
            folder = folders.pop()
            try:
                entries = await self._add(folder)
            except OSError:
                if folder == self.top:
                    raise
                continue
            for path, is_folder in entries:
                if is_new:
                    self._note_arrival(path, is_folder, has_content=True)
                else:
                    self._remember(path)
                is_wanted = self._recursive and path not in paths.NOT_ON_DISK
                if is_folder and is_wanted and self._within.allows(path):
                    folders.append(path)

    async def _add(self, folder: str) -> list[tuple[str, bool]]:
        if folder in self._folders:
            return []
        if len(self._folders) >= MAX_FOLDERS:
            detail = f"A watch covers at most {MAX_FOLDERS} folders. Choose one with fewer."
            raise StreamError("too_many_watches", detail)
        flags = os.O_RDONLY | os.O_DIRECTORY | (0 if folder == self.top else os.O_NOFOLLOW)
        fd = await as_user(self._user, os.open, folder, flags)
        try:
            self._folders[folder] = inotify.add(fd, self, folder)
        finally:
            os.close(fd)
        return await as_user(self._user, _entries, folder)

    def _drop_tree(self, top: str) -> None:
        inside = os.path.join(top, "")
        if top in self._folders:
            for folder in [f for f in self._folders if f == top or f.startswith(inside)]:
                inotify.remove(self._folders.pop(folder), self, folder)
            self._names = {name for name in self._names if not name.startswith(inside)}


def _entries(folder: str) -> list[tuple[str, bool]]:
    with os.scandir(folder) as found:
        return [
            (entry.path, entry.is_dir(follow_symlinks=False))
            for entry in found
            if not entry.name.startswith(DRAFT_PREFIX)
        ]


async def follow(stream: Stream, path: str, recursive: bool, user: str, itemises: bool) -> None:
    """An empty batch says that it has begun, and later that it is still there."""
    watch = _Watch(path, recursive, user, itemises)
    await watch.begin()

    async def report() -> None:
        while True:
            await stream.send({"events": []})
            with suppress(TimeoutError):
                while await asyncio.wait_for(watch.news.wait(), HEARTBEAT_S):
                    await watch.send_waiting(stream)

    try:
        await race(report(), stream.wait_closed())
    finally:
        watch.close()


async def open_polled(
    stream: Stream, path: str, recursive: bool, user: str, itemises: bool
) -> Message:
    watch = _Watch(path, recursive, user, itemises)
    await watch.begin()
    _keep(watch)
    return {"id": watch.id, "path": paths.spell(watch.top)}


async def poll(stream: Stream, watch_id: str) -> Message:
    _keep(watch := _polled(watch_id))
    await watch.catch_up()
    await watch.send_waiting(stream)
    return {"events": []}


async def close_polled(stream: Stream, watch_id: str) -> Message:
    _polled(watch_id).close()
    return {}


def _polled(watch_id: str) -> _Watch:
    if watch_id not in _watches:
        detail = f"There is no such watch. One ends after {FORGOTTEN_AFTER_S} s without a poll."
        raise StreamError("watch_not_found", detail)
    return _watches[watch_id]


def _keep(watch: _Watch) -> None:
    if watch.expiry:
        watch.expiry.cancel()
    watch.expiry = asyncio.get_running_loop().call_later(FORGOTTEN_AFTER_S, watch.close)
