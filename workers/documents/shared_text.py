"""A Yjs document, and a second copy of it that stands for the file on disk.

A change on disk is made to that copy, as if by one more person who has seen only what was saved.
Yjs then merges it with whatever has been typed since.
"""

import asyncio
import re

from diff_match_patch import diff_match_patch
from pycrdt import Doc, Text

from guest.protocol import StreamError

_NAME = "text"
# After this, the diff is coarser, and still right.
_DIFF_S = 0.3


class SharedText:
    def __init__(self, text: str) -> None:
        self._live: Doc[Text] = Doc()
        self._stored: Doc[Text] = Doc()
        self._stored.get(_NAME, type=Text).insert(0, text)
        self.weight = 0
        """The bytes of every update so far, which bounds the memory that it holds."""
        self.apply(self._stored.get_update())

    @property
    def text(self) -> str:
        return str(self._live.get(_NAME, type=Text))

    @property
    def stored_text(self) -> str:
        return str(self._stored.get(_NAME, type=Text))

    def whole(self) -> bytes:
        return self._live.get_update()

    def apply(self, update: bytes) -> None:
        try:
            self._live.apply_update(update)
        except BaseException as error:  # A panic in Rust is not an Exception.
            raise StreamError("bad_message", "That is not a Yjs update.") from error
        self.weight += len(update)

    def unstored(self) -> bytes:
        """To be given to `note_stored` once the present text is on disk."""
        return self._live.get_update(self._stored.get_state())

    def note_stored(self, update: bytes) -> None:
        self._stored.apply_update(update)

    def drop_carriage_returns(self) -> bytes:
        """Those before a newline. Returns the update, which is already applied."""
        live, before = self._live.get(_NAME, type=Text), self._live.get_state()
        with self._live.transaction():
            for found in reversed([*re.finditer(b"\r\n", self.text.encode())]):
                del live[found.start()]
        return self._live.get_update(before)

    async def take_from_disk(self, text: str) -> bytes:
        """Returns the update, which is already applied."""
        changes = await asyncio.to_thread(_diff, self.stored_text, text)
        stored, before, at = self._stored.get(_NAME, type=Text), self._stored.get_state(), 0
        with self._stored.transaction():
            for kind, part in changes:
                size = len(part.encode())  # pycrdt counts bytes.
                if kind == diff_match_patch.DIFF_DELETE:
                    del stored[at : at + size]
                    continue
                if kind == diff_match_patch.DIFF_INSERT:
                    stored.insert(at, part)
                at += size
        if self.stored_text != text:
            raise StreamError("document_ended", "The document holds something other than text.")
        update = self._stored.get_update(before)
        self.apply(update)
        return update


def _diff(old: str, new: str) -> list[tuple[int, str]]:
    differ = diff_match_patch()
    differ.Diff_Timeout = _DIFF_S
    changes: list[tuple[int, str]] = differ.diff_main(old, new)
    # Letters that two different words happen to share are no place to anchor an edit.
    differ.diff_cleanupSemantic(changes)
    return changes
