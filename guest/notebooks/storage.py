"""A notebook's file, which other programs may change, rename or delete at any time."""

import os
import time
from contextlib import suppress

from guest import users
from guest.files import entries, saving
from guest.files.identity import as_user
from guest.notebooks import USER, formats
from guest.protocol import Message, StreamError

MAX_BYTES = 256 * 1024 * 1024
# For so long, a file that is broken may only be half written.
_WRITING_S = 1


class NotebookFile:
    def __init__(self, path: str) -> None:
        self.path = path
        self._user = users.look_up(USER)
        self._etag: str | None = None
        self._content_hash: int | None = None
        self._was_read = False
        self._broken: StreamError | None = None
        # The kernel knows an open file's present name.
        self._handle: int | None = None

    async def read_if_changed(self, patient: bool) -> formats.Parsed | None:
        """With `patient`, raises BlockingIOError for a file that may be half written."""
        with suppress(OSError):
            if entries.etag(os.stat(self.path)) == self._etag:
                if self._broken:
                    raise StreamError(self._broken.code, self._broken.detail)
                return None
        return await as_user(self._user, self._read, patient)

    async def write(self, document: Message, layout: formats.Layout, overwrite: bool) -> None:
        """Raises `stale_file` if it has changed since it was read."""

        def write() -> None:
            content = formats.write(document, layout)
            _require_size(len(content))
            if overwrite or hash(content) != self._content_hash:
                if_match = None if overwrite else [self._etag or ""]
                self._etag = saving.save(self.path, self._user, content, if_match, False)["etag"]
                self._content_hash, self._broken = hash(content), None
                self._hold()

        await as_user(self._user, write)

    async def write_copy(self, document: Message, layout: formats.Layout, over: str | None) -> str:
        """Over an earlier copy, or else under a new name. Returns its path."""
        stem, content = self.path.removesuffix(".ipynb"), formats.write(document, layout)
        number = 1
        while True:
            copy = over or f"{stem}.mine{number if number > 1 else ''}.ipynb"
            with suppress(FileExistsError):
                await as_user(self._user, saving.save, copy, self._user, content, None, not over)
                return copy
            number += 1

    def forget_version(self) -> None:
        """What was read could not be taken in, so it must be read again and not written over."""
        self._etag = self._content_hash = None

    def follow_rename(self) -> None:
        if self._handle is not None and not os.path.exists(self.path):
            name = os.readlink(f"/proc/self/fd/{self._handle}")
            if name.endswith(".ipynb") and "/.local/share/Trash/" not in name:
                self.path = name

    def close(self) -> None:
        handle, self._handle = self._handle, None
        if handle is not None:
            os.close(handle)

    def _hold(self) -> None:
        with suppress(OSError):
            handle = os.open(self.path, os.O_PATH)
            self.close()
            self._handle = handle

    def _read(self, patient: bool) -> formats.Parsed | None:
        entries.require_regular_file(os.stat(self.path), self.path)
        with open(os.open(self.path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            status = entries.settled(lambda: os.fstat(file.fileno()))
            _require_size(status.st_size)
            content = file.read(status.st_size)
        parsed, problem = None, None
        if hash(content) != self._content_hash:
            try:
                # Another program has it open for writing, perhaps for long. A save would undo that.
                if self._was_read and not content.strip():
                    raise formats.broken("its file is empty now")
                parsed = formats.parse(content)
            except StreamError as error:
                problem = error
            is_recent = abs(time.time() - status.st_ctime) < _WRITING_S
            if patient and is_recent and problem:
                raise BlockingIOError
        self._etag, self._broken = entries.etag(status), problem
        if problem:
            raise problem
        self._content_hash, self._was_read = hash(content), True
        self._hold()
        return parsed


def _require_size(size: int) -> None:
    if size > MAX_BYTES:
        detail = f"A notebook may have at most {MAX_BYTES >> 20} MiB. Clear some of its outputs."
        raise StreamError("file_too_large", detail)
