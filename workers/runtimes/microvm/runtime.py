"""The runtime contract, kept with microVMs."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from forkyard.config import MIB, config
from sandboxes.client import direct
from sandboxes.errors import Invalid
from workers.images import initramfs, machine_parts
from workers.linux import files
from workers.runtimes.base import Availability, Spec, Started, Status, Usage, Writes
from workers.runtimes.microvm import seeds, stilling
from workers.runtimes.microvm.driver import Driver, kernel_arguments
from workers.runtimes.microvm.machine import Machine, describe, machines_dir
from workers.runtimes.microvm.snapshots import Unusable

logger = logging.getLogger(__name__)

STOP_GRACE_S = 2
# Several times what a guest's kernel leaves unflushed.
_MOST_FLUSHED = 128 * MIB


class MicroVmRuntime:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver

    def availability(self) -> Availability:
        if problem := machine_parts.host_problem():
            return Availability(problem)
        own = self._driver.availability()
        if own.problem is None and machine_parts.prepared() is None:
            return Availability("It has no guest kernel yet. Run `forkyard prepare-microvms`.")
        return own

    def start(self, spec: Spec) -> Started:
        machine, parts = self._machine(spec.sandbox_id), machine_parts.prepared()
        if (problem := self.availability().problem) or parts is None:
            detail = f"The {self._driver.name} runtime is not available. {problem}"
            raise Invalid("runtime_unavailable", detail)
        if spec.is_new and not spec.shown:
            _start_new(machine, spec, parts)
            return Started()
        why_not = _resume(machine, spec, parts) if machine.disk.memory.exists() else ""
        if why_not is None:
            return Started(kept_processes=True)
        with machine.launching(spec, parts, resume=False):
            _finish_starting(machine, spec)
        return Started(why_not=why_not)

    def stop(self, sandbox_id: str, *, gracefully: bool = True) -> None:
        machine = self._machine(sandbox_id)
        if machine.booted.exists() and machine.is_alive():
            with suppress(*stilling.FAILURES):
                if gracefully:
                    machine.cgroup.set_frozen(False)
                    direct.shut_down(machine.socket, grace_s=STOP_GRACE_S)
                _halt(machine)
        machine.remove()

    def suspend(self, sandbox_id: str) -> None:
        self.unstick(sandbox_id)
        if self.status(sandbox_id) in (Status.RUNNING, Status.PAUSED):
            stilling.save_and_kill(self._machine(sandbox_id))
        self.stop(sandbox_id)

    def pause(self, sandbox_id: str) -> None:
        if not (machine := self._machine(sandbox_id)).halting.exists():
            machine.cgroup.set_frozen(True)

    def resume(self, sandbox_id: str) -> None:
        machine = self._machine(sandbox_id)
        machine.cgroup.set_frozen(False)
        # Its clock may have stood still. One that has hung must still be stoppable.
        with suppress(direct.AgentUnreachable):
            machine.release(timeout_s=stilling.patience_s())

    def status(self, sandbox_id: str) -> Status:
        machine = self._machine(sandbox_id)
        if not machine.folder.exists():
            return Status.ABSENT
        if not machine.booted.exists() or not machine.is_alive():
            return Status.BROKEN
        return Status.PAUSED if machine.cgroup.is_frozen() else Status.RUNNING

    def present(self) -> list[str]:
        return [folder.name for folder in machines_dir(self._driver).glob("*")]

    @contextmanager
    def still_disk(self, sandbox_id: str, memory_to: Path | None = None) -> Iterator[None]:
        machine = self._machine(sandbox_id)
        if machine.is_alive():
            with stilling.stilled(machine, memory_to):
                yield
        else:
            machine.disk.wait_released()
            yield
            if memory_to and machine.disk.memory.exists():
                memory_to.hardlink_to(machine.disk.memory)

    def is_stuck(self, sandbox_id: str) -> bool:
        return stilling.is_stuck(self._machine(sandbox_id))

    def unstick(self, sandbox_id: str) -> None:
        stilling.unstick(self._machine(sandbox_id))

    def writes(self, sandbox_id: str) -> Writes:
        machine = self._machine(sandbox_id)
        # It changes with every write, which is all that callers ask of the count.
        changed_at = 0
        with suppress(FileNotFoundError):
            changed_at = machine.disk.path.stat().st_mtime_ns
        return Writes(changed_at, machine.cgroup.unwritten_bytes())

    def usage(self, sandbox_id: str) -> Usage:
        machine = self._machine(sandbox_id)
        if not machine.booted.exists():
            raise ProcessLookupError(sandbox_id)
        memory_bytes, disk_bytes = machine.reported_usage()
        on_host = machine.cgroup.memory_bytes(), machine.disk.path.stat().st_blocks * 512
        return Usage(machine.cgroup.cpu_s(), memory_bytes, disk_bytes, on_host)

    def _machine(self, sandbox_id: str) -> Machine:
        return Machine(self._driver, sandbox_id)


def _start_new(machine: Machine, spec: Spec, parts: machine_parts.Parts) -> None:
    seed = seeds.Seed(
        spec.template_version,
        describe(machine.driver, spec, parts),
        kernel_arguments(machine.driver, spec.memory_mb, [], []),
        initramfs.current(parts).name,
        machine.disk.path.stat().st_size,
    )
    with ExitStack() as turn:
        turn.enter_context(seed.turn())
        if seed.plant(machine.disk):
            turn.close()
            if _resume(machine, spec, parts) is None:
                return
            seed.memory.unlink(missing_ok=True)
            with machine.launching(spec, parts, resume=False):
                _finish_starting(machine, spec)
            return
        with machine.launching(spec, parts, resume=False):
            direct.wait_until_ready(machine.early_socket, config().microvm_timeout_s)
            direct.rehearse(machine.early_socket)
            memory = files.partial_path(seed.memory)
            memory.unlink(missing_ok=True)
            with stilling.stilled(machine, memory), files.replacing(seed.disk) as copy:
                files.reflink(machine.disk.path, copy)
            with suppress(FileNotFoundError):  # The pool had no room for it.
                memory.rename(seed.memory)
            _finish_starting(machine, spec)
    seeds.drop_oldest()


def _resume(machine: Machine, spec: Spec, parts: machine_parts.Parts) -> str | None:
    """None, or why it could not."""
    try:
        with machine.launching(spec, parts, resume=True):
            _finish_starting(machine, spec)
    except Unusable as reason:
        return str(reason)
    except OSError as error:
        logger.warning("Sandbox %s did not resume: %s", machine.id, error)
        return f"it failed to load. {error}"
    return None


def _finish_starting(machine: Machine, spec: Spec) -> None:
    machine.early_socket.rename(machine.socket)
    machine.release(spec.hostname)
    direct.wait_until_ready(machine.socket, config().microvm_timeout_s)
    # Not sooner, or its start would hold a worker's slot for long.
    machine.cgroup.limit_cpus(spec.cpus)
    if spec.gives_way:
        machine.cgroup.give_way()
    machine.booted.touch()


def _halt(machine: Machine) -> None:
    """Only the guest can flush what it has cached. It is given the time and the room for that."""
    with machine.monitor() as monitor, ThreadPoolExecutor(1) as thread:
        machine.halting.touch()
        machine.booted.unlink()
        most = monitor.written_bytes() + _MOST_FLUSHED
        machine.cgroup.set_frozen(False)
        machine.cgroup.limit_cpus(None)
        # One that is still held has failed to answer already.
        timeout_s = stilling.patience_s() / (10 if machine.held.exists() else 1)
        halted = thread.submit(machine.tell, "halt", timeout_s)
        while not wait([halted], 0.02).done:
            if monitor.written_bytes() > most:
                machine.kill()
