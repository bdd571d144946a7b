"""The runtime contract, kept with microVMs."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from forkyard.config import config
from sandboxes.client import direct
from sandboxes.errors import Invalid
from workers.disks import space
from workers.images import initramfs, machine_parts
from workers.linux import files
from workers.runtimes.base import Availability, Spec, Started, Status, Usage, Writes
from workers.runtimes.microvm import seeds
from workers.runtimes.microvm.driver import Driver, kernel_arguments
from workers.runtimes.microvm.machine import Machine, describe, machines_dir
from workers.runtimes.microvm.snapshots import Unusable

logger = logging.getLogger(__name__)

STOP_GRACE_S = 2
_FAILURES = (OSError, direct.AgentUnreachable)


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
            # Only the guest can flush what it has cached. One that does not answer loses that.
            with suppress(*_FAILURES):
                if gracefully:
                    machine.cgroup.set_frozen(False)
                    direct.shut_down(machine.socket, grace_s=STOP_GRACE_S)
                machine.booted.unlink()
                machine.cgroup.set_frozen(False)
                machine.cgroup.limit_cpus(None)
                machine.tell("halt", _patience_s())
        machine.remove()

    def suspend(self, sandbox_id: str) -> None:
        machine = self._machine(sandbox_id)
        if self.status(sandbox_id) in (Status.RUNNING, Status.PAUSED) and _has_room(machine):
            try:
                # The memory gets its name only once the disk can no longer change.
                with files.replacing(machine.disk.memory) as partial, machine.monitor() as monitor:
                    machine.cgroup.set_frozen(False)
                    _hold(machine)
                    self._driver.pause(monitor)
                    machine.write_snapshot(partial, machine.save(monitor))
                    machine.kill()
            except _FAILURES as error:
                logger.warning("The memory of sandbox %s was not saved: %s", sandbox_id, error)
                self.unstick(sandbox_id)
        self.stop(sandbox_id)

    def pause(self, sandbox_id: str) -> None:
        self._machine(sandbox_id).cgroup.set_frozen(True)

    def resume(self, sandbox_id: str) -> None:
        machine = self._machine(sandbox_id)
        machine.cgroup.set_frozen(False)
        # Its clock may have stood still. One that has hung must still be stoppable.
        with suppress(direct.AgentUnreachable):
            machine.release()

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
            with _stilled(machine, memory_to if _has_room(machine) else None):
                yield
        else:
            machine.disk.wait_released()
            yield
            if memory_to and machine.disk.memory.exists():
                memory_to.hardlink_to(machine.disk.memory)

    def is_stuck(self, sandbox_id: str) -> bool:
        return self._machine(sandbox_id).held.exists()

    def unstick(self, sandbox_id: str) -> None:
        machine = self._machine(sandbox_id)
        if not machine.held.exists():
            return
        with suppress(*_FAILURES), machine.monitor() as monitor:
            machine.cgroup.set_frozen(False)
            # Firecracker cannot resume from a pause in which nothing was saved.
            self._driver.pause(monitor)
            with suppress(OSError):
                machine.save(monitor)
            self._driver.resume(monitor)
            machine.release()
        machine.held.unlink()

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
            direct.wait_until_ready(machine.socket, config().microvm_timeout_s)
            with _stilled(machine, seed.memory), files.replacing(seed.disk) as copy:
                files.reflink(machine.disk.path, copy)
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
    machine.release(spec.hostname)
    direct.wait_until_ready(machine.socket, config().microvm_timeout_s)
    # Not sooner, or its start would hold a worker's slot for long.
    machine.cgroup.limit_cpus(spec.cpus)
    if spec.gives_way:
        machine.cgroup.give_way()
    machine.booted.touch()


@contextmanager
def _stilled(machine: Machine, memory_to: Path | None) -> Iterator[None]:
    """A guest that does not answer is copied as a power cut would leave it, with no memory."""
    state, was_paused = None, machine.cgroup.is_frozen()
    with ExitStack() as undo:
        undo.callback(machine.cgroup.set_frozen, was_paused)
        machine.cgroup.set_frozen(False)
        undo.callback(machine.held.unlink, missing_ok=True)
        try:
            _hold(machine)
            undo.callback(_release_if_it_answers, machine)
        except direct.AgentUnreachable as error:
            logger.warning("Sandbox %s did not flush its disk: %s", machine.id, error)
            # It may yet obey, so it is released later.
            undo.pop_all()
            undo.callback(machine.cgroup.set_frozen, was_paused)
            memory_to = None
        if memory_to:
            monitor = undo.enter_context(machine.monitor())
            undo.callback(machine.driver.resume, monitor)
            machine.driver.pause(monitor)
            state = machine.save(monitor)
        else:
            undo.callback(machine.cgroup.set_frozen, False)
            machine.cgroup.freeze(_patience_s())
        yield
    if memory_to and state:
        with files.replacing(memory_to) as partial:
            machine.write_snapshot(partial, state)


def _hold(machine: Machine) -> None:
    machine.held.touch()
    machine.tell("hold", _patience_s())


def _release_if_it_answers(machine: Machine) -> None:
    with suppress(direct.AgentUnreachable):
        machine.release()


def _has_room(machine: Machine) -> bool:
    """For all the memory that it may have changed."""
    return space.room(space.free_bytes() - machine.cgroup.memory_bytes()) == space.Room.ENOUGH


def _patience_s() -> float:
    """With a guest that is up, and has only to flush its disk."""
    return config().microvm_timeout_s / 3
