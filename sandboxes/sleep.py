"""When an idle sandbox is paused, stopped and archived."""

from datetime import datetime, timedelta

from forkyard.config import config
from sandboxes.models import Sandbox, State

# From the lightest sleep to the deepest.
STEPS = {
    State.PAUSED: "pause_after_s",
    State.STOPPED: "stop_after_s",
    State.ARCHIVED: "archive_after_s",
}
_DEPTH = {State.RUNNING: 0, State.PAUSED: 1, State.STOPPED: 2, State.FAILED: 2}


def server_policy() -> dict[str, int | None]:
    return {name: getattr(config(), name) for name in STEPS.values()}


def policy(sandbox: Sandbox) -> dict[str, int | None]:
    """Seconds from the last activity to each step, or None for never."""
    # A lifetime takes the place of the server's times, but not of the sandbox's own.
    defaults = dict.fromkeys(STEPS.values()) if sandbox.expires_at else server_policy()
    return {**defaults, **sandbox.idle}


def schedule(sandbox: Sandbox) -> list[tuple[State, datetime]]:
    """The steps that are ahead of it if nothing happens, each with its time."""
    depth = _DEPTH.get(State(sandbox.state))
    if depth is None or not sandbox.has_disk:
        return []
    times = policy(sandbox)
    ahead: list[tuple[State, datetime]] = []
    for state, name in reversed(list(STEPS.items())[depth:]):
        if (seconds := times[name]) is not None:
            at = sandbox.last_active_at + timedelta(seconds=seconds)
            # A step is skipped when a deeper one comes no later.
            if not ahead or at < ahead[0][1]:
                ahead.insert(0, (state, at))
    return ahead


def due(sandbox: Sandbox, now: datetime) -> State | None:
    """The deepest step whose time has come."""
    return next((state for state, at in reversed(schedule(sandbox)) if at <= now), None)
