"""How soon a command answers, in a new sandbox and in a running one."""

import secrets
import time
from collections.abc import Callable

from bench.harness import Row, Target, expect, interleave
from bench.rig import Rig
from bench.systems import forkyard
from bench.systems.base import Box, Output, Provider


def checked_echo(run: Callable[[str], Output]) -> Output:
    word = secrets.token_hex(8)
    output = run(f"echo {word}")
    expect("The output of echo", output.text, f"{word}\n")
    return output


def create(rig: Rig) -> list[Row]:
    def sample(provider: Provider) -> float:
        started = time.perf_counter()
        return (checked_echo(provider.run_in_new).first_at - started) * 1000

    samples = interleave(sample, *rig.providers, rig.rounds(40), warm_up=3)
    title = "Cold create to first output"
    return [Row(title, "ms", "`podman run --rm`", *samples, Target("at most", 1))]


def warm_create(rig: Rig) -> list[Row]:
    def ours() -> float:
        started = time.perf_counter()
        with server.box() as sandbox:
            elapsed = checked_echo(sandbox.run).first_at - started
            expect("Whether the sandbox came from the warm pool", sandbox.was_warm, True)
        return elapsed

    def peer() -> float:
        started = time.perf_counter()
        return checked_echo(podman.run_in_new).first_at - started

    def sample(create: Callable[[], float]) -> float:
        # Before podman's turn too, which must not pay for the refill.
        server.wait_for_warm_pool()
        return create() * 1000

    podman = rig.podman
    with forkyard.running(rig.new_folder(), {"FORKYARD_WARM_SANDBOXES": "2"}) as server:
        samples = interleave(sample, ours, peer, rig.rounds(20), warm_up=3)
    title = "Warm create to first output"
    return [Row(title, "ms", "`podman run --rm`", *samples, Target("at most", 0.12))]


def execute(rig: Rig) -> list[Row]:
    def sample(box: Box) -> float:
        started = time.perf_counter()
        return (checked_echo(box.run).finished_at - started) * 1000

    ours, peer = rig.providers
    with ours.box() as sandbox, peer.box() as container:
        samples = interleave(sample, sandbox, container, rig.rounds(100), warm_up=5)
    title = "One command in a running sandbox"
    return [Row(title, "ms", "`podman exec`", *samples, Target("at most", 0.07))]
