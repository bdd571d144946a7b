"""How soon a cell answers, on a warm kernel and from nothing."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from bench.harness import Row, Target, expect, interleave
from bench.rig import Rig
from bench.systems.kernels import Kernel

Starter = Callable[[], AbstractContextManager[Kernel]]


@contextmanager
def _ours(rig: Rig) -> Iterator[Kernel]:
    with rig.forkyard.box() as sandbox, sandbox.notebook() as kernel:
        yield kernel


@contextmanager
def _peer(rig: Rig) -> Iterator[Kernel]:
    with rig.new_jupyter() as jupyter, jupyter.kernel() as kernel:
        yield kernel


def _time_a_cell(run: Callable[[str], str]) -> float:
    number = secrets.randbelow(10**9)
    started = time.perf_counter()
    value = run(f"{number} + 1")
    elapsed = time.perf_counter() - started
    expect("The cell's value", value, str(number + 1))
    return elapsed * 1000


def warm_cell(rig: Rig) -> list[Row]:
    with _peer(rig) as peer, rig.forkyard.box() as sandbox, sandbox.notebook() as notebook:
        by_socket, by_rest = (
            interleave(_time_a_cell, ours, peer.run, rig.rounds(200), warm_up=10)
            for ours in (notebook.run, sandbox.run_code)
        )
    target = Target("at most", 1.5)
    return [
        Row("A trivial cell in a notebook", "ms", "JupyterLab", *by_socket, target),
        Row("A trivial cell by `POST /code`", "ms", "JupyterLab", *by_rest, target),
    ]


def first_cell(rig: Rig) -> list[Row]:
    def sample(start: Starter) -> float:
        started = time.perf_counter()
        with start() as kernel:
            _time_a_cell(kernel.run)
            return (time.perf_counter() - started) * 1000

    starters: tuple[Starter, Starter] = partial(_ours, rig), partial(_peer, rig)
    samples = interleave(sample, *starters, rig.rounds(10))
    target = Target("at most", 0.5)
    return [Row("Create to first cell result", "ms", "Starting JupyterLab", *samples, target)]
