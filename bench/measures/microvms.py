"""What snapshots save a QEMU microVM, beside booting one."""

import time
from collections.abc import Callable
from contextlib import ExitStack

from bench.harness import Row, Target, expect, interleave
from bench.measures.commands import checked_echo
from bench.rig import Rig
from bench.systems.forkyard import Sandbox

_GUEST = {"runtime": "qemu", "memory_mb": 512, "cpus": 1}
_PEER = "A cold boot"
_FILLED_MB = 300
_FORKS = 10
_IDLE_S = 10


def microvms(rig: Rig) -> list[Row]:
    server = rig.forkyard
    label = "emulated" if server.prepare_qemu() else "KVM"

    def cold_boot() -> float:
        stopped.stop()
        started = time.perf_counter()
        stopped.boot()
        return checked_echo(stopped.run).first_at - started

    def create() -> float:
        started = time.perf_counter()
        with server.box(**_GUEST) as new:
            return checked_echo(new.run).first_at - started

    def live_fork() -> float:
        with server.box(**_GUEST) as source:
            pid = source.run("python -c 'import signal; signal.pause()' >/dev/null 2>&1 & echo $!")
            time.sleep(3)  # For Python to have loaded.
            started = time.perf_counter()
            with source.fork() as fork:
                elapsed = checked_echo(fork.run).first_at - started
                name = fork.run(f"cat /proc/{int(pid.text)}/comm").text
                expect("The process in the fork", name, "python\n")
        return elapsed

    def row(title: str, sample: Callable[[], float], most: float) -> Row:
        samples = interleave(lambda take: take() * 1000, sample, cold_boot, rig.rounds(5))
        return Row(f"{title} ({label})", "ms", _PEER, *samples, Target("at most", most))

    with server.box(**_GUEST) as stopped:
        rows = [
            row("MicroVM from a snapshot, to first output", create, 0.2),
            row("Live fork of a microVM, to first output", live_fork, 0.3),
        ]
    with server.box(**_GUEST) as source:
        added_gb = _memory_of_forks(rig, source) / 1e9
    title = f"Memory that {_FORKS} idle forks of a 512 MB guest add ({label})"
    return [*rows, Row(title, "GB", "", [added_gb], [], Target("under", 1, of="median"))]


def _memory_of_forks(rig: Rig, source: Sandbox) -> int:
    """All that their cgroups are charged with, the pages of the snapshot that they map included."""
    source.run(f"head -c {_FILLED_MB - 50}M /dev/urandom > /dev/shm/data")
    source.run("head -c 50M /dev/urandom > cached")
    check = "cat /dev/shm/data cached | cksum"
    checksum = source.run(check).text
    with ExitStack() as made:
        forks = source.forks(count=_FORKS)
        for fork in forks:
            made.enter_context(rig.forkyard.deleting(fork.id))
            checked_echo(fork.run)
        time.sleep(_IDLE_S)
        added = sum(fork.charged_bytes() for fork in forks)
        for fork in forks:
            expect("The checksum of a fork's memory", fork.run(check).text, checksum)
    return added
