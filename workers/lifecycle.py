"""What a host does for each kind of operation.

The caller holds the sandbox's lease. Any handler may be cut short and run again.
"""

import errno
import logging
from collections.abc import Callable

from django.contrib.auth.models import User

from sandboxes import operations
from sandboxes.actions import pool_full
from sandboxes.errors import Conflict, Problem
from sandboxes.models import Operation, Sandbox, State
from sandboxes.states import transition
from workers.disks import space
from workers.disks.disk import Disk
from workers.linux import files
from workers.runtimes import RUNTIMES, Spec, Status

logger = logging.getLogger(__name__)


def start(sandbox: Sandbox, operation: Operation) -> None:
    runtime = RUNTIMES[sandbox.runtime]
    status = runtime.status(sandbox.id)
    if status == Status.PAUSED:
        _require_room()
        runtime.resume(sandbox.id)
    elif status != Status.RUNNING:
        transition(sandbox, State.STARTING, actor=operation.actor)
        try:
            _boot(sandbox, operation)
        except Exception as error:
            problem = as_problem(error, f"start sandbox {sandbox.id}")
            transition(sandbox, State.FAILED, actor=operation.actor, problem=problem)
            raise problem from error
    transition(sandbox, State.RUNNING, actor=operation.actor)


def _boot(sandbox: Sandbox, operation: Operation) -> None:
    if operation.after and (copy_failed := operations.problem_of(operation.after)):
        Disk(sandbox.id).delete()
        raise copy_failed
    _require_room()
    disk = Disk(sandbox.id)
    is_new = not sandbox.has_disk and not sandbox.is_fork
    if is_new:
        disk.create_blank(sandbox.disk_mb)
    _require_disk(disk)
    spec = Spec(sandbox.id, sandbox.template_version_id, sandbox.cpus, sandbox.memory_mb)
    try:
        RUNTIMES[sandbox.runtime].start(spec)
    except Exception:
        if is_new:
            disk.delete()
        raise


def pause(sandbox: Sandbox, operation: Operation) -> None:
    if sandbox.state not in (State.RUNNING, State.PAUSED):
        raise Conflict("invalid_state", f"A {sandbox.state} sandbox has no processes to pause.")
    RUNTIMES[sandbox.runtime].pause(sandbox.id)
    transition(sandbox, State.PAUSED, actor=operation.actor)
    # If the pool's guard paused it first, it must no longer resume by itself.
    Sandbox.objects.filter(pk=sandbox.id).update(problem_code="", problem_detail="")


def stop(sandbox: Sandbox, operation: Operation) -> None:
    shut_down(sandbox, operation.actor)


def shut_down(sandbox: Sandbox, actor: User | None) -> None:
    # A paused writer must not get its last seconds while the pool is full.
    has_room = space.room(space.free_bytes()) != space.Room.NONE
    RUNTIMES[sandbox.runtime].stop(sandbox.id, gracefully=has_room)
    if sandbox.state != State.FAILED:
        transition(sandbox, State.STOPPED, actor=actor)


def fork(sandbox: Sandbox, operation: Operation) -> None:
    _require_room()
    source = Disk(sandbox.id)
    _require_disk(source)
    forks = Sandbox.objects.filter(operations__after=operation)
    first, *others = (Disk(fork_id) for fork_id in forks.values_list("id", flat=True))
    # The source's writers wait for one clone, however many forks there are.
    with files.replacing(first.path) as copy, RUNTIMES[sandbox.runtime].still_disk(sandbox.id):
        files.reflink(source.path, copy)
    for other in others:
        with files.replacing(other.path) as copy:
            files.reflink(first.path, copy)
    forks.update(has_disk=True)


def delete(sandbox: Sandbox, operation: Operation) -> None:
    RUNTIMES[sandbox.runtime].stop(sandbox.id, gracefully=False)
    Disk(sandbox.id).delete()
    sandbox.delete()


HANDLERS: dict[str, Callable[[Sandbox, Operation], None]] = {
    Operation.Kind.START: start,
    Operation.Kind.PAUSE: pause,
    Operation.Kind.STOP: stop,
    Operation.Kind.FORK: fork,
    Operation.Kind.DELETE: delete,
}


def as_problem(error: Exception, doing: str) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return pool_full()
    logger.error("Could not %s", doing, exc_info=error)
    cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return Problem("host_error", f"The host could not {doing}. {cause.rstrip('.')}.")


def _require_room() -> None:
    if space.room(space.free_bytes()) != space.Room.ENOUGH:
        raise pool_full()


def _require_disk(disk: Disk) -> None:
    if not disk.path.exists():
        raise Conflict("no_disk", "The host has no disk for this sandbox.")
