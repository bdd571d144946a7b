"""Small asyncio helpers."""

import asyncio
from collections.abc import Coroutine
from typing import Any

# The loop itself holds tasks only weakly.
_running: set[asyncio.Task[None]] = set()


def run_in_background(coroutine: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    task = asyncio.create_task(coroutine)
    _running.add(task)
    task.add_done_callback(_running.discard)
    return task
