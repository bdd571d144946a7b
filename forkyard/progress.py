"""Progress of long start-up steps: a bar on a terminal, occasional lines in a log."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from workers.images.debian import Report

_BAR_WIDTH = 20
_LOG_EVERY_S = 5


@contextmanager
def progress(title: str) -> Iterator[Report]:
    """Prints nothing for a step that reports nothing, as a cached one does."""
    started = time.monotonic()
    shown_at: float | None = None
    on_terminal = sys.stdout.isatty()

    def report(step: str, done: float) -> None:
        nonlocal shown_at
        now = time.monotonic()
        if shown_at is None:
            print(f"{title} (once; later starts reuse it)", flush=True)
        elif not on_terminal and now - shown_at < _LOG_EVERY_S:
            return
        shown_at = now
        if on_terminal:
            bar = ("#" * round(done * _BAR_WIDTH)).ljust(_BAR_WIDTH, ".")
            line = f"  [{bar}] {done:4.0%} {step}"[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line}\033[K", end="", flush=True)
        else:
            print(f"  {done:4.0%} {step}", flush=True)

    try:
        yield report
    finally:
        if shown_at is not None and on_terminal:
            print("\r\033[K", end="", flush=True)
    if shown_at is not None:
        print(f"  Done in {time.monotonic() - started:.0f} s.", flush=True)
