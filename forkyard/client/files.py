"""`sandbox.files`. Relative paths start at `/home/user`."""

import os
import stat
import tempfile
from collections.abc import Sequence
from contextlib import aclosing
from functools import partial
from pathlib import Path
from typing import IO, Any, Unpack

from forkyard.client import folders, options
from forkyard.client.connection import Call, given
from forkyard.client.errors import ForkyardError
from forkyard.client.following import open_events
from forkyard.client.modes import Mode, Remote, Stream, either
from forkyard.client.options import AsUser
from forkyard.client.records import (
    DirectoryEntry,
    Edited,
    FileEvent,
    FileStatus,
    Paths,
    SearchResult,
    Unpacked,
)

LocalPath = str | os.PathLike[str]


class Files(Remote[Mode]):
    def _call(self, method: str, route: str, path: str, query: Any, **more: Any) -> Call:
        return Call(method, f"{self._path}/{route}", query={"path": path, **query}, **more)

    async def _post(self, route: str, **body: Any) -> Any:
        return await self._connection.json(Call("POST", f"{self._path}/{route}", body))

    @either
    async def read_bytes(self, path: str, **who: Unpack[AsUser]) -> bytes:
        return (await self._connection.send(self._call("GET", "files", path, who))).content

    @either
    async def read(self, path: str, **who: Unpack[AsUser]) -> str:
        """As UTF-8. Anything else raises UnicodeDecodeError."""
        return (await Files.read_bytes(self, path, **who)).decode()

    @either
    async def stream(self, path: str, **who: Unpack[AsUser]) -> Stream[bytes]:
        """A file of any size, a piece at a time."""
        connection = self._connection
        response = await connection.send(self._call("GET", "files", path, who), stream=True)
        hang_up = partial(connection.hang_up, response)
        return Stream(connection, connection.chunks(response), hang_up)

    @either
    async def write(
        self,
        path: str,
        content: str | bytes | IO[bytes],
        *,
        if_match: str | None = None,
        **who: Unpack[AsUser],
    ) -> FileStatus:
        """In one step, making missing folders. `if_match` is the `etag` that it must still have."""
        call = self._call("PUT", "files", path, who, headers=given(**{"If-Match": if_match}))
        call.content = content.encode() if isinstance(content, str) else content
        # A repeat would find the etag stale, because of the first try.
        call.repeat = "safe" if if_match is None else "never"
        return FileStatus(await self._connection.json(call))

    @either
    async def edit(
        self, path: str, old: str, new: str, *, replace_all: bool = False, **who: Unpack[AsUser]
    ) -> Edited:
        """Replaces exact text, which must occur just once unless `replace_all`."""
        edit = {"old_text": old, "new_text": new, "replace_all": replace_all}
        return Edited(await self._post("files/edit", path=path, edits=[edit], **who))

    @either
    async def stat(self, path: str, **who: Unpack[AsUser]) -> FileStatus:
        return FileStatus(await self._connection.json(self._call("GET", "files/stat", path, who)))

    @either
    async def exists(self, path: str, **who: Unpack[AsUser]) -> bool:
        try:
            await Files.stat(self, path, **who)
        except ForkyardError as error:
            if error.code not in ("file_not_found", "not_a_directory"):
                raise
            return False
        return True

    @either
    async def list(self, path: str = ".", **who: Unpack[AsUser]) -> list[DirectoryEntry]:
        entries = await self._connection.items(f"{self._path}/dir", None, path=path, **who)
        return [DirectoryEntry(entry) for entry in entries]

    @either
    async def mkdir(self, path: str, **who: Unpack[AsUser]) -> FileStatus:
        return FileStatus(await self._post("dir", path=path, **who))

    @either
    async def move(
        self, source: str, destination: str, *, overwrite: bool = False, **who: Unpack[AsUser]
    ) -> FileStatus:
        body = {"source": source, "destination": destination, "overwrite": overwrite}
        return FileStatus(await self._post("files/move", **body, **who))

    @either
    async def copy(self, source: str, destination: str, **who: Unpack[AsUser]) -> FileStatus:
        body = {"source": source, "destination": destination}
        return FileStatus(await self._post("files/copy", **body, **who))

    @either
    async def delete(self, path: str, *, recursive: bool = False, **who: Unpack[AsUser]) -> None:
        query = {"recursive": recursive, **who}
        await self._connection.send(self._call("DELETE", "files", path, query))

    @either
    async def glob(self, *patterns: str, **scope: Unpack[options.Scope]) -> Paths:
        """The files under `path` that match any pattern, less what .gitignore leaves out."""
        call = Call("GET", f"{self._path}/glob", query={"include": patterns, **scope})
        return Paths(await self._connection.json(call))

    @either
    async def search(self, query: str, **how: Unpack[options.Search]) -> SearchResult:
        call = Call("POST", f"{self._path}/search", {"query": query, **how}, repeat="safe")
        return SearchResult(await self._connection.json(call))

    @either
    async def watch(
        self, path: str = ".", *, recursive: bool = True, **who: Unpack[AsUser]
    ) -> Stream[FileEvent]:
        """Every change under a folder, from the moment that this returns."""
        call = self._call("GET", "watch", path, {"recursive": recursive, **who})
        return await open_events(
            self._connection, call, lambda line: FileEvent(line) if "path" in line else None
        )

    @either
    async def upload(self, local: LocalPath, path: str, **who: Unpack[AsUser]) -> FileStatus:
        with await self._connection.on_disk(_open, local) as file:
            return await Files.write(self, path, file, **who)

    @either
    async def download(self, path: str, local: LocalPath, **who: Unpack[AsUser]) -> None:
        """`local` is replaced once the whole file has come. It keeps its mode, if it exists."""
        old = await self._connection.on_disk(_status, local)
        if old and not (stat.S_ISREG(old.st_mode) or stat.S_ISLNK(old.st_mode)):
            raise ForkyardError("not_a_file", f"{os.fspath(local)} is there, and is not a file.")
        remote = await Files.stat(self, path, **who)
        mode = 0o666 if remote.type == "symlink" else remote.mode
        with folders.drafted(os.fspath(local)) as draft, folders.create(draft, mode) as file:
            if old and stat.S_ISREG(old.st_mode):
                os.fchmod(file.fileno(), old.st_mode & 0o777)
            await self._save(self._call("GET", "files", path, who), file)

    @either
    async def upload_folder(
        self, local: LocalPath, path: str, *, exclude: Sequence[str] = (), **who: Unpack[AsUser]
    ) -> Unpacked:
        """Merges what is in `local` into `path`. The answer's `skipped` is what did not arrive.

        `exclude` has globs for names, such as `.git` or `*.pyc`, or for paths from `local`.
        """
        with tempfile.TemporaryFile() as archive:
            globs = [exclude] if isinstance(exclude, str) else exclude
            await self._connection.on_disk(folders.pack, Path(local), archive, globs)
            call = self._call("PUT", "tar", path, who, content=archive)
            return Unpacked(await self._connection.json(call))

    @either
    async def download_folder(self, path: str, local: LocalPath, **who: Unpack[AsUser]) -> None:
        """Merges what is in `path` into `local`, and never writes outside that."""
        with tempfile.TemporaryFile() as archive:
            await self._save(self._call("GET", "tar", path, who), archive)
            await self._connection.on_disk(folders.unpack, archive, Path(local))

    async def _save(self, call: Call, file: IO[bytes]) -> None:
        response = await self._connection.send(call, stream=True)
        async with aclosing(self._connection.chunks(response)) as chunks:
            async for chunk in chunks:
                await self._connection.on_disk(file.write, chunk)


def _open(path: LocalPath) -> IO[bytes]:
    return open(path, "rb")


def _status(path: LocalPath) -> os.stat_result | None:
    return os.lstat(path) if os.path.lexists(path) else None
