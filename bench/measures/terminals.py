"""A terminal's delay and its throughput."""

import string
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from bench.harness import BenchError, Row, Target, interleave
from bench.rig import Rig
from bench.systems.terminal import Terminal

_KEYS = (string.ascii_lowercase * 2)[:50]
_LINE = (string.ascii_lowercase * 3)[:78]
_LINES = 400_000


@contextmanager
def _terminals(rig: Rig) -> Iterator[tuple[Terminal, Terminal]]:
    with (
        rig.new_jupyter() as jupyter,
        rig.forkyard.box() as sandbox,
        sandbox.terminal() as ours,
        jupyter.terminal() as peer,
    ):
        yield ours, peer


def echo(rig: Rig) -> list[Row]:
    with _terminals(rig) as terminals:
        ours, peer = interleave(_type_a_line, *terminals, rig.rounds(40), warm_up=2)
    samples = list(chain(*ours)), list(chain(*peer))
    return [Row("Keystroke echo", "ms", "JupyterLab", *samples, Target("at most", 3))]


def _type_a_line(terminal: Terminal) -> list[float]:
    terminal.clear_line()
    return [terminal.time_key(key.encode()) for key in _KEYS]


def flood(rig: Rig) -> list[Row]:
    with _terminals(rig) as terminals:
        samples = interleave(_flood, *terminals, rig.rounds(20))
    target = Target("at least", 2)
    return [Row("Terminal flood", "MB/s", "JupyterLab", *samples, target, higher_is_better=True)]


def _flood(terminal: Terminal) -> float:
    terminal.clear_line()
    # The quotes keep the markers out of the command's own echo.
    command = f"echo BE''GIN; yes {_LINE} | head -n {_LINES}; echo E''ND #typed"
    terminal.write(command.encode())
    terminal.read_until(b"#typed")
    started = time.perf_counter()
    terminal.write(b"\r")
    output = terminal.read_until(b"END\r\n")
    elapsed = time.perf_counter() - started
    payload = output.partition(b"BEGIN\r\n")[2].rpartition(b"END\r\n")[0]
    wanted = f"{_LINE}\r\n".encode() * _LINES
    if payload != wanted:
        raise BenchError(f"The flood arrived changed, as {len(payload)} bytes of {len(wanted)}.")
    return len(payload) / elapsed / 1e6
