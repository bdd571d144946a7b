"""Holding a running microVM still, to copy its disk or save its memory, and letting it go again.

The machine's `held` file outlives a worker that dies, and a guest that fails to answer.
"""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from forkyard.config import MICROVMS, config
from sandboxes.client import direct
from workers.disks import space
from workers.linux import files
from workers.runtimes.microvm.machine import Machine

logger = logging.getLogger(__name__)

FAILURES = (OSError, direct.AgentUnreachable)
_PAUSED, _RUNNING = "paused", "running"
# So that a guest that never answers cannot keep a worker's slot to itself.
_RETRY_AFTER_S = 60


def patience_s() -> float:
    """With a guest that is up, and has only to flush its disk."""
    return config().microvm_timeout_s / 3


@contextmanager
def stilled(machine: Machine, memory_to: Path | None) -> Iterator[None]:
    """A guest that does not answer is copied as a power cut would leave it, with no memory."""
    state, is_held = None, _hold(machine)
    with _room_for_memory(machine, is_wanted=is_held and memory_to is not None) as has_room:
        try:
            if has_room:
                with machine.monitor() as monitor:
                    machine.driver.pause(monitor)
                    state = machine.save(monitor)
            else:
                machine.cgroup.freeze(patience_s())
            yield
        finally:
            if is_held:
                _let_go(machine, patience_s(), may_be_paused=has_room, is_saved=state is not None)
            else:
                _leave_for_later(machine)
        if memory_to and state:
            machine.write_snapshot(memory_to, state)
            files.fsync(memory_to)


def save_and_kill(machine: Machine) -> None:
    """If its memory cannot be saved, it is left running."""
    with _room_for_memory(machine, is_wanted=True) as has_room:
        if not has_room:
            return
        if not _hold(machine):
            _leave_for_later(machine)
            return
        try:
            # The memory gets its name only once the disk can no longer change.
            with files.replacing(machine.disk.memory) as partial, machine.monitor() as monitor:
                machine.driver.pause(monitor)
                machine.write_snapshot(partial, machine.save(monitor))
                machine.kill()
        except OSError as error:
            logger.warning("The memory of sandbox %s was not saved: %s", machine.id, error)
            _let_go(machine, patience_s())


def is_stuck(machine: Machine) -> bool:
    with suppress(FileNotFoundError):
        return machine.held.stat().st_mtime <= time.time()
    return False


def unstick(machine: Machine) -> None:
    (machine.folder / "reserved").unlink(missing_ok=True)
    if is_stuck(machine):
        _let_go(machine, patience_s() / 3)


def _hold(machine: Machine) -> bool:
    machine.held.write_text(_PAUSED if machine.cgroup.is_frozen() else _RUNNING)
    machine.cgroup.set_frozen(False)
    try:
        machine.tell("hold", patience_s())
    except direct.AgentUnreachable as error:
        logger.warning("Sandbox %s did not flush its disk: %s", machine.id, error)
        return False
    return True


def _let_go(
    machine: Machine, timeout_s: float, *, may_be_paused: bool = True, is_saved: bool = False
) -> None:
    was_frozen = machine.held.read_text() == _PAUSED
    try:
        # The pool's guard may have frozen it meanwhile, and will again if it must.
        machine.cgroup.set_frozen(False)
        if may_be_paused:
            _resume(machine, is_saved=is_saved)
        machine.release(timeout_s=timeout_s)
    except FAILURES as error:
        logger.warning("Sandbox %s may still be held: %s", machine.id, error)
        _leave_for_later(machine, _RETRY_AFTER_S)
    else:
        machine.cgroup.set_frozen(was_frozen)
        machine.held.unlink()


def _resume(machine: Machine, *, is_saved: bool) -> None:
    """Firecracker's vsock hangs after any resume that no snapshot has come before."""
    with machine.monitor() as monitor:
        if not is_saved and machine.driver.carrier == "vsock":
            machine.driver.pause(monitor)
            with suppress(OSError):
                machine.save(monitor)
        machine.driver.resume(monitor)


def _leave_for_later(machine: Machine, after_s: float = 0) -> None:
    """It may yet obey, and must then be released. The file's time says when to try."""
    with suppress(OSError):
        machine.cgroup.set_frozen(machine.held.read_text() == _PAUSED)
    due = time.time() + after_s
    os.utime(machine.held, (due, due))


@contextmanager
def _room_for_memory(machine: Machine, *, is_wanted: bool) -> Iterator[bool]:
    """For all that it may have changed, beside the other snapshots that are under way.

    The pool's guard cannot stop a snapshot, so each must be sure of its room beforehand.
    """
    claim, has_room = machine.folder / "reserved", False
    if is_wanted:
        with files.locked(config().run_dir / "snapshots.lock"):
            needed = machine.cgroup.memory_bytes()
            claimed = sum(map(_claimed, _claims()))
            if has_room := space.room(space.free_bytes() - claimed - needed) == space.Room.ENOUGH:
                claim.write_text(str(needed))
    try:
        yield has_room
    finally:
        claim.unlink(missing_ok=True)


def _claims() -> list[Path]:
    return [claim for name in MICROVMS for claim in (config().run_dir / name).glob("*/reserved")]


def _claimed(claim: Path) -> int:
    with suppress(FileNotFoundError, ValueError):
        return int(claim.read_text())
    return 0
