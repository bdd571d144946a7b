"""A Yjs document, and a second copy of it that stands for the file on disk.

A change on disk is made to that copy, as if by one more person who has seen only what was saved.
Yjs then merges it with whatever has been typed since.
"""

import asyncio

from pycrdt import Doc, Text

from guest.protocol import StreamError
from workers.documents import diffs, updates

_NAME = "text"
_ITEM_BYTES = 200
_MAX_SINGLE_DELETIONS = 500


class SharedText:
    def __init__(self, text: str) -> None:
        self._live: Doc[Text] = Doc()
        self._stored: Doc[Text] = Doc()
        self.weight = 0
        """Of every update so far, which bounds the memory that each copy holds."""
        self._live.apply_update(self._change(self._stored, [(diffs.INSERT, text)]))

    @property
    def text(self) -> str:
        return str(self._live.get(_NAME, type=Text))

    @property
    def stored_text(self) -> str:
        return str(self._stored.get(_NAME, type=Text))

    def whole(self) -> bytes:
        return self._live.get_update()

    def apply(self, update: bytes) -> None:
        """A client's. Raises `bad_message` if nothing was changed, else `document_ended`."""
        items = updates.count_items(update, _NAME)
        try:
            self._live.apply_update(update)
        except BaseException as error:  # A panic in Rust is not an Exception.
            raise StreamError("document_ended", "It was damaged by a bad update.") from error
        self.weight += len(update) + items * _ITEM_BYTES

    def unstored(self) -> bytes:
        """To be given to `note_stored` once the present text is on disk."""
        return self._live.get_update(self._stored.get_state())

    def note_stored(self, update: bytes) -> None:
        self._stored.apply_update(update)

    def drop_carriage_returns(self) -> bytes:
        """Those before a newline. Returns the update, which is already applied."""
        first, *rest = self.text.split("\r\n")
        changes = [(diffs.KEEP, first)]
        if len(rest) > _MAX_SINGLE_DELETIONS:
            changes += (
                (diffs.DELETE, "\r\n".join(["", *rest])),
                (diffs.INSERT, "\n".join(["", *rest])),
            )
        else:
            for part in rest:
                changes += (diffs.DELETE, "\r"), (diffs.KEEP, f"\n{part}")
        return self._change(self._live, changes)

    async def take_from_disk(self, text: str) -> bytes:
        """Returns the update, which is already applied."""
        changes = await asyncio.to_thread(diffs.between, self.stored_text, text)
        update = self._change(self._stored, changes)
        self._live.apply_update(update)
        return update

    def _change(self, doc: Doc[Text], changes: list[diffs.Change]) -> bytes:
        text, before, at = doc.get(_NAME, type=Text), doc.get_state(), 0
        with doc.transaction():
            for kind, part in changes:
                size = len(part.encode())  # pycrdt counts bytes.
                if kind == diffs.DELETE:
                    del text[at : at + size]
                    continue
                if kind == diffs.INSERT:
                    text.insert(at, part)
                    self.weight += size
                at += size
        self.weight += len(changes) * _ITEM_BYTES
        return doc.get_update(before)
