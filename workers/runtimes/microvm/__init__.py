"""MicroVMs. Firecracker and QEMU share everything here but their drivers."""

from workers.runtimes.microvm.firecracker import Firecracker
from workers.runtimes.microvm.qemu import Qemu
from workers.runtimes.microvm.runtime import MicroVmRuntime

__all__ = ["Firecracker", "MicroVmRuntime", "Qemu"]
