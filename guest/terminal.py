"""A pseudo-terminal, its history and those who watch it."""

import asyncio
import os
import signal
import termios
from contextlib import suppress

from guest import paths
from guest.history import History
from guest.processes import ON_GVISOR, Process
from guest.protocol import CHUNK, Message, Stream, StreamError
from guest.protocol.frames import FRAME_COST

# With its frame's cost, half the window. Each hop's cost is by the frame, not by the byte.
PIECE = 2 * CHUNK - FRAME_COST
# The program is held up once even the fastest viewer is this far behind.
MAX_LEAD = 2 * CHUNK
_PTY_READ = 4096
# More than the kernel buffers.
_LAST_READ = 3 * PIECE if ON_GVISOR else PIECE
# All that such a viewer may have yet to see: its lead, one more read, and the last at the exit.
_HISTORY = MAX_LEAD + PIECE + _LAST_READ + 2 * _PTY_READ
# A viewer that takes nothing for this long stops holding the program up.
STALL_S = 5
# Reads of this size mean a flood, which is gathered into big frames. An echo goes out at once.
FLOOD_READ = 256
GATHER_S = 0.008
REDRAW_S, REDRAW_LOOKS = 0.1, 20


class Viewer:
    def __init__(self, stream: Stream, wants_sizes: bool = False) -> None:
        self.stream = stream
        self.wants_sizes = wants_sizes
        self.known_size: tuple[int, int] | None = None
        self.position = 0
        self.stalled = False
        self.news = asyncio.Event()


class Terminal:
    """Owns both ends of the pty, so that only the program's exit ends the terminal."""

    def __init__(self, master: int, slave: int, process: Process, cols: int, rows: int) -> None:
        self.process = process
        self.cols = cols
        self.rows = rows
        self.exit_code: int | None = None
        self._master = master
        self._slave = slave
        self._loop = asyncio.get_running_loop()
        self._history = History(_HISTORY)
        self._announced = 0
        self._gathering: asyncio.TimerHandle | None = None
        self._reading = False
        # The last is the one that attached or typed most recently. It alone is sent queries.
        self._viewers: list[Viewer] = []
        self._input = bytearray()
        self._input_taken = asyncio.Event()
        os.set_blocking(master, False)
        process.exited.add_done_callback(self._on_exit)
        self._pace()

    def resize(self, cols: int, rows: int) -> None:
        self.cols, self.rows = cols, rows
        self._apply_size()
        for viewer in self._viewers:
            viewer.news.set()

    def recent_output(self) -> bytes:
        history = self._history
        return history.read(history.start, history.end - history.start)

    async def close(self) -> None:
        await self.process.end_session(signal.SIGHUP)

    def output_from(self, offset: int | None, size: int) -> tuple[int, bytes]:
        """Where it really starts, and the output, with the program's queries muted."""
        history = self._history
        start = history.end - size if offset is None else min(offset, history.end)
        start = max(start, history.start)
        return start, history.read_muted(start, min(size, history.end - start))

    async def take_input(self, viewer: Viewer | None, data: bytes) -> None:
        """Return once the pty has taken all of it."""
        if self.exit_code is not None:
            return
        if viewer and viewer in self._viewers[:-1]:
            self._viewers.remove(viewer)
            self._viewers.append(viewer)
        self._input += data
        self._write_input()
        if self._input:
            self._input_taken.clear()
            self._loop.add_writer(self._master, self._on_writable)
            await self._input_taken.wait()

    async def show(self, viewer: Viewer, offset: int | None) -> None:
        """Send history from `offset`, then live output, then the exit code."""
        # The last one answers the program's queries, which someone who cannot type cannot do.
        self._viewers.insert(0 if paths.confinement.get(None) else len(self._viewers), viewer)
        try:
            with suppress(StreamError):
                await self._tell_size(viewer)
                await self._catch_up(viewer, offset)
                await self._follow(viewer)
                await viewer.stream.send({"type": "exit", "exit_code": self.exit_code})
        finally:
            self._viewers.remove(viewer)
            self._pace()
            viewer.stream.close()

    async def _tell_size(self, viewer: Viewer) -> None:
        while viewer.wants_sizes and viewer.known_size != (self.cols, self.rows):
            await self._wait_for_credit(viewer)
            viewer.known_size = self.cols, self.rows
            await viewer.stream.send({"type": "size", "cols": self.cols, "rows": self.rows})

    async def _catch_up(self, viewer: Viewer, offset: int | None) -> None:
        history = self._history
        if offset is not None and history.start <= offset <= history.end:
            reset, past = False, history.read_muted(offset, history.end - offset)
        else:
            reset, past = True, history.replay()
        incomplete = reset and history.start > 0
        viewer.position = history.end
        self._pace()
        notice: Message = {"reset": reset, "length": len(past), "offset": history.end}
        await self._wait_for_credit(viewer)
        await viewer.stream.send({"type": "replay", **notice})
        for start in range(0, len(past), PIECE):
            await self._wait_for_credit(viewer)
            await viewer.stream.send(past[start : start + PIECE])
        if incomplete:
            self._force_redraw()

    async def _follow(self, viewer: Viewer) -> None:
        history = self._history
        while True:
            await self._tell_size(viewer)
            if viewer.position >= self._announced:
                if self.exit_code is not None:
                    return
                viewer.news.clear()
                await viewer.news.wait()
                continue
            await self._wait_for_credit(viewer)
            if viewer.position < history.start:
                await self._catch_up(viewer, None)
                continue
            read = history.read if viewer is self._viewers[-1] else history.read_muted
            data = read(viewer.position, min(self._announced - viewer.position, PIECE))
            viewer.position += len(data)
            await viewer.stream.send(data)
            self._pace()

    async def _wait_for_credit(self, viewer: Viewer) -> None:
        """Until there is room for a whole piece, so that the window is never exceeded."""
        if viewer.stream.credit < PIECE:
            try:
                async with asyncio.timeout(STALL_S):
                    await viewer.stream.writable(PIECE)
            except TimeoutError:
                viewer.stalled = True
                self._pace()
                await viewer.stream.writable(PIECE)
                viewer.stalled = False

    def _pace(self) -> None:
        positions = [viewer.position for viewer in self._viewers if not viewer.stalled]
        lead = self._history.end - max(positions) if positions else 0
        wanted = self.exit_code is None and lead < MAX_LEAD
        if wanted and not self._reading:
            self._loop.add_reader(self._master, self._on_readable)
        elif self._reading and not wanted:
            self._loop.remove_reader(self._master)
        self._reading = wanted

    def _on_readable(self) -> None:
        flood = self._read_output(PIECE, while_at_least=FLOOD_READ) >= FLOOD_READ
        if not (flood or self._gathering):
            self._announce()
            return
        if (unannounced := self._history.end - self._announced) >= PIECE:
            self._announce(held_back=unannounced % PIECE)
        else:
            self._pace()
        if not self._gathering:
            self._gathering = self._loop.call_later(GATHER_S, self._announce)

    def _read_output(self, limit: int, while_at_least: int) -> int:
        """The kernel hands over at most 4 KiB at a time."""
        pieces, total = [], 0
        with suppress(OSError):
            while total < limit:
                pieces.append(piece := os.read(self._master, _PTY_READ))
                total += len(piece)
                if total < while_at_least or not piece:
                    break
        self._history.append(b"".join(pieces))
        return total

    def _announce(self, held_back: int = 0) -> None:
        if self._gathering:
            self._gathering.cancel()
            self._gathering = None
        self._announced = self._history.end - held_back
        for viewer in self._viewers:
            viewer.news.set()
        # Viewers with credit catch up first, which usually makes pausing needless.
        self._loop.call_soon(self._pace)

    def _write_input(self) -> None:
        try:
            del self._input[: os.write(self._master, self._input)]
        except BlockingIOError:
            pass
        except OSError:  # The terminal was hung up.
            self._input.clear()

    def _on_writable(self) -> None:
        self._write_input()
        if not self._input:
            self._loop.remove_writer(self._master)
            self._input_taken.set()

    def _force_redraw(self) -> None:
        """Full-screen programs repaint only for a size that differs from the one they know."""
        self._apply_size(narrower=1)
        self._loop.call_later(REDRAW_S, self._end_redraw, self._history.end, REDRAW_LOOKS)

    def _end_redraw(self, written: int, looks: int) -> None:
        """A program that has written nothing since may not have seen the other size yet."""
        if looks and self._history.end == written:
            self._loop.call_later(REDRAW_S, self._end_redraw, written, looks - 1)
        else:
            self._apply_size()

    def _apply_size(self, narrower: int = 0) -> None:
        if self.exit_code is None:
            termios.tcsetwinsize(self._master, (self.rows, self.cols - narrower))
            if ON_GVISOR:  # It tells nobody, nor says which job is in the foreground.
                self.process.signal_session(signal.SIGWINCH)

    def _on_exit(self, exited: asyncio.Future[int]) -> None:
        # Bounded, because a background job may still be writing.
        self._read_output(_LAST_READ, while_at_least=0)
        self.exit_code = exited.result()
        self._pace()
        self._loop.remove_writer(self._master)
        os.close(self._master)
        os.close(self._slave)
        self._input_taken.set()
        self._announce()
