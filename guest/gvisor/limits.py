"""The limits on memory and processes.

To the host a whole sandbox is one program, which it could only end altogether, and gVisor kills
nothing for want of memory. So the host's limit is somewhat higher, and the agent keeps this one.
"""

import asyncio
import os
import signal
from contextlib import suppress

from guest import processes
from guest.pipes import read_small_file

_CGROUP = "/sys/fs/cgroup"
# The most that programs are taken to allocate in a second. It sets how soon to look again.
_BYTES_PER_S = 1 << 30
_LEAST_PAUSE_S, _MOST_PAUSE_S = 0.05, 1
# How long a killed process may take to give its memory back before another is chosen.
_DYING_S = 2


def enforce(loop: asyncio.AbstractEventLoop, memory_bytes: int, max_processes: int) -> None:
    _write("pids/pids.max", str(max_processes))
    _Watcher(loop, memory_bytes).look()


class _Watcher:
    def __init__(self, loop: asyncio.AbstractEventLoop, limit: int) -> None:
        self._loop = loop
        self._limit = limit
        self._kills = 0
        self._victim = 0
        self._patient_until = 0.0

    def look(self) -> None:
        room = self._limit - _used_bytes()
        pause_s = min(max(room / _BYTES_PER_S, _LEAST_PAUSE_S), _MOST_PAUSE_S)
        self._loop.call_later(pause_s, self.look)
        if room >= 0:
            return
        if self._loop.time() < self._patient_until and _resident_pages(self._victim):
            return
        # Measured again, because the last victim may have gone only just now.
        if _used_bytes() > self._limit and (others := set(processes.list_pids()) - {1}):
            self._kill(max(others, key=_resident_pages))

    def _kill(self, pid: int) -> None:
        self._victim, self._patient_until = pid, self._loop.time() + _DYING_S
        self._kills += 1
        # Where `guest.cgroup` looks, in the sidecars too. gVisor has a tmpfs there.
        with suppress(OSError):
            _write("memory.events", f"oom_kill {self._kills}\n")
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def _used_bytes() -> int:
    """gVisor counts shared memory and tmpfs among these pages. The host caches the files."""
    after = read_small_file("/proc/meminfo").partition("AnonPages:")[2]
    return int(after.split()[0]) * 1024 if after else 0


def _resident_pages(pid: int) -> int:
    pages = read_small_file(f"/proc/{pid}/statm").split()
    return int(pages[1]) if pages else 0


def _write(name: str, text: str) -> None:
    fd = os.open(f"{_CGROUP}/{name}", os.O_WRONLY | os.O_CREAT | os.O_NONBLOCK, 0o644)
    try:
        os.write(fd, text.encode())
    finally:
        os.close(fd)
