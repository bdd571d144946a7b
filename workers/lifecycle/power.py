"""Starting, pausing, stopping and deleting."""

import logging

from django.contrib.auth.models import User
from django.db import DatabaseError, transaction
from django.utils import timezone

from forkyard.config import MICROVMS, config
from sandboxes import environment, events
from sandboxes.client import direct
from sandboxes.errors import Conflict, Problem
from sandboxes.models import AWAKE, Operation, Purpose, Sandbox, State
from sandboxes.states import transition
from workers.builds import preparing
from workers.builds.journal import Cancelled
from workers.disks import space
from workers.disks.disk import Disk
from workers.lifecycle import moving, uploading
from workers.lifecycle.booting import boot
from workers.lifecycle.job import Job, NotYet, as_problem, require_room
from workers.runtimes import RUNTIMES, Status

logger = logging.getLogger(__name__)

_NOT_SAVED = Problem(
    "memory_not_saved",
    "Its memory could not be saved, because its guest did not answer or the server's storage is "
    "nearly full. Its processes have ended, and it will boot from its disk.",
)


def start(job: Job) -> None:
    sandbox = job.sandbox
    status = job.runtime.status(sandbox.id)
    problem = None
    if status == Status.PAUSED and not sandbox.needs_setup:
        require_room()
        job.runtime.resume(sandbox.id)
    elif status != Status.RUNNING or sandbox.needs_setup:
        transition(sandbox, State.STARTING, actor=job.actor, keeps_place=True)
        why_here = _move_if_due(job) if status == Status.ABSENT else None
        try:
            problem = (preparing.prepare(job) if sandbox.needs_setup else boot(job)) or why_here
        except DatabaseError:
            raise
        except Exception as error:
            problem = as_problem(error, f"start sandbox {sandbox.id}")
            state = State.ARCHIVED if sandbox.disk_is_archived else State.FAILED
            if isinstance(error, Cancelled) and not sandbox.disk_is_archived:
                state = State.STOPPED
            transition(sandbox, state, actor=job.actor, problem=problem)
            raise problem from error
    elif sandbox.has_memory:  # A worker died just after it had resumed.
        sandbox.change(has_memory=False, kept_processes=True)
    if sandbox.services:
        _start_services(sandbox)
    if sandbox.purpose == Purpose.WARM:
        direct.rehearse(config().guest_socket(sandbox.id))
    transition(sandbox, State.RUNNING, actor=job.actor, problem=problem)


def _move_if_due(job: Job) -> Problem | None:
    """Raises NotYet once it has moved: the other host does the start. Returns why it could not."""
    sandbox, why_here = job.sandbox, None
    if (name := moving.destination(sandbox)) and not job.earlier_problem:
        try:
            if sandbox.has_disk and not sandbox.disk_is_archived:
                Disk(sandbox.id).require()
                uploading.upload(job, lambda: None)
            uploading.delete_local(sandbox)
            moving.hand_over(sandbox, name)
        except (OSError, Problem) as error:
            cause = as_problem(error, f"move sandbox {sandbox.id}").detail
            logger.warning("Sandbox %s stays on this host: %s", sandbox.id, cause)
            why_here = Problem(moving.MOVE_FAILED, f"It could not move to another host. {cause}")
        else:
            raise NotYet
    if sandbox.moves_to and not job.earlier_problem:
        # It left the line only for a place elsewhere.
        fields = (
            {"problem_code": why_here.code, "problem_detail": why_here.detail} if why_here else {}
        )
        sandbox.change(moves_to="", queued_at=timezone.now(), **fields)
        events.sandbox_changed(sandbox)
        raise NotYet
    return why_here


def _start_services(sandbox: Sandbox) -> None:
    """The agent skips those that it has started before. A failure leaves the sandbox usable."""
    try:
        request = {"services": sandbox.services, "env": environment.of(sandbox), "again": False}
        direct.tell(config().guest_socket(sandbox.id), {"op": "service.start", **request})
    except (direct.AgentUnreachable, Problem) as error:
        logger.warning("The services of sandbox %s did not start: %s", sandbox.id, error)


def pause(job: Job) -> None:
    sandbox = job.sandbox
    if sandbox.state not in (State.RUNNING, State.PAUSED):
        raise Conflict("invalid_state", f"It is {sandbox.state}, so it has no processes to pause.")
    job.runtime.pause(sandbox.id)
    transition(sandbox, State.PAUSED, actor=job.actor)
    # If the pool's guard paused it first, it must no longer resume by itself.
    if sandbox.problem_code:
        sandbox.change(problem_code="", problem_detail="")


def stop(job: Job) -> None:
    problem = end_processes(job.sandbox, memory=not job.operation.is_cold)
    with transaction.atomic():
        was_awake = mark_stopped(job.sandbox, job.actor, problem)
        # In a restart or a restore nobody sees it stopped, and it keeps its place on the host.
        if was_awake and job.later_kinds()[-1:] == [Operation.Kind.START]:
            transition(job.sandbox, State.STARTING, actor=job.actor, keeps_place=True)


def end_processes(sandbox: Sandbox, *, memory: bool = True) -> Problem | None:
    """A user's microVM keeps its `memory`. Returns the problem if that could not be saved."""
    runtime, disk = RUNTIMES[sandbox.runtime], Disk(sandbox.id)
    is_kept = memory and sandbox.runtime in MICROVMS and sandbox.purpose == Purpose.USER
    was_up = is_kept and sandbox.state in (State.RUNNING, State.PAUSED)
    # A paused writer must not get its last seconds while the pool is full.
    has_room = space.room(space.free_bytes()) != space.Room.NONE
    if is_kept and has_room:
        runtime.suspend(sandbox.id)
    else:
        runtime.stop(sandbox.id, gracefully=has_room)
    if not is_kept:
        disk.forget_memory()
        if sandbox.has_memory:
            sandbox.change(has_memory=False, memory_manifest="")
    elif disk.memory.exists():
        sandbox.change(has_memory=True)
    elif was_up:
        return _NOT_SAVED
    return None


@transaction.atomic
def mark_stopped(sandbox: Sandbox, actor: User | None, problem: Problem | None) -> bool:
    """Whether it was awake. One that is in the host's line already has a start behind this stop."""
    fresh = Sandbox.objects.select_for_update().get(pk=sandbox.pk)
    if fresh.state not in AWAKE or fresh.queued_at:
        return False
    asleep = State.ARCHIVED if fresh.disk_is_archived else State.STOPPED
    transition(sandbox, asleep, actor=actor, problem=problem)
    return True


def delete(job: Job) -> None:
    job.runtime.stop(job.sandbox.id, gracefully=False)
    Disk(job.sandbox.id).delete()
    for checkpoint_id in job.sandbox.checkpoints.values_list("id", flat=True):
        Disk.of_checkpoint(checkpoint_id).delete()
    job.sandbox.builds.filter(template=None).delete()
    job.sandbox.delete()
