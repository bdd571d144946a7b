"""Brings a host and the database to agree, and does the operations that sandboxes are owed."""

import logging

from django.db import DatabaseError
from django.db.models import Q, QuerySet

from forkyard.config import MICROVMS, config
from sandboxes import events, operations, queues
from sandboxes.errors import Problem
from sandboxes.models import AWAKE, Operation, Sandbox, State, TakenOver
from sandboxes.prepared import Polled, keys_of
from sandboxes.states import transition
from workers import runtimes
from workers.cluster import heartbeat
from workers.leases import lease
from workers.lifecycle.handlers import HANDLERS
from workers.lifecycle.job import Job, NeedsBulkSlot, NotYet, as_problem
from workers.runtimes import RUNTIMES, Status

logger = logging.getLogger(__name__)

PAUSED_FOR_ROOM = Problem(
    "pool_full",
    "It was paused while writing, because the server's storage is nearly full. Nothing is lost. "
    "It carries on by itself once there is room.",
)
_DIED = Problem(
    "exited",
    "Its processes ended without a stop: the host restarted, or the sandbox ran out of memory. "
    "Its disk is intact.",
)
_MICROVM_DIED = Problem(
    "exited",
    "Its processes ended without a stop: its kernel crashed or was rebooted from inside, "
    "or the host restarted. Its disk is kept, but its last seconds of writes may be lost.",
)
_EXPECTED: dict[str, Status] = {State.RUNNING: Status.RUNNING, State.PAUSED: Status.PAUSED}


def advance(sandbox_id: str, in_bulk_slot: bool) -> None:
    """Do a sandbox's waiting operations in order. Safe to call at any time, from any process."""
    while True:
        try:
            with lease(sandbox_id) as held:
                if not held:
                    return
                while _step(sandbox_id, in_bulk_slot):
                    pass
        except (NotYet, TakenOver):
            return
        except NeedsBulkSlot:
            queues.ring(config().host_name, sandbox_id, bulk=True)
            return
        # A caller may have found the lease taken just before it ended.
        if not _has_work_here(sandbox_id):
            return


def _has_work_here(sandbox_id: str) -> bool:
    return operations.next_for(sandbox_id) is not None and not _is_elsewhere(sandbox_id)


def _is_elsewhere(sandbox_id: str) -> bool:
    return Sandbox.objects.filter(pk=sandbox_id).exclude(host=config().host_name).exists()


def _step(sandbox_id: str, in_bulk_slot: bool) -> bool:
    """Do the next operation, and say whether there was one."""
    # Read first: whatever the operation waited for may have changed the sandbox.
    operation = operations.next_for(sandbox_id)
    sandbox = Sandbox.objects.filter(pk=sandbox_id, host=config().host_name).first()
    if sandbox is None:
        # It is deleted, or another host's now. A disk is never removed on such evidence.
        for runtime in RUNTIMES.values():
            runtime.stop(sandbox_id, gracefully=False)
        if operation is None or _is_elsewhere(sandbox_id):
            return False
        operations.finish(operation)
        return True

    if heartbeat.is_fenced(sandbox_id):
        raise NotYet
    problem, sandbox.held_by = None, config().host_name
    try:
        _record_what_happened(sandbox, operation)
        if operation and not (job := Job(sandbox, operation, in_bulk_slot)).is_called_off:
            HANDLERS[operation.kind](job)
    except DatabaseError:
        raise  # The operation stays pending, and is tried again.
    except Exception as error:
        verb = operation.kind if operation else "check"
        problem = as_problem(error, f"{verb} sandbox {sandbox_id}")
    if operation and _is_elsewhere(sandbox_id):
        return False
    if operation:
        operations.finish(operation, problem)
        facts = {
            "sandbox": sandbox_id,
            "operation": operation.kind,
            "outcome": problem.code if problem else "done",
        }
        logger.info("%(operation)s of sandbox %(sandbox)s: %(outcome)s", facts, extra=facts)
    return operation is not None


def _record_what_happened(sandbox: Sandbox, operation: Operation | None) -> None:
    """Clear up after a crash, and note changes that no operation made."""
    runtime = RUNTIMES[sandbox.runtime]
    runtime.unstick(sandbox.id)
    # An operation that waits for a build comes through here again and again.
    if sandbox.progress and not (operation and sandbox.progress["doing"] == "preparing"):
        sandbox.change(progress=None)
        events.sandbox_changed(sandbox)
    status = runtime.status(sandbox.id)
    is_up = status in (Status.RUNNING, Status.PAUSED)
    should_be_up = sandbox.state in AWAKE
    # If its disk is in the store, what runs here is from before another host had it.
    if status != Status.ABSENT and (sandbox.disk_is_archived or not (is_up and should_be_up)):
        runtime.stop(sandbox.id, gracefully=False)

    kind = operation.kind if operation else None
    if sandbox.state == State.STARTING:
        if not operations.pending(sandbox.id).exists():
            operations.submit(sandbox, Operation.Kind.START, actor=None)
    elif should_be_up and not is_up and kind not in (Operation.Kind.STOP, Operation.Kind.ARCHIVE):
        died = _MICROVM_DIED if sandbox.runtime in MICROVMS else _DIED
        transition(sandbox, State.STOPPED, actor=None, problem=died)
    elif should_be_up and status == Status.PAUSED and kind != Operation.Kind.PAUSE:
        transition(sandbox, State.PAUSED, actor=None, problem=PAUSED_FOR_ROOM)
    elif should_be_up and status == Status.RUNNING and kind != Operation.Kind.START:
        transition(sandbox, State.RUNNING, actor=None)


def _here() -> QuerySet[Sandbox]:
    return Sandbox.objects.filter(host=config().host_name)


def _owed_operations() -> QuerySet[Operation, tuple[str]]:
    elsewhere = Sandbox.objects.exclude(host=config().host_name)
    owed = Operation.objects.filter(~Q(sandbox__in=elsewhere), finished_at=None)
    owed = owed.exclude(kind=Operation.Kind.START, sandbox__in=_here().exclude(queued_at=None))
    return owed.values_list("sandbox_id")


_owed = Polled(_owed_operations)
_up = Polled(lambda: _here().filter(state__in=list(_EXPECTED)).values_list("id", "state"))
_starting = keys_of(lambda: _here().filter(state=State.STARTING, queued_at=None))


def in_need() -> set[str]:
    """The sandboxes of this host for which `advance` would do something."""
    present = runtimes.present()
    up: dict[str, str] = dict(_up())
    needy = {*_starting(), *(present.keys() ^ up.keys())}
    for sandbox_id in present.keys() & up.keys():
        runtime = present[sandbox_id]
        if runtime.status(sandbox_id) != _EXPECTED[up[sandbox_id]] or runtime.is_stuck(sandbox_id):
            needy.add(sandbox_id)
    return needy | {sandbox_id for (sandbox_id,) in _owed()}
