"""Who has the mouse and the keyboard: an agent, a person who took over, or whoever comes.

It is kept here because every web process reaches the same agent, and because a person's hold
then ends with their stream, however that ends.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from guest.protocol import Message, StreamError

# An agent thinks between its calls, and counts as at work for this long after each.
AT_WORK_S = 30

holder: object | None = None
"""The viewer that has taken over."""
_agent_came = False
_calls = 0
_thinking: asyncio.TimerHandle | None = None
_looked_at = float("-inf")
_changed = asyncio.Event()


def state(viewer: object) -> Message:
    at_work = bool(_calls or _thinking)
    return {
        "agent": "working" if at_work else "idle" if _agent_came else "none",
        "holder": None if holder is None else "you" if holder is viewer else "other",
        "may_drive": holder is viewer or (holder is None and not at_work),
    }


def may_resize(viewer: object) -> bool:
    """An agent that has only looked is about to click on what it saw."""
    has_looked = asyncio.get_running_loop().time() - _looked_at < AT_WORK_S
    return holder is viewer or (state(viewer)["may_drive"] and not has_looked)


def next_change() -> asyncio.Event:
    return _changed


def hand_to(viewer: object | None) -> None:
    global holder
    holder = viewer
    _announce()


def note_look() -> None:
    global _agent_came, _looked_at
    _agent_came, _looked_at = True, asyncio.get_running_loop().time()
    _announce()


@contextmanager
def agent_at_work() -> Iterator[None]:
    global _agent_came, _calls, _thinking
    _agent_came, _calls = True, _calls + 1
    _announce()
    try:
        yield
    finally:
        _calls -= 1
        if _thinking:
            _thinking.cancel()
        _thinking = asyncio.get_running_loop().call_later(AT_WORK_S, _rest)


def require_free() -> None:
    if holder is not None:
        raise StreamError(
            "desktop_taken_over",
            "A person has taken over the desktop. Try again when they have handed it back.",
        )


async def wait_until_free(timeout_s: float | None) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout_s):
            while holder is not None:
                await _changed.wait()


def _rest() -> None:
    global _thinking
    _thinking = None
    _announce()


def _announce() -> None:
    global _changed
    _changed.set()
    _changed = asyncio.Event()
