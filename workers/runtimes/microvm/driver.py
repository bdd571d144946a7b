"""What differs between one virtual machine monitor and another."""

import os
import platform
import re
import socket
import stat
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from forkyard.config import MIB, config
from guest.machine import VERSION
from guest.protocol import frames
from workers.images import guest_bundle
from workers.images.machine_parts import Parts
from workers.jail import Confinement
from workers.linux import files
from workers.runtimes.base import Availability

# Files have the same names in every jail, because a snapshot may hold them.
KERNEL, INITRAMFS, DISK = "/vmlinux", "/initramfs", "/disk"
SAVED_MEMORY, SAVED_STATE = "/saved-memory", "/saved-state"
NEXT_MEMORY, NEXT_STATE = "/next-memory", "/next-state"
# Until a monitor is in its jail its root is the host's, where nothing has this name.
API_SOCKET = "/forkyard-monitor.sock"

_MAX_STATE_BYTES = 16 * MIB
_KERNEL_ARGUMENTS = (
    "hostname=sandbox console=ttyS0 quiet loglevel=1 panic=-1 pci=off i8042.noaux i8042.nomux "
    "i8042.dumbkbd audit=0 cryptomgr.notests swiotlb=noforce transparent_hugepage=madvise "
    # To the guest, a pause looks like a hang.
    "nowatchdog rcupdate.rcu_cpu_stall_suppress=1"
)


def layer_path(number: int) -> str:
    return f"/layer-{number}"


@dataclass(frozen=True)
class Shape:
    """A machine's hardware, which a snapshot must find again."""

    vcpus: int
    ram_mb: int
    layers: int


class _HurriedSocket(socket.socket):
    """Its time limit is for the whole exchange, so an answer cannot trickle for ever."""

    deadline: float

    def recv_into(self, *arguments: Any, **options: Any) -> int:
        if (left_s := self.deadline - time.monotonic()) <= 0:
            raise TimeoutError("timed out")
        self.settimeout(left_s)
        return super().recv_into(*arguments, **options)


@dataclass(frozen=True)
class Monitor:
    """A running monitor. A guest may have taken it over, so what it says and holds is hostile."""

    process: Path
    """Its folder in /proc."""

    def connect(self) -> socket.socket:
        with files.closing(self._open(API_SOCKET, os.O_PATH, stat.S_IFSOCK)) as handle:
            connection = _HurriedSocket(socket.AF_UNIX)
            connection.deadline = time.monotonic() + config().microvm_timeout_s
            try:
                connection.settimeout(config().microvm_timeout_s)
                connection.connect(f"/proc/self/fd/{handle}")
            except OSError:
                connection.close()
                raise
        return connection

    def written_bytes(self) -> int:
        counters = dict(line.split(": ") for line in (self.process / "io").read_text().splitlines())
        return int(counters["write_bytes"])

    def saved_state(self) -> bytes:
        with open(self._open(NEXT_STATE, os.O_RDONLY, stat.S_IFREG), "rb") as file:
            state = file.read(_MAX_STATE_BYTES + 1)
        if len(state) > _MAX_STATE_BYTES:
            raise OSError("The monitor's saved state is too large")
        return state

    def _open(self, name: str, flags: int, kind: int) -> int:
        fd = os.open(f"{self.process}/root{name}", flags | os.O_NOFOLLOW | os.O_NONBLOCK)
        if stat.S_IFMT(os.fstat(fd).st_mode) != kind:
            os.close(fd)
            raise OSError(f"The monitor's {name} is the wrong kind of file")
        return fd


@dataclass(frozen=True)
class Launch:
    sandbox_id: str
    user_id: int
    shape: Shape
    parts: Parts
    kernel_arguments: str | None
    """None if it is to load a snapshot, in which case its jail has no kernel."""


class Driver(Protocol):
    """Every failure is an OSError."""

    name: str
    carrier: str

    def availability(self) -> Availability:
        """Given that the host is x86_64 and the parts are prepared."""

    def fit(self, parts: Parts) -> dict[str, str]:
        """All that must be the same for a snapshot to load, under names that a user understands."""

    def kernel_arguments(self) -> str: ...

    def confinement(self, launch: Launch) -> Confinement: ...

    def boot(self, monitor: Monitor, launch: Launch) -> None: ...

    def load(self, monitor: Monitor) -> None:
        """Map SAVED_MEMORY copy-on-write and take SAVED_STATE, without running the guest."""

    def pause(self, monitor: Monitor) -> None: ...

    def resume(self, monitor: Monitor) -> None:
        """It may be running already."""

    def save(self, monitor: Monitor, shape: Shape, memory: Path) -> None:
        """While paused: write NEXT_STATE, and bring `memory` up to date.

        That is the file at NEXT_MEMORY. It holds the memory as of the last save or load.
        """


def kernel_arguments(driver: Driver, memory_mb: int, layers: list[str], shown: list[str]) -> str:
    program, *options = guest_bundle.PYTHON
    given = [driver.carrier, memory_mb, config().max_processes, ",".join(layers), ",".join(shown)]
    command = " ".join(map(str, (*options, "-m", "guest.machine", *given))).strip()
    return f"{_KERNEL_ARGUMENTS} {driver.kernel_arguments()} rdinit={program} -- {command}"


def host_fit(driver: Driver) -> dict[str, str]:
    processor = " ".join(cpu_fact(name) for name in ("vendor_id", "cpu family", "model"))
    protocols = {"machine protocol": str(VERSION), "guest protocol": str(frames.VERSION)}
    return {"runtime": driver.name, "processor": processor} | protocols


def kvm_fit() -> dict[str, str]:
    return {"host kernel": ".".join(platform.release().split(".")[:2])}


def kvm_problem() -> str | None:
    """Some virtual machines have a /dev/kvm on which no stock kernel boots, so the flags decide."""
    if not {"vmx", "svm"} & set(cpu_fact("flags").split()):
        return (
            "This host's processor offers no hardware virtualisation (no vmx or svm flag). Turn it "
            "on in the firmware, or, in a virtual machine, turn on nested virtualisation."
        )
    if not os.path.exists("/dev/kvm"):
        return "There is no /dev/kvm. Run `modprobe kvm_intel` or `modprobe kvm_amd`."
    return None


@cache
def cpu_fact(name: str) -> str:
    found = re.search(rf"^{name}\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return found[1] if found else ""
