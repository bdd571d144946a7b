"""Many clients at once, each using one sandbox after another."""

import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from bench.harness import Row, Target, expect, say
from bench.rig import Rig
from bench.systems import forkyard, podman

Client = TypeVar("Client")

CLIENTS = 50
SECONDS = 120
_COMMAND = "tr a-f A-F <in >out"


def cycles(rig: Rig) -> list[Row]:
    server, seconds = rig.forkyard, rig.rounds(SECONDS)
    peer = rig.podman
    _forkyard_cycle(server, "warm-up")
    before = server.holdings()
    ours = _rate(server.another_client, _forkyard_cycle, seconds)
    added = {kind: count - before[kind] for kind, count in server.holdings().items()}
    expect("What the cycles left", {kind: count for kind, count in added.items() if count > 0}, {})
    theirs = _rate(lambda: nullcontext(peer), _podman_cycle, seconds)
    title = f"Create, write, run, read and delete, by {CLIENTS} clients"
    target = Target("at least", 2)
    return [Row(title, "cycles/s", "podman", [ours], [theirs], target, higher_is_better=True)]


def _rate(
    connect: Callable[[], AbstractContextManager[Client]],
    cycle: Callable[[Client, str], str],
    seconds: float,
) -> float:
    """Cycles that are under way at the end are finished, and count along with their time."""

    def loop(_: int) -> int:
        count = 0
        with connect() as client:
            while time.monotonic() < started + seconds:
                word = secrets.token_hex(512)
                expect("The file that was read", cycle(client, word), word.upper())
                count += 1
        return count

    started = time.monotonic()
    with ThreadPoolExecutor(CLIENTS) as clients:
        total = sum(clients.map(loop, range(CLIENTS)))
    elapsed = time.monotonic() - started
    say(f"{total} cycles in {elapsed:.0f} s")
    return total / elapsed


def _forkyard_cycle(server: forkyard.Forkyard, word: str) -> str:
    with server.box() as sandbox:
        files = f"/sandboxes/{sandbox.id}/files?path="
        server.api.fetch("PUT", f"{files}in", word.encode())
        sandbox.run(_COMMAND)
        return server.api.fetch("GET", f"{files}out", None).decode()


def _podman_cycle(peer: podman.Podman, word: str) -> str:
    with peer.box() as container:
        container.run(f"printf %s {word} >in")
        container.run(_COMMAND)
        return container.run("cat out").text
