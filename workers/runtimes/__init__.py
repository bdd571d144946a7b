"""Runtimes: the ways of isolating a sandbox."""

from workers.runtimes.base import Runtime, Spec, Status
from workers.runtimes.container import ContainerRuntime
from workers.runtimes.gvisor import GvisorRuntime
from workers.runtimes.microvm import Firecracker, MicroVmRuntime, Qemu

__all__ = ["RUNTIMES", "Runtime", "Spec", "Status", "availability", "present"]

RUNTIMES: dict[str, Runtime] = {
    "container": ContainerRuntime(),
    "firecracker": MicroVmRuntime(Firecracker()),
    "qemu": MicroVmRuntime(Qemu()),
    "gvisor": GvisorRuntime(),
}


def present() -> dict[str, Runtime]:
    """Every sandbox that holds something on this host, with its runtime."""
    return {
        sandbox_id: runtime for runtime in RUNTIMES.values() for sandbox_id in runtime.present()
    }


def availability() -> dict[str, dict[str, object]]:
    """What `Host.runtimes` holds."""
    return {name: vars(runtime.availability()) for name, runtime in RUNTIMES.items()}
