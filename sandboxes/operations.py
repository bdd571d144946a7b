"""Each sandbox's ordered list of work for its host."""

from datetime import datetime
from functools import partial

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from sandboxes import events, queues
from sandboxes.errors import Problem
from sandboxes.models import Checkpoint, Operation, Sandbox

FINISHED_GROUP = "operations"


def pending(sandbox_id: str) -> QuerySet[Operation]:
    return Operation.objects.filter(sandbox_id=sandbox_id, finished_at=None)


def submit(
    sandbox: Sandbox,
    kind: Operation.Kind,
    actor: User | None,
    *,
    after: Operation | None = None,
    checkpoint: Checkpoint | None = None,
    if_idle_since: datetime | None = None,
    is_cold: bool = False,
) -> Operation:
    operation = Operation.objects.create(
        sandbox=sandbox,
        kind=kind,
        actor=actor,
        after=after,
        checkpoint=checkpoint,
        if_idle_since=if_idle_since,
        is_cold=is_cold,
    )
    if after is None or after.finished_at:
        transaction.on_commit(partial(queues.ring, sandbox.host_id, sandbox.id))
    return operation


def next_for(sandbox_id: str) -> Operation | None:
    """The first unfinished operation, unless it waits for another or for a place on the host."""
    operation = pending(sandbox_id).select_related("after", "actor").first()
    if operation is None or (operation.after and operation.after.finished_at is None):
        return None
    in_queue = Sandbox.objects.filter(pk=sandbox_id).exclude(queued_at=None)
    if operation.kind == Operation.Kind.START and in_queue.exists():
        return None
    return operation


@transaction.atomic
def finish(operation: Operation, problem: Problem | None = None) -> None:
    operation.finished_at = timezone.now()
    if problem:
        operation.failure = {
            "code": problem.code,
            "detail": problem.detail,
            "status": problem.status,
        }
    operation.save(update_fields=["finished_at", "failure"])
    events.send(FINISHED_GROUP, {"type": "finished", "id": operation.pk})
    for host_name, sandbox_id in operation.dependents.values_list("sandbox__host", "sandbox"):
        transaction.on_commit(partial(queues.ring, host_name, sandbox_id))


def problem_of(operation: Operation) -> Problem | None:
    return Problem(**operation.failure) if operation.failure else None
