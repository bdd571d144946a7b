"""What the host asks of the machine as a whole. It works even if the agent has hung."""

import asyncio
import os
from contextlib import suppress

from guest import libc, processes, system
from guest.machine import kernel
from guest.machine.booting import BOOT_ID, CGROUP, DISK, ROOT
from guest.protocol import Message, Stream

OPERATIONS = {
    "ping": ("system", "ping"),
    "hold": ("machine.control", "hold"),
    "release": ("machine.control", "release"),
    "halt": ("machine.control", "halt"),
}
# A process that is stuck in the kernel runs no code of its own either, so it can be left.
_FREEZE_PATIENCE_S = 2


async def hold(stream: Stream) -> Message:
    """Freeze the sandbox and flush its disk, so that the disk is whole without the memory."""
    kernel.write(f"{CGROUP}/cgroup.freeze", 1)
    await processes.wait_until(
        lambda: bool(kernel.table(f"{CGROUP}/cgroup.events")["frozen"]), _FREEZE_PATIENCE_S
    )
    await asyncio.to_thread(_flush)
    return {}


async def release(
    stream: Stream, time_ns: int, entropy: str, hostname: str | None = None
) -> Message:
    """Let it run again, but not with the time, the random numbers or the name of its source."""
    await system.set_clock(stream, time_ns)
    await system.reseed(stream, entropy)
    if hostname and hostname != os.uname().nodename:
        kernel.call("sethostname", hostname, len(hostname))
        kernel.write(BOOT_ID, kernel.read("/proc/sys/kernel/random/uuid"))
        system.name_self(ROOT)
    kernel.write(f"{CGROUP}/cgroup.freeze", 0)
    return {}


async def halt(stream: Stream) -> None:
    kernel.write(f"{CGROUP}/cgroup.kill", 1)
    await asyncio.to_thread(power_off)


def power_off() -> None:
    """The monitor is told to exit where it would restart."""
    with suppress(OSError):
        _flush()
    kernel.call("reboot", kernel.RESTART)


def _flush() -> None:
    disk = os.open(DISK, os.O_RDONLY)
    try:
        libc.syncfs(disk)
    finally:
        os.close(disk)


def usage() -> tuple[int, int]:
    """Bytes of memory that cannot be taken back, and bytes of disk."""
    memory, disk = kernel.table(f"{CGROUP}/memory.stat"), os.statvfs(DISK)
    return memory["anon"] + memory["shmem"], (disk.f_blocks - disk.f_bfree) * disk.f_frsize
