"""Starting, pausing, stopping and deleting."""

from django.contrib.auth.models import User
from django.db import DatabaseError, transaction

from sandboxes.errors import Conflict
from sandboxes.models import AWAKE, Operation, Purpose, Sandbox, State
from sandboxes.states import transition
from workers.disks import space
from workers.disks.disk import Disk
from workers.lifecycle import fetching
from workers.lifecycle.job import Job, as_problem, require_room
from workers.runtimes import RUNTIMES, Spec, Status


def start(job: Job) -> None:
    sandbox = job.sandbox
    status = job.runtime.status(sandbox.id)
    if status == Status.PAUSED:
        require_room()
        job.runtime.resume(sandbox.id)
    elif status != Status.RUNNING:
        transition(sandbox, State.STARTING, actor=job.actor, keeps_place=True)
        try:
            _boot(job)
        except DatabaseError:
            raise
        except Exception as error:
            problem = as_problem(error, f"start sandbox {sandbox.id}")
            state = State.ARCHIVED if sandbox.disk_is_archived else State.FAILED
            transition(sandbox, state, actor=job.actor, problem=problem)
            raise problem from error
    transition(sandbox, State.RUNNING, actor=job.actor)


def _boot(job: Job) -> None:
    sandbox, disk = job.sandbox, Disk(job.sandbox.id)
    if copy_failed := job.earlier_problem:
        disk.delete()
        raise copy_failed
    require_room()
    fetching.template(job)
    is_new = not sandbox.has_disk and not sandbox.is_fork
    if is_new:
        disk.create_blank(sandbox.disk_mb)
    elif sandbox.disk_is_archived:
        fetching.disk(job, sandbox.manifest, disk.path)
        sandbox.change(disk_is_archived=False)
    disk.require()
    # A reader has its source's name, so that the agent leaves /etc/hosts as the checkpoint has it.
    hostname = sandbox.parent_id if sandbox.purpose == Purpose.READER else None
    try:
        job.runtime.start(
            Spec(
                sandbox.id,
                hostname or sandbox.id,
                sandbox.template_version_id,
                sandbox.cpus,
                sandbox.memory_mb,
            )
        )
    except Exception:
        if is_new:
            disk.delete()
        raise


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
    end_processes(job.sandbox)
    with transaction.atomic():
        was_awake = mark_stopped(job.sandbox, job.actor)
        # In a restart or a restore nobody sees it stopped, and it keeps its place on the host.
        if was_awake and job.later_kinds()[-1:] == [Operation.Kind.START]:
            transition(job.sandbox, State.STARTING, actor=job.actor, keeps_place=True)


def end_processes(sandbox: Sandbox) -> None:
    # A paused writer must not get its last seconds while the pool is full.
    has_room = space.room(space.free_bytes()) != space.Room.NONE
    RUNTIMES[sandbox.runtime].stop(sandbox.id, gracefully=has_room)


@transaction.atomic
def mark_stopped(sandbox: Sandbox, actor: User | None) -> bool:
    """Whether it was awake. One that is in the host's line already has a start behind this stop."""
    fresh = Sandbox.objects.select_for_update().get(pk=sandbox.pk)
    if fresh.state not in AWAKE or fresh.queued_at:
        return False
    transition(sandbox, State.ARCHIVED if fresh.disk_is_archived else State.STOPPED, actor=actor)
    return True


def delete(job: Job) -> None:
    job.runtime.stop(job.sandbox.id, gracefully=False)
    Disk(job.sandbox.id).delete()
    for checkpoint_id in job.sandbox.checkpoints.values_list("id", flat=True):
        Disk.of_checkpoint(checkpoint_id).delete()
    job.sandbox.delete()
