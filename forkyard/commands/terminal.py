"""Joins this terminal to one in a sandbox."""

import asyncio
import json
import os
import signal
import sys
import termios
import threading
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

from forkyard.client import ConnectionFailed, ForkyardError, Sandbox
from forkyard.client.connection import backoff_s
from forkyard.commands.output import write_all

RECONNECT_TRIES = 15  # About a minute.
_LINK_LOST = 4503  # The one close code that another try may get past.
_ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
# What a program that was cut off may have left on: the other screen, a hidden cursor, the mouse,
# focus reports, bracketed paste, application keys and colours. 1047 does not move the cursor.
_MODES_OFF = b"\x1b[?1047l\x1b[?25h\x1b[?1000;1002;1003;1004;1006;2004;1l\x1b>\x1b[0m\r\n"


def size() -> dict[str, int]:
    cols, rows = os.get_terminal_size(0)
    return {"cols": min(max(cols or 80, 2), 1000), "rows": min(rows or 24, 1000)}


def attach(sandbox: Sandbox, terminal_id: str) -> tuple[int, bool]:
    """An exit code, and whether it is the program's own rather than from a signal here."""
    return asyncio.run(_Session(sandbox, terminal_id).run())


@contextmanager
def _raw() -> Iterator[None]:
    before = termios.tcgetattr(0)
    try:
        # Not TCSAFLUSH, which would drop what was typed ahead.
        tty.setraw(0, termios.TCSANOW)
        yield
    finally:
        with suppress(termios.error):  # The terminal itself may be gone.
            termios.tcsetattr(0, termios.TCSANOW, before)


class _Session:
    def __init__(self, sandbox: Sandbox, terminal_id: str) -> None:
        self._sandbox = sandbox
        self._connection = sandbox.client._connection
        base = self._connection.login.url.replace("http", "ws", 1)
        self._url = f"{base}/ws/sandboxes/{sandbox.id}/terminals/{terminal_id}"
        self._offset: int | None = None
        self._keys = asyncio.Queue[bytes](maxsize=4)
        self._typed = asyncio.Event()
        self._resized = asyncio.Event()
        self._room = asyncio.Event()
        self._unacknowledged = 0
        self._failures = 0

    async def run(self) -> tuple[int, bool]:
        loop = asyncio.get_running_loop()
        signalled = asyncio.Queue[int]()
        for number in _ENDING_SIGNALS:
            loop.add_signal_handler(number, signalled.put_nowait, 128 + number)
        loop.add_signal_handler(signal.SIGWINCH, self._resized.set)
        with _raw():
            threading.Thread(target=self._read_keys, args=[loop], daemon=True).start()
            attached = asyncio.create_task(self._stay_attached())
            tasks = [attached, asyncio.create_task(signalled.get())]
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            if not attached.done() or attached.exception() or attached.result() > 128:
                with suppress(OSError):
                    write_all(1, _MODES_OFF if sys.stdout.isatty() else b"")
            return (attached if attached.done() else done.pop()).result(), attached.done()

    def _read_keys(self, loop: asyncio.AbstractEventLoop) -> None:
        # A thread, because making the terminal non-blocking would affect the user's own shell.
        with suppress(Exception):
            while keys := os.read(0, 16 * 1024):
                loop.call_soon_threadsafe(self._typed.set)
                asyncio.run_coroutine_threadsafe(self._keys.put(keys), loop).result()

    async def _stay_attached(self) -> int:
        while True:
            try:
                return await self._attach()
            except ForkyardError as error:
                if error.code != "sandbox_not_running" or not await self._wake_at_a_key():
                    raise
            except BrokenPipeError:
                raise
            except (OSError, WebSocketException) as error:
                self._failures += 1
                if self._failures > RECONNECT_TRIES:
                    detail = f"Lost the connection to the terminal: {error}"
                    raise ConnectionFailed("connection_lost", detail) from error
                await asyncio.sleep(backoff_s(self._failures - 1))

    async def _wake_at_a_key(self) -> bool:
        """An idle shell lets its sandbox sleep. False if that has ended its terminals."""
        self._typed.clear()
        info = await asyncio.to_thread(self._sandbox.refresh)
        is_asleep = info.state == "paused" or info.has_memory
        if is_asleep:
            if self._keys.empty():
                await self._typed.wait()
            await asyncio.to_thread(self._sandbox.start)
        return is_asleep or info.state == "running"

    async def _attach(self) -> int:
        query = size() | ({} if self._offset is None else {"offset": self._offset})
        async with connect(
            f"{self._url}?{'&'.join(f'{name}={value}' for name, value in query.items())}",
            additional_headers={"Authorization": f"Bearer {self._connection.login.api_key}"},
            ssl=self._connection.tls,
            proxy=self._connection.may_use_proxy or None,
            compression=None,
            close_timeout=1,
        ) as socket:
            self._unacknowledged = 0
            helpers = [asyncio.create_task(job(socket)) for job in (self._type, self._resize)]
            try:
                return await self._show(socket)
            finally:
                for helper in helpers:
                    helper.cancel()

    async def _show(self, socket: ClientConnection) -> int:
        drawn, refusal = 0, None
        try:
            while True:
                message = await socket.recv()
                if isinstance(message, bytes):
                    write_all(1, message)
                    self._offset = (self._offset or 0) + len(message)
                    if (drawn := drawn + len(message)) >= 16 * 1024:
                        with suppress(ConnectionClosed):  # The last output may be yet to read.
                            await socket.send(json.dumps({"type": "ack", "bytes": drawn}))
                        drawn = 0
                    continue
                match json.loads(message):
                    case {"type": "replay", "reset": reset, "length": length, "offset": offset}:
                        if reset and self._offset:
                            write_all(1, b"\x1b[H\x1b[2J")
                        self._offset, self._failures = offset - length, 0
                    case {"type": "input_ack", "bytes": taken}:
                        self._unacknowledged -= taken
                        self._room.set()
                    case {"type": "exit", "exit_code": int(exit_code)}:
                        return exit_code
                    case {"type": "error", "code": code, "detail": detail}:
                        refusal = ForkyardError(code, detail)
        except ConnectionClosed:
            if refusal and socket.close_code != _LINK_LOST:
                raise refusal from None
            raise

    async def _type(self, socket: ClientConnection) -> None:
        with suppress(ConnectionClosed):
            while True:
                while self._unacknowledged > 96 * 1024:
                    self._room.clear()
                    await self._room.wait()
                keys = await self._keys.get()
                self._unacknowledged += len(keys)
                await socket.send(keys)

    async def _resize(self, socket: ClientConnection) -> None:
        with suppress(ConnectionClosed):
            while await self._resized.wait():
                self._resized.clear()
                await socket.send(json.dumps({"type": "resize", **size()}))
