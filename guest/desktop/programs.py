"""Starting a program on the desktop, and waiting for its window."""

import asyncio
import os
from contextlib import suppress

from guest import pipes, processes
from guest.desktop import session, windows, x11
from guest.protocol import CHUNK, Message, StreamError
from guest.tasks import run_in_background

# A command that exits well may have left the window to a program that was already running.
_HANDED_OVER_S = 3
_KEPT = 400


class Program:
    process: processes.Process

    def __init__(self) -> None:
        self._last_words = b""

    async def start(self, command: str, env: dict[str, str]) -> None:
        ours, theirs = os.pipe()
        os.set_blocking(ours, False)
        self._listening = run_in_background(self._listen(ours))
        try:
            self.process = await session.run(command, env, theirs)
        finally:
            os.close(theirs)

    async def require_well(self, name: str) -> None:
        if self.process.exited.done() and (code := self.process.exited.result()):
            await asyncio.wait([self._listening], timeout=0.1)
            said = " ".join(self._last_words.decode(errors="replace").split())
            raise StreamError("launch_failed", f"{name} exited with {code}: {said.rstrip('.')}.")

    async def _listen(self, errors: int) -> None:
        try:
            while data := await pipes.read(errors, CHUNK):
                self._last_words = (self._last_words + data)[-_KEPT:]
                await asyncio.sleep(0)
        finally:
            os.close(errors)


async def launch(x: x11.Connection, command: str, env: dict[str, str], wait_s: float) -> Message:
    before, program = set(await windows.ids(x)), Program()
    await program.start(command, env)
    clock = asyncio.get_running_loop().time
    deadline = clock() + wait_s
    while clock() < deadline:
        await asyncio.sleep(0.03)
        for window in await windows.ids(x):
            if window not in before:
                with suppress(StreamError):  # It was a splash screen.
                    await windows.focus(x, window)
                    return {"pid": program.process.pid, "window": await windows.describe(x, window)}
        await program.require_well("The command")
        if program.process.exited.done():
            deadline = min(deadline, clock() + _HANDED_OVER_S)
    return {"pid": program.process.pid}
