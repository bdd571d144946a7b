"""The archive operation: a stop and an upload, which give way to whoever wants the sandbox."""

from django.db import DatabaseError, transaction

from sandboxes import events
from sandboxes.errors import Conflict, Problem
from sandboxes.models import Operation, Sandbox, State
from workers.disks.disk import Disk
from workers.lifecycle import power, uploading
from workers.lifecycle.job import Job, as_problem

ARCHIVE_FAILED = "archive_failed"
# Anything else is somebody waiting, and the local disk serves them sooner.
_CAN_WAIT = {Operation.Kind.ARCHIVE, Operation.Kind.STOP, Operation.Kind.DELETE_CHECKPOINT}


class _Interrupted(Conflict):
    def __init__(self) -> None:
        super().__init__("archive_interrupted", "It was used, so it was not archived.")


def archive_sandbox(job: Job) -> None:
    sandbox = job.sandbox
    if sandbox.disk_is_archived:
        power.stop(job)
    else:
        try:
            _give_way(job)
            Disk(sandbox.id).require()
            job.require_bulk_slot()
            power.stop(job)
            uploading.upload(job, lambda: _give_way(job))
        except (_Interrupted, DatabaseError):
            raise
        except Exception as error:
            problem = as_problem(error, f"archive sandbox {sandbox.id}")
            _note_failure(sandbox, problem)
            raise problem from error
    uploading.delete_local(sandbox)


def _give_way(job: Job) -> None:
    if set(job.later_kinds()) - _CAN_WAIT:
        raise _Interrupted


@transaction.atomic
def _note_failure(sandbox: Sandbox, problem: Problem) -> None:
    sandbox.refresh_from_db(from_queryset=Sandbox.objects.select_for_update())
    if sandbox.state == State.STOPPED:
        detail = f"It could not be archived, so its disk stays on the host. {problem.detail}"
        sandbox.change(problem_code=ARCHIVE_FAILED, problem_detail=detail)
        events.sandbox_changed(sandbox)
    else:
        # The sweep rests from the time of the last change.
        sandbox.change()
