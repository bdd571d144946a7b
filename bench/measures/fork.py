"""The time and the disk that it takes to fork or checkpoint a sandbox full of new data."""

import time
from functools import partial
from typing import NamedTuple

from bench.harness import Row, Target, expect, interleave, say
from bench.measures.commands import checked_echo
from bench.rig import Rig
from bench.systems.base import Box, Provider

_PEER = "`podman commit` and `run`"


class _Cost(NamedTuple):
    ms: float
    added_mb: float


def fork(rig: Rig) -> list[Row]:
    def costs(size: int, synced: bool, rounds: int) -> tuple[list[_Cost], list[_Cost]]:
        sample = partial(_sample, size=size, synced=synced)
        return interleave(sample, *rig.providers, rounds, warm_up=0)

    def time_row(state: str, ours: list[_Cost], peer: list[_Cost]) -> Row:
        times = [cost.ms for cost in ours], [cost.ms for cost in peer]
        title = f"Fork with 1 GiB {state}, to first output"
        return Row(title, "ms", _PEER, *times, Target("at most", 0.02))

    # The warm-up is small: at full size it would take podman as long as a sample does.
    costs(2**20, synced=True, rounds=1)
    say("Forking 1 GiB that was just written")
    fresh = costs(2**30, synced=False, rounds=rig.rounds(3))
    say("Forking 1 GiB that has settled")
    ours, peer = costs(2**30, synced=True, rounds=rig.rounds(2))
    # Without a sync first, the source's own data reaching the disk would count as added.
    added = [cost.added_mb for cost in ours], [cost.added_mb for cost in peer]
    return [
        time_row("just written", *fresh),
        time_row("settled", ours, peer),
        Row("Disk added by that fork", "MB", _PEER, *added, Target("under", 20, of="median")),
    ]


def large_fork(rig: Rig) -> list[Row]:
    def sample(source: Box) -> float:
        started = time.perf_counter()
        with source.fork() as copy:
            elapsed = checked_echo(copy.run).first_at - started
            expect("The end of the fork's data", copy.run(ending).text, source.run(ending).text)
        return elapsed * 1000

    ending = "stat --format=%s data; tail -c 1M data | cksum"
    with rig.forkyard.box() as full, rig.forkyard.box() as empty:
        empty.run("touch data")
        full.run(f"head -c {4 * 2**30} /dev/urandom >data")
        samples = interleave(sample, full, empty, rig.rounds(20), warm_up=0)
    rig.forkyard.flush()
    title = "Fork with 4 GiB written, to first output"
    return [Row(title, "ms", "Fork of an empty sandbox", *samples, Target("at most", 2))]


def checkpoint(rig: Rig) -> list[Row]:
    def sample(provider: Provider) -> float:
        with provider.box() as source:
            checksum = source.run(f"head -c {2**30} /dev/urandom | tee data | cksum").text
            started = time.perf_counter()
            with source.checkpoint() as kept:
                elapsed = time.perf_counter() - started
                source.run("rm data")
                expect("The checkpoint's checksum", kept.run("cksum <data").text, checksum)
        provider.flush()
        return elapsed * 1000

    samples = interleave(sample, *rig.providers, rig.rounds(2), warm_up=0)
    title = "Checkpoint with 1 GiB just written"
    return [Row(title, "ms", "`podman commit`", *samples, Target("at most", 0.01))]


def _sample(provider: Provider, size: int, synced: bool) -> _Cost:
    with provider.box() as source:
        source.run(f"head -c {size} /dev/urandom >data")
        if synced:
            source.run("sync --file-system .")
            provider.flush()
        before = provider.disk_used()
        started = time.perf_counter()
        with source.fork() as copy:
            elapsed = checked_echo(copy.run).first_at - started
            for box in (source, copy):
                box.run("sync --file-system .")
            provider.flush()
            added = max(now - then for now, then in zip(provider.disk_used(), before, strict=True))
            checksum = copy.run("cksum data").text.split()
            expect("The size of the fork's data", checksum[1], str(size))
            expect("The fork's checksum", checksum, source.run("cksum data").text.split())
    # The next sample must not pay for this one's deletions.
    provider.flush()
    return _Cost(elapsed * 1000, added / 1e6)
