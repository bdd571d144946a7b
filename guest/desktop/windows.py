"""Top-level windows, as the window manager reports them (EWMH)."""

import asyncio
import itertools
import struct
from contextlib import suppress

from guest.desktop import x11
from guest.protocol import Message, StreamError

MAX_WINDOWS = 256
_FURNITURE = ("_NET_WM_WINDOW_TYPE_DESKTOP", "_NET_WM_WINDOW_TYPE_DOCK")
_BUSY_S = 15
# What a program gets that cannot say when it has caught up.
_BLIND_WAIT_S = 0.25
_pings = itertools.count(1)


async def _kinds(x: x11.Connection) -> dict[int, set[int]]:
    """Each window's types, from the top of the stack down."""
    kinds = {}
    for window in reversed(await x.numbers(x.root, "_NET_CLIENT_LIST_STACKING")):
        with suppress(x11.Refused):
            kinds[window] = set(await x.numbers(window, "_NET_WM_WINDOW_TYPE"))
    return kinds


async def is_furnished(x: x11.Connection) -> bool:
    """Whether the backdrop and the panel are up."""
    present = set[int]().union(*(await _kinds(x)).values())
    return {await x.atom(name) for name in _FURNITURE} <= present


async def ids(x: x11.Connection) -> list[int]:
    furniture = {await x.atom(name) for name in _FURNITURE}
    return [window for window, kinds in (await _kinds(x)).items() if not kinds & furniture]


async def active(x: x11.Connection) -> int:
    return next(iter(await x.numbers(x.root, "_NET_ACTIVE_WINDOW")), 0)


async def describe(x: x11.Connection, window: int) -> Message:
    title = (await x.property(window, "_NET_WM_NAME")).decode(errors="replace")
    title = title or (await x.property(window, "WM_NAME")).decode("latin1")
    names = (await x.property(window, "WM_CLASS")).decode(errors="replace").rstrip("\0")
    (left, top), (width, height) = await x.position(window), await x.size(window)
    state = await x.numbers(window, "_NET_WM_STATE")
    return {
        "id": window,
        "title": title[:256],
        "app": names.rpartition("\0")[2][:64],
        "x": left,
        "y": top,
        "width": width,
        "height": height,
        "focused": window == await active(x),
        "minimized": await x.atom("_NET_WM_STATE_HIDDEN") in state,
    }


async def describe_all(x: x11.Connection) -> list[Message]:
    found = []
    for window in (await ids(x))[:MAX_WINDOWS]:
        with suppress(x11.Refused):
            found.append(await describe(x, window))
    return found


async def focus(x: x11.Connection, window: int) -> None:
    if window not in await ids(x):
        raise StreamError("window_not_found", f"There is no window {window}. It may have closed.")
    mask = x11.SUBSTRUCTURE_NOTIFY | x11.SUBSTRUCTURE_REDIRECT
    # 2: from a pager, which the window manager always obeys.
    await x.message(x.root, mask, window, "_NET_ACTIVE_WINDOW", 2)
    with suppress(TimeoutError):
        async with asyncio.timeout(2):
            while await active(x) != window:  # noqa: ASYNC110
                await asyncio.sleep(0.02)


async def catch_up(x: x11.Connection, *, blindly: bool = True) -> None:
    """Wait until the focused program has handled the events that it has been sent.

    With `blindly`, one that answers no pings gets a fixed time instead.
    """
    window, ping = await active(x), await x.atom("_NET_WM_PING")
    with suppress(x11.Refused):
        if not window or ping not in await x.numbers(window, "WM_PROTOCOLS"):
            await asyncio.sleep(_BLIND_WAIT_S if blindly else 0)
            return
        mark = next(_pings)
        x.select_events(x11.SUBSTRUCTURE_NOTIFY)
        await x.message(window, 0, window, "WM_PROTOCOLS", ping, mark, window)
        answer = struct.pack("<II", ping, mark)
        clock = asyncio.get_running_loop().time
        deadline = clock() + _BUSY_S
        while not any(event[12:20] == answer for event in x.events):
            if clock() > deadline:
                detail = f"The focused window has not read its input for {_BUSY_S} s."
                raise StreamError("window_unresponsive", detail)
            await asyncio.sleep(0.002)
            await x.size(window)  # Brings the events in, and fails if the window has closed.
