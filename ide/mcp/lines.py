"""A range of a file's lines, picked out as the file streams past."""

from contextlib import suppress

from mcp.server.mcpserver.exceptions import ToolError

from ide.mcp.clipping import MAX_CHARACTERS
from ide.mcp.rest import Enough

MAX_LINE_BYTES = 2000
MAX_SCANNED_BYTES = 256 * 1024 * 1024


class Lines:
    """Holds no more than it shows, however large the file or its lines."""

    def __init__(self, first: int, count: int) -> None:
        self._first, self._count = first, count
        self._number = 1
        self._line = bytearray()
        self._line_length = 0
        self._scanned = 0
        self._room = MAX_CHARACTERS
        self._shown: list[str] = []
        self._has_more = False
        self._notes: dict[str, None] = {}

    def feed(self, data: bytes) -> None:
        self._scanned += len(data)
        if self._scanned > MAX_SCANNED_BYTES:
            raise ToolError("Those lines lie too far into the file. Use exec, with sed or tail.")
        if self._number + (ends := data.count(b"\n")) < self._first:
            self._number += ends
            self._line_length = 0 if data.endswith(b"\n") else 1
            return
        *whole, unfinished = data.split(b"\n")
        for piece in whole:
            self._add(piece)
            self._end_line()
        self._add(unfinished)

    def _add(self, piece: bytes) -> None:
        self._line_length += len(piece)
        if self._number >= self._first:
            self._line += piece[: MAX_LINE_BYTES - len(self._line)]

    def _end_line(self) -> None:
        if self._number >= self._first:
            line = f"{self._number}\t{self._decoded()}"
            if len(self._shown) == self._count or len(line) > self._room:
                self._has_more = True
                raise Enough
            self._room -= len(line) + 1
            self._shown.append(line)
        self._number += 1
        self._line.clear()
        self._line_length = 0

    def _decoded(self) -> str:
        text = self._line.decode(errors="replace")
        if left_out := self._line_length - len(self._line):
            self._notes["[Long lines are cut. To see the rest, use exec with sed and cut.]"] = None
            return f"{text}[{left_out:,} more bytes]"
        if "\ufffd" in text and text.encode() != self._line:
            self._notes["[The file is not UTF-8. \ufffd stands for bytes that are not.]"] = None
        if text.endswith("\r"):
            self._notes["[Lines end with \\r\\n.]"] = None
        return text.removesuffix("\r")

    def text(self, size: int) -> str:
        if self._line_length and not self._has_more:
            with suppress(Enough):
                self._end_line()
        if not self._shown:
            return f"[The file has {self._number - 1:,} lines.]" if size else "[The file is empty.]"
        more = f"[The file has {size:,} bytes, and goes on. Pass start_line={self._number}.]"
        return "\n".join([*self._shown, *self._notes, *[more] * self._has_more])
