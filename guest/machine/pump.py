"""Bytes to and from a descriptor. Unlike an asyncio transport, it can be written to at once."""

import asyncio
import os
from collections.abc import Callable

_READ_BYTES = 256 * 1024


class Pump:
    """It owns the descriptor. `on_end` is called if the other side ends, and not after `close`."""

    def __init__(
        self, fd: int, on_data: Callable[[bytes], None], on_end: Callable[[], None]
    ) -> None:
        os.set_blocking(fd, False)
        self.unsent = bytearray()
        self._fd, self._on_data, self._on_end = fd, on_data, on_end
        self._loop = asyncio.get_running_loop()
        self._is_finishing = False
        self.set_reading(True)

    def set_reading(self, is_wanted: bool) -> None:
        if is_wanted and self._fd >= 0:
            self._loop.add_reader(self._fd, self._read)
        elif self._fd >= 0:
            self._loop.remove_reader(self._fd)

    def write(self, data: bytes) -> None:
        was_idle = not self.unsent
        self.unsent += data
        if was_idle and self._fd >= 0:
            self._flush()
            if self.unsent:
                self._loop.add_writer(self._fd, self._flush_more)

    def finish(self) -> None:
        """Close once everything is sent."""
        self._is_finishing = True
        self.set_reading(False)
        if not self.unsent:
            self.close()

    def close(self) -> None:
        if self._fd >= 0:
            self._loop.remove_reader(self._fd)
            self._loop.remove_writer(self._fd)
            os.close(self._fd)
            self._fd = -1

    def _read(self) -> None:
        # A serial port gives a page at a time.
        pieces, size, has_ended = [], 0, False
        while size < _READ_BYTES and not has_ended:
            try:
                piece = os.read(self._fd, _READ_BYTES // 4)
            except BlockingIOError:
                break
            except OSError:
                piece = b""
            pieces.append(piece)
            size, has_ended = size + len(piece), not piece
        if size:
            self._on_data(b"".join(pieces))
        if has_ended and self._fd >= 0:
            self.close()
            self._on_end()

    def _flush(self) -> None:
        try:
            while self.unsent:
                del self.unsent[: os.write(self._fd, self.unsent)]
        except BlockingIOError:
            pass
        except OSError:  # Reading finds the end.
            self.unsent.clear()

    def _flush_more(self) -> None:
        self._flush()
        if not self.unsent:
            self._loop.remove_writer(self._fd)
            if self._is_finishing:
                self.close()
