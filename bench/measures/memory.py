"""What a sandbox costs while it does nothing."""

import time
from collections.abc import Callable
from typing import NamedTuple

import psutil

from bench.harness import BenchError, Row, Target, expect, interleave
from bench.measures.commands import checked_echo
from bench.rig import Rig

_IDLE_S = 2
_PEER = "JupyterLab's server"


class _Memory(NamedTuple):
    pss_mib: float
    rss_mib: float


def idle(rig: Rig) -> list[Row]:
    def sandbox() -> _Memory:
        # Sandboxes share pages, so a neighbour would lower the figure.
        expect("The list of other sandboxes", rig.forkyard.call("GET", "/sandboxes")["items"], [])
        with rig.forkyard.box() as box:
            checked_echo(box.run)
            return _when_idle(box.pids)

    def server() -> _Memory:
        with rig.new_jupyter() as jupyter:
            return _when_idle(lambda: [jupyter.pid])

    ours, peer = interleave(lambda sample: sample(), sandbox, server, rig.rounds(3))
    pss = [used.pss_mib for used in ours], [used.pss_mib for used in peer]
    rss = [used.rss_mib for used in ours], [used.rss_mib for used in peer]
    target = Target("at most", 15, of="median")
    return [
        Row("Memory of an idle sandbox (PSS)", "MiB", _PEER, *pss, target),
        Row("Memory of an idle sandbox (RSS)", "MiB", _PEER, *rss),
    ]


def _when_idle(pids: Callable[[], list[int]]) -> _Memory:
    time.sleep(_IDLE_S)
    usage = [psutil.Process(pid).memory_full_info() for pid in pids()]
    if not usage or not all(used.pss for used in usage):
        raise BenchError("Found no live process to measure the memory of.")
    return _Memory(sum(u.pss for u in usage) / 2**20, sum(u.rss for u in usage) / 2**20)
