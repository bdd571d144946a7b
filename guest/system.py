"""The duties of PID 1, and operations on the machine as a whole."""

import asyncio
import errno
import fcntl
import os
import signal
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from guest import pipes, processes, signals
from guest.protocol import Message, Stream, StreamError

HOSTS = "/etc/hosts"
RESOLV_CONF = "/etc/resolv.conf"
HOSTS_MARK = "# this sandbox, kept by Forkyard"

_RNDADDENTROPY = 0x40085203
_RNDRESEEDCRNG = 0x5207


def become_init() -> None:
    signals.ignore_all()
    os.umask(0o022)
    name_self()
    # The C libraries ask 127.0.0.1 by default, but other resolvers give up.
    if "nameserver" not in (old := pipes.read_small_file(RESOLV_CONF)):
        with suppress(OSError):
            _replace(RESOLV_CONF, [*old.splitlines(), "nameserver 127.0.0.1"])


def name_self(root: str = "") -> None:
    """Without this line sudo complains. A fork starts with its parent's, which must go."""
    old = pipes.read_small_file(root + HOSTS).splitlines()
    new = [line for line in old if not line.endswith(HOSTS_MARK)]
    new = new or ["127.0.0.1\tlocalhost", "::1\tlocalhost ip6-localhost ip6-loopback"]
    new.append(f"127.0.1.1\t{os.uname().nodename} {HOSTS_MARK}")
    if new != old:
        # A sandbox with a full disk must still start, so that it can be cleaned up.
        with suppress(OSError):
            _replace(root + HOSTS, new)


def _replace(path: str, lines: list[str]) -> None:
    draft = f"{path}.forkyard"
    try:
        with open(draft, "xb") as file:
            file.write(os.fsencode("\n".join(lines) + "\n"))
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


async def ping(stream: Stream) -> Message:
    return {}


async def shut_down(stream: Stream, grace_s: float) -> None:
    """Ask every process to end, then exit, at which the kernel kills those that are left."""
    for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGCONT):
        with suppress(ProcessLookupError):
            os.kill(-1, number)
    await processes.wait_until(lambda: processes.list_pids() == [1], grace_s)
    os._exit(0)


async def quiesce(stream: Stream) -> Message:
    """Write the root file system's cached changes to its disk."""
    from guest import libc

    root = os.open("/", os.O_RDONLY)
    try:
        # Not sync(2), which in a container would flush all of the host's file systems.
        await asyncio.to_thread(libc.syncfs, root)
    finally:
        os.close(root)
    return {}


async def reseed(stream: Stream, entropy: str) -> Message:
    """Mix `entropy`, in hex, into the kernel's generator, and make it take effect at once."""
    seed = bytes.fromhex(entropy)
    with open("/dev/urandom", "wb") as device, _refused_in_containers("random generator"):  # noqa: ASYNC230
        fcntl.ioctl(device, _RNDADDENTROPY, struct.pack("ii", 8 * len(seed), len(seed)) + seed)
        fcntl.ioctl(device, _RNDRESEEDCRNG)
    return {}


async def set_clock(stream: Stream, time_ns: int) -> Message:
    with _refused_in_containers("clock"):
        time.clock_settime_ns(time.CLOCK_REALTIME, time_ns)
    return {}


@contextmanager
def _refused_in_containers(thing: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.ENOSYS):  # The latter is seccomp's refusal.
            raise
        detail = f"The kernel refused: this sandbox uses its host's {thing}."
        raise StreamError("not_permitted", detail) from None
