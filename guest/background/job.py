"""One background process, from its start to its exit."""

import asyncio
import os
import signal
import time
from contextlib import suppress

from guest import cgroup, pipes, processes
from guest.background.log import Log
from guest.protocol import Message, StreamError
from guest.stdio import Pipes, Pty
from guest.tasks import race, run_in_background


class Job:
    def __init__(
        self, process: processes.Process, ends: Pipes | Pty, facts: Message, timeout_s: float | None
    ) -> None:
        self.process = process
        self.ends = ends
        self.log = Log()
        self.facts: Message = facts | {
            "id": os.urandom(6).hex(),
            "pid": process.pid,
            "pty": isinstance(ends, Pty),
            "started_at": time.time(),
            "exited_at": None,
            "exit_code": None,
            "timed_out": False,
            "out_of_memory": False,
        }
        self._takes_input = True
        self._writing = asyncio.Lock()
        self.finished = run_in_background(self._see_through(timeout_s, cgroup.oom_kills()))
        """Done once it has exited and its log is complete."""

    def describe(self) -> Message:
        state = "exited" if self.log.closed else "running"
        log = {"log_start": self.log.start, "log_end": self.log.end}
        return self.facts | log | {"state": state, "was_signalled": self.process.was_signalled}

    def require_running(self) -> None:
        if self.process.exited.done():
            code = self.process.exited.result()
            raise StreamError("process_exited", f"The process has exited, with code {code}.")

    async def feed(self, data: bytes, end: bool, wait_s: float) -> None:
        self.require_running()
        try:
            async with asyncio.timeout(wait_s), self._writing:
                if data:
                    await race(self._write(data), self._wait_for_exit())
                if end and not self.process.exited.done():
                    await self.end_input()
        except TimeoutError:
            detail = f"The process has not read all of this input in {wait_s:g} s."
            raise StreamError("input_not_read", f"{detail} It may have got the start.") from None

    async def end_input(self) -> None:
        if isinstance(self.ends, Pty):
            await pipes.write(self.ends.input, b"\x04")
        else:
            self._takes_input = False
            self.ends.end_input()

    async def _write(self, data: bytes) -> None:
        self.require_running()
        if self._takes_input:
            with suppress(OSError):
                return await pipes.write(self.ends.input, data)
        raise StreamError("input_closed", "The process's input is closed.")

    async def _wait_for_exit(self) -> None:
        await asyncio.shield(self.process.exited)

    async def _see_through(self, timeout_s: float | None, oom_kills: int) -> None:
        output = run_in_background(self.ends.send_output(self.log, self.process.exited))
        await asyncio.wait([self.process.exited], timeout=timeout_s)
        if not self.process.exited.done():
            self.facts["timed_out"] = True
            await self.process.end_session(signal.SIGTERM)
        code = await self.process.exited
        out_of_memory = code != 0 and cgroup.oom_kills() > oom_kills
        await asyncio.wait([output])
        async with self._writing:
            if isinstance(self.ends, Pty):
                self.ends.hang_up(self.process)
            else:  # As with `exec`, jobs that it put in the background carry on.
                self.ends.end_input()
        self.facts |= {"exit_code": code, "exited_at": time.time(), "out_of_memory": out_of_memory}
        self.log.close()
