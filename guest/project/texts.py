"""A file as text that can be searched, and changed without touching any other byte."""

import codecs
import os
import re
from bisect import bisect_left
from collections.abc import Iterable

from guest.files import entries, placing
from guest.protocol import StreamError

MAX_BYTES = 8 * 1024 * 1024
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_ALL_MARKS = tuple(_MARKS)
# Maps every byte to a character and back, so it stands in for any encoding that extends ASCII.
_UNKNOWN = "latin-1"


class Text:
    """`plain` has a newline for each line end, of whatever kind."""

    def __init__(self, content: bytes, etag: str) -> None:
        self.etag = etag
        self._mark = b""
        if content.startswith(_ALL_MARKS):
            self._mark = next(filter(content.startswith, _MARKS))
        self._encoding = _MARKS.get(self._mark, "utf-8")
        body = content[len(self._mark) :]
        try:
            self._exact = body.decode(self._encoding)
        except UnicodeDecodeError:
            self._encoding = _UNKNOWN
            self._exact = body.decode(_UNKNOWN)
        self.is_binary = "\0" in self._exact
        self.plain = self._exact
        if "\r" in self._exact:
            self.plain = self._exact.replace("\r\n", "\n").replace("\r", "\n")

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> bytes:
        """The content once each span of `plain`, in order, has its new text."""
        exact = self._exact
        pairs = [found.start() - count for count, found in enumerate(re.finditer("\r\n", exact))]
        first_end = re.search(r"\r\n?|\n", exact)
        parts, done = [], 0
        for start, stop, new in edits:
            parts.append(exact[done : start + bisect_left(pairs, start)])
            parts.append(new.replace("\n", first_end[0]) if first_end else new)
            done = stop + bisect_left(pairs, stop)
            if self._encoding == _UNKNOWN and not set(new) <= {*self.plain[start:stop], *_ASCII}:
                raise StreamError(
                    "unknown_encoding", "The file is not Unicode, so only ASCII can be put in it."
                )
            # Such a byte may be a part of a character, and so may the one after it.
            if self._encoding == _UNKNOWN and not self.plain[max(start - 1, 0) : stop].isascii():
                detail = "The file is not Unicode, so text next to other characters is left alone."
                raise StreamError("unknown_encoding", detail)
        return self._mark + "".join([*parts, exact[done:]]).encode(self._encoding)


_ASCII = bytes(range(128)).decode()


def read(path: str) -> Text:
    """A link is not followed: its target is searched where it lies, if at all."""
    with placing.closing(os.open(path, placing.FILE)) as fd:
        status = entries.settled(lambda: os.fstat(fd))
        entries.require_regular_file(status, path)
        if status.st_size > MAX_BYTES:
            raise StreamError("file_too_large", f"The file has more than {MAX_BYTES} bytes.")
        return Text(os.read(fd, status.st_size), entries.etag(status))
