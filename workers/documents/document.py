"""An open file: its shared text, kept in step with the disk."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol

from guest.protocol import StreamError
from guest.tasks import run_in_background
from workers.documents import encodings
from workers.documents.encodings import Format
from workers.documents.guest_file import GuestFile
from workers.documents.shared_text import SharedText

logger = logging.getLogger(__name__)

# A save waits for a pause in typing and in other programs' writing, but not for ever.
PAUSE_S, MOST_UNSAVED_S = 0.4, 2
RETRY_S = 3
# Between looks at a file that keeps changing, such as a log.
_LOOK_GAP_S = 0.1
_LINK_FAILURES = ("link_lost", "unreachable", "unresponsive", "protocol_error", "document_ended")


class Member(Protocol):
    name: str
    can_edit: bool

    def take_update(self, update: bytes) -> None: ...

    def stir(self) -> None: ...

    def end(self, error: StreamError) -> None: ...


class Document:
    def __init__(self, file: GuestFile, on_end: Callable[[], object]) -> None:
        self.file = file
        self.epoch = secrets.token_hex(8)
        self.members: list[Member] = []
        self.shared = SharedText("")
        self.format = Format()
        self.problem: StreamError | None = None
        self.has_ended = False
        self.left_at = time.monotonic()
        self._on_end = on_end
        self._etag: str | None = None
        self._stored_format: Format | None = None
        self._changes = self._saved_changes = 0
        self._unsaved_since = self._busy_at = self._failed_at = 0.0
        self._may_have_changed = False
        self._syncing = asyncio.Lock()
        self._stirred = asyncio.Event()
        self._keeping: asyncio.Task[None] | None = None

    @property
    def is_saved(self) -> bool:
        return self._changes == self._saved_changes

    @property
    def is_dormant(self) -> bool:
        return not (self.members or self._keeping or self._syncing.locked())

    async def join(self, member: Member) -> None:
        """Raises if the file cannot be opened, unless others have unsaved text in it."""
        await self.sync(saves=False)
        if not (self._stored_format or self.problem):
            self.end(StreamError("document_ended", "It changed as it was read. Connect again."))
        if self.has_ended:
            raise self.problem or StreamError("document_ended", "Connect again.")
        if (problem := self.problem) and self.is_saved:
            if not self._stored_format:
                self.end(problem)
            code = "file_not_found" if problem.code == "deleted" else problem.code
            raise StreamError(code, problem.detail)
        self.members.append(member)
        self._keeping = self._keeping or run_in_background(self._keep())
        self.stir_members()

    def leave(self, member: Member) -> None:
        self.members.remove(member)
        self.left_at = time.monotonic()
        self._stirred.set()
        self.stir_members()

    def stir_members(self) -> None:
        for member in self.members:
            member.stir()

    def edit(self, author: Member, update: bytes) -> None:
        try:
            self.shared.apply(update)
        except StreamError as error:
            if error.code == "document_ended":
                self.end(error)
            raise
        self._spread(update, author)
        self._note_change()

    async def set_format(self, **fields: Any) -> None:
        wanted = replace(self.format, **fields)
        # With no mark, nothing would know it for text.
        is_wide = wanted.encoding.startswith(("utf-16", "utf-32"))
        wanted = replace(wanted, bom=is_wide or (wanted.bom and wanted.encoding == "utf-8"))
        async with self._syncing:
            encodings.encode(self.shared.text, wanted)
            if "line_end" in fields and "\r\n" in self.shared.text:
                self._spread(self.shared.drop_carriage_returns(), None)
            self.format = wanted
            self._note_change()
        await self.sync()

    async def reopen(self, encoding: str) -> None:
        await self.sync()
        async with self._syncing:
            if found := await self.file.read(None):
                await self._take(*encodings.decode_as(found[0], encoding, self.format), found[1])
        self._stirred.set()

    async def sync(self, *, saves: bool = True, overwrite: bool = False) -> None:
        """Take in a change on disk, and save. What goes wrong is left in `problem`."""
        async with self._syncing:
            if self.has_ended:
                return
            try:
                if not overwrite:
                    await self._look()
                if saves and (overwrite or not self.is_saved):
                    await self._save(overwrite)
                if saves or self.is_saved or not self._failed_at:
                    self.problem, self._failed_at = None, 0
            except TimeoutError:
                self.end(StreamError("unresponsive", "The sandbox did not answer."))
            except StreamError as error:
                self._note_problem(error)
            self.stir_members()

    async def save(self, overwrite: bool = False) -> None:
        # Again, if another program wrote in the instant between the look and the save.
        for _ in range(5):
            await self.sync()
            if self.is_saved or self.problem:
                break
        if overwrite and self.problem:
            await self.sync(overwrite=True)

    def end(self, error: StreamError) -> None:
        """Whoever has unsaved text brings it to the next document."""
        if not self.has_ended:
            self.has_ended, self.problem = True, error
            self._on_end()
            self._stirred.set()
            for member in self.members:
                member.end(error)

    def _note_problem(self, error: StreamError) -> None:
        if error.code in _LINK_FAILURES:
            self.end(error)
        elif error.code in ("stale_file", "file_changed"):
            self._note_disk_change()
        else:
            if error.code in ("file_not_found", "not_a_directory"):
                error = StreamError("deleted", "There is no such file.")
            self.problem, self._failed_at = error, time.monotonic()

    async def _look(self) -> None:
        self._may_have_changed = False
        found = await self.file.read(self._etag)
        if found and not found[0] and self.shared.stored_text:
            # Most programs empty a file before they write it. Taking that in would lose every
            # cursor's place, and the place of whatever is being typed.
            await asyncio.sleep(PAUSE_S)
            found = await self.file.read(self._etag)
        if found:
            is_watched = not all(member.can_edit for member in self.members)
            if is_watched and await self.file.has_become_a_link():
                raise StreamError("document_ended", "It leads to another file now. Connect again.")
            text, form = await asyncio.to_thread(encodings.decode, found[0], self._stored_format)
            if not self.is_saved and (old := self._stored_format) and form.encoding != old.encoding:
                detail = f"The file on disk is no longer in {old.encoding}."
                raise StreamError("wrong_encoding", detail)
            await self._take(text, form, found[1])

    async def _take(self, text: str, form: Format, etag: str) -> None:
        if not self._stored_format:
            self.shared = SharedText(text)
        elif text != self.shared.stored_text:
            self._spread(await self.shared.take_from_disk(text), None)
        if form != self._stored_format:
            self.format = self._stored_format = form
        self._etag = etag

    async def _save(self, overwrite: bool) -> None:
        changes, text, form = self._changes, self.shared.text, self.format
        unstored = self.shared.unstored()
        self._unsaved_since = time.monotonic()
        if overwrite or text != self.shared.stored_text or form != self._stored_format:
            content = encodings.encode(text, form)
            self._etag = await self.file.write(content, None if overwrite else self._etag)
        self.shared.note_stored(unstored)
        self._saved_changes, self._stored_format = changes, form

    def _spread(self, update: bytes, author: Member | None) -> None:
        for member in self.members:
            if member is not author:
                member.take_update(update)

    def _note_change(self) -> None:
        self._busy_at = time.monotonic()
        if self.is_saved:
            self._unsaved_since = self._busy_at
        self._changes += 1
        self._stirred.set()
        self.stir_members()

    def _note_disk_change(self) -> None:
        self._may_have_changed, self._busy_at = True, time.monotonic()
        self._stirred.set()

    def _time_to_save(self) -> float | None:
        if self.is_saved:
            return None
        due = min(self._busy_at + PAUSE_S, self._unsaved_since + MOST_UNSAVED_S)
        if self._failed_at > self._busy_at:
            due = self._failed_at + RETRY_S
        return due - time.monotonic()

    async def _keep(self) -> None:
        """For as long as anybody has it open."""
        watching = asyncio.create_task(self._watch())
        try:
            while not self.has_ended:
                self._stirred.clear()
                wait_s = self._time_to_save()
                if not self.members:
                    await self.save()
                    if not self.members:
                        break
                elif (is_due := wait_s is not None and wait_s <= 0) or self._may_have_changed:
                    await self.sync(saves=is_due)
                    await asyncio.sleep(_LOOK_GAP_S)
                else:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._stirred.wait(), wait_s)
            if not self.is_saved:
                self.end(StreamError("document_ended", "It could not be saved."))
        except Exception:
            logger.exception("A document of sandbox %s failed", self.file.sandbox_id)
            self.end(StreamError("document_ended", "It failed. Connect again."))
        finally:
            watching.cancel()
            self._keeping = None

    async def _watch(self) -> None:
        try:
            await self.file.watch(self._note_disk_change)
        except StreamError as error:
            self.end(error)
