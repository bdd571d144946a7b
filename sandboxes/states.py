"""The sandbox state machine. `transition` is the only code that changes a state."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from sandboxes import audit, events
from sandboxes.errors import Conflict, Problem
from sandboxes.models import Sandbox, State

TRANSITIONS: dict[State, set[State]] = {
    State.STARTING: {State.RUNNING, State.STOPPED, State.FAILED},
    State.RUNNING: {State.PAUSED, State.STOPPED},
    State.PAUSED: {State.RUNNING, State.STOPPED},
    State.STOPPED: {State.STARTING},
    State.FAILED: {State.STARTING},
}


@transaction.atomic
def transition(
    sandbox: Sandbox, to: State, *, actor: User | None, problem: Problem | None = None
) -> None:
    """Move to `to`, with an audit row and an event. Staying put changes nothing.

    `problem` is the reason to show when nobody asked for the change.
    """
    current = State(Sandbox.objects.select_for_update().get(pk=sandbox.pk).state)
    sandbox.state = current
    if to == current:
        return
    if to not in TRANSITIONS[current]:
        raise Conflict("invalid_state", f"A {current} sandbox cannot become {to}.")
    sandbox.state = to
    sandbox.problem_code = problem.code if problem else ""
    sandbox.problem_detail = problem.detail if problem else ""
    # Once it has run, its disk holds somebody's work and is never made afresh.
    sandbox.has_disk |= to == State.RUNNING
    sandbox.save(
        update_fields=["state", "has_disk", "problem_code", "problem_detail", "updated_at"]
    )
    details: dict[str, Any] = {"previous": current} | ({"code": problem.code} if problem else {})
    audit.record(f"sandbox.{to}", actor=actor, sandbox=sandbox, **details)
    events.sandbox_changed(sandbox)
