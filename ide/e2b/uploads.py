"""Taking an upload's body apart as it arrives, holding little of it at a time."""

import asyncio
import re
import zlib
from collections import deque
from collections.abc import AsyncIterator

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from sandboxes.errors import Invalid

_PIECE = 256 * 1024
_MAX_HEAD_BYTES = 32 * 1024
_FILE_NAME = re.compile(rb';\s*filename="((?:[^"\\]|\\.)*)"', re.I)
# What browsers and httpx do to a name.
_ESCAPE = re.compile(rb'%(22|0D|0A)|\\(["\\])')


def _damaged(why: str) -> Invalid:
    return Invalid("invalid_upload", f"The upload is damaged: {why}.")


async def gunzipped(body: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    inflater = zlib.decompressobj(wbits=31)
    async for data in body:
        while data:
            if inflater.eof:  # Members may follow one another.
                inflater = zlib.decompressobj(wbits=31)
            try:
                piece = inflater.decompress(data, _PIECE)
            except zlib.error:
                raise _damaged("it is not gzip") from None
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            yield piece
            await asyncio.sleep(0)
    if not inflater.eof:
        raise _damaged("its gzip stream ends too soon")


class Parts:
    """The files of a multipart form. Read each one's content before asking for the next."""

    def __init__(self, content_type: str, body: AsyncIterator[bytes]) -> None:
        self._body = body
        self._head = bytearray()
        self._is_complete = False
        # A part's head, then its bytes, then None.
        self._events: deque[bytearray | bytes | None] = deque()
        try:
            self._parser = MultipartParser(
                parse_options_header(content_type)[1][b"boundary"],
                {
                    "on_header_value": self._on_header,
                    "on_headers_finished": self._on_head,
                    "on_part_data": lambda data, start, end: self._events.append(data[start:end]),
                    "on_part_end": lambda: self._events.append(None),
                    "on_end": self._on_end,
                },
            )
        except (KeyError, FormParserError):
            raise _damaged("its Content-Type has no usable boundary") from None

    def _on_header(self, data: bytes, start: int, end: int) -> None:
        self._head += data[start:end]
        if len(self._head) > _MAX_HEAD_BYTES:
            raise _damaged("a part's headers are too long")

    def _on_head(self) -> None:
        self._events.append(self._head)
        self._head = bytearray()

    def _on_end(self) -> None:
        self._is_complete = True

    async def _has_more(self) -> bool:
        while not (self._events or self._is_complete):
            if (data := await anext(self._body, None)) is None:
                raise _damaged("it ends before its last boundary")
            try:
                self._parser.write(data)
            except FormParserError:
                raise _damaged("it is not a multipart form") from None
        return bool(self._events)

    async def content(self) -> AsyncIterator[bytes]:
        while await self._has_more() and (data := self._events.popleft()) is not None:
            yield bytes(data)

    async def names(self) -> AsyncIterator[str]:
        """Whole, unlike Django's, since each is the path to write. Other fields are skipped."""
        while await self._has_more():
            head = self._events.popleft()
            if isinstance(head, bytearray) and (found := _FILE_NAME.search(head)):
                name = _ESCAPE.sub(lambda it: it[2] or bytes.fromhex(it[1].decode()), found[1])
                yield name.decode(errors="replace")
