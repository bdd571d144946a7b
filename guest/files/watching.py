"""Telling a stream what changes in the folders that it names."""

import asyncio
import os
from contextlib import suppress

from guest import confinement, inotify, paths, users
from guest.errors import from_os_error
from guest.files.entries import DRAFT_PREFIX
from guest.files.identity import as_user
from guest.protocol import Message, Stream, StreamError
from guest.tasks import run_in_background

MAX_FOLDERS = 1024
MAX_NAMES = 100


class _Watcher:
    """One stream's folders. What it has yet to be told stays small however slowly it reads."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self._within = confinement.current()
        self.folders: dict[str, int] = {}
        self._changed: dict[str, set[str] | None] = {}
        self._gone: set[str] = set()
        self._news = asyncio.Event()

    def _note_change(self, path: str, name: str | None) -> None:
        if name and not self._within.allows(os.path.join(paths.absolute(path), name)):
            return
        names = self._changed.setdefault(path, set())
        if name is None or names is None or len(names) >= MAX_NAMES:
            self._changed[path] = None
        else:
            names.add(name)
        self._news.set()

    async def add(self, path: str, user: users.User) -> None:
        if path not in self.folders and len(self.folders) >= MAX_FOLDERS:
            raise StreamError("too_many_watches", f"At most {MAX_FOLDERS} folders can be watched.")
        folder = await as_user(user, os.open, paths.resolve(path), os.O_RDONLY | os.O_DIRECTORY)
        try:
            watch = inotify.add(folder, self, path)
        finally:
            os.close(folder)
        if self.folders.get(path) != watch:
            self.remove(path)
            self.folders[path] = watch

    def remove(self, path: str) -> None:
        self._changed.pop(path, None)
        self._gone.discard(path)
        if (watch := self.folders.pop(path, None)) is not None:
            inotify.remove(watch, self, path)

    def on_event(self, folder: str, mask: int, name: str) -> None:
        if mask & inotify.GONE:
            self._drop_tree(folder)
        elif not (name.startswith(DRAFT_PREFIX) or inotify.is_unnamed(folder, name, mask)):
            self._note_change(folder, name or None)

    def _drop_tree(self, path: str) -> None:
        """The kernel says nothing to the folders inside one that moves."""
        for folder in list(self.folders):
            if f"{folder}/".startswith(f"{path}/"):
                self.remove(folder)
                self._gone.add(folder)
                self._news.set()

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


async def watch(stream: Stream, user: str) -> None:
    account = users.look_up(user)
    watcher = _Watcher(stream)
    reporting = run_in_background(watcher.report())
    try:
        while isinstance(request := await stream.receive(), dict):
            path = request["path"]
            if request["type"] == "unwatch":
                watcher.remove(path)
                continue
            try:
                await watcher.add(path, account)
                answer = {"type": "watching", "path": path}
            except OSError as error:
                answer = _failure(path, from_os_error(error, path))
            except StreamError as error:
                answer = _failure(path, error)
            await stream.send(answer)
    finally:
        reporting.cancel()
        for path in list(watcher.folders):
            watcher.remove(path)


def _failure(path: str, error: StreamError) -> Message:
    return {"type": "watch_failed", "path": path, "code": error.code, "detail": error.detail}
