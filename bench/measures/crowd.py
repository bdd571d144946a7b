"""Many sandboxes at once, with people typing in a third of them."""

import random
import string
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil

from bench.harness import Row, Target, expect, say
from bench.measures.commands import checked_echo
from bench.rig import Rig
from bench.systems import forkyard
from bench.systems.terminal import Terminal

SANDBOXES, TERMINALS = 300, 100
_KEYS = (string.ascii_lowercase * 3)[:60]
# Five keys a second is brisk typing.
_PAUSE_S = (0.1, 0.3)


def crowd(rig: Rig) -> list[Row]:
    count, typists = rig.rounds(SANDBOXES), rig.rounds(TERMINALS)
    settings = {"FORKYARD_MAX_SANDBOXES_PER_USER": str(count), "FORKYARD_MAX_RUNNING": str(count)}
    with forkyard.running(rig.new_folder(), settings) as server, ExitStack() as opened:

        def create(_: int) -> forkyard.Sandbox:
            with server.another_client() as client:
                made = client.call("POST", "/sandboxes", {})["id"]
                checked_echo(forkyard.Sandbox(client, made).run)
            return forkyard.Sandbox(server, made)

        time.sleep(3)
        available = psutil.virtual_memory().available
        with ThreadPoolExecutor(8) as pool:
            sandboxes = list(pool.map(create, range(count)))
        terminals = [opened.enter_context(each.terminal()) for each in sandboxes[:typists]]
        for terminal in terminals:
            terminal.clear_line()
        time.sleep(5)
        each_mb = (available - psutil.virtual_memory().available) / 1e6 / count
        idle_cores = psutil.cpu_percent(10) / 100 * len(psutil.cpu_times(percpu=True))

        say(f"Typing in {typists} terminals")
        with ThreadPoolExecutor(typists) as pool:
            delays = sorted(
                ms for line in pool.map(_type, terminals, range(typists)) for ms in line
            )
        states = [each["state"] for each in server.call("GET", "/sandboxes?limit=1000")["items"]]
        expect("The sandboxes' states", states, ["running"] * count)
        for sandbox in sandboxes:
            checked_echo(sandbox.run)

    title = f"Keystroke echo, {typists} typing among {count} sandboxes"
    p95 = delays[len(delays) * 95 // 100]
    return [
        Row(title, "ms", "", delays, []),
        Row("Its 95th percentile", "ms", "", [p95], [], Target("under", 20, of="median")),
        Row("Host memory for each of those sandboxes", "MB", "", [each_mb], []),
        Row("CPU while they all idle", "cores", "", [idle_cores], []),
    ]


def _type(terminal: Terminal, seed: int) -> list[float]:
    chance, delays = random.Random(seed), []
    for key in map(str.encode, _KEYS):
        time.sleep(chance.uniform(*_PAUSE_S))
        delays.append(terminal.time_key(key))
    return delays
