"""The sandbox state machine. `transition` is the only code that changes a state."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from sandboxes import admission, audit, events, runtimes
from sandboxes.errors import Conflict, Problem
from sandboxes.models import Sandbox, State, TakenOver

TRANSITIONS: dict[State, set[State]] = {
    State.STARTING: {State.RUNNING, State.STOPPED, State.ARCHIVED, State.FAILED},
    State.RUNNING: {State.PAUSED, State.STOPPED},
    State.PAUSED: {State.RUNNING, State.STOPPED},
    State.STOPPED: {State.STARTING, State.ARCHIVED},
    State.ARCHIVED: {State.STARTING, State.STOPPED},
    State.FAILED: {State.STARTING, State.STOPPED, State.ARCHIVED},
}


@transaction.atomic
def transition(
    sandbox: Sandbox,
    to: State,
    *,
    actor: User | None,
    problem: Problem | None = None,
    keeps_place: bool = False,
) -> None:
    """Move to `to`, with an audit row and an event. Staying put changes nothing.

    `problem` is the reason to show when nobody asked for the change. A start joins the queue of
    a full host, unless it `keeps_place` because it follows a stop at once.
    """
    fresh = Sandbox.objects.select_for_update().get(pk=sandbox.pk)
    if sandbox.held_by not in (None, fresh.host_id):
        raise TakenOver
    sandbox.state = current = State(fresh.state)
    if to == current:
        return
    if to not in TRANSITIONS[current]:
        raise Conflict("invalid_state", f"A {current} sandbox cannot become {to}.")
    must_queue = to == State.STARTING and not keeps_place and not admission.has_place(sandbox)
    changes: dict[str, Any] = {
        "state": to,
        "problem_code": problem.code if problem else "",
        "problem_detail": problem.detail if problem else "",
        "queued_at": timezone.now() if must_queue else None,
        "moves_to": "",
    }
    # Nothing of it runs at this moment, so this is when it can move.
    if to == State.STARTING and (runtime := runtimes.due(sandbox)) != sandbox.runtime:
        changes["runtime"] = runtimes.require(runtime, actor)
    if to == State.RUNNING:
        # From now on its disk holds somebody's work, and is never made afresh.
        changes |= {"has_disk": True, "last_active_at": timezone.now()}
    sandbox.change(**changes)
    details: dict[str, Any] = {"previous": current} | ({"code": problem.code} if problem else {})
    audit.record(f"sandbox.{to}", actor=actor, sandbox=sandbox, **details)
    events.sandbox_changed(sandbox)
