"""Kills each of the server's processes, and cuts S3, in the middle of each kind of operation.

FORKYARD_FAULT_ROUNDS and FORKYARD_FAULT_SEED choose a longer or a different run.
"""

import os
import random
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, cycle, islice

import httpx
import psutil
import pytest

from tests.support import host, s3, slim
from tests.support.rest import act, checkpoint, checkpoints, create, fork, read, restore, sh
from tests.support.server import eventually

ROUNDS = int(os.environ.get("FORKYARD_FAULT_ROUNDS", 12))
SEED = int(os.environ.get("FORKYARD_FAULT_SEED", 1))

# Each with about how long it takes, so that faults land inside it.
OPERATIONS = {
    "create": 0.25,
    "fork": 0.3,
    "checkpoint": 0.08,
    "archive": 0.6,
    "wake": 0.6,
    "restore": 0.5,
}
FAULTS = ["web", "gateway", "worker", "bulk-worker", "monitor", "redis", "s3"]
# Paired first, because these do the work.
SHARPEST = [
    *((operation, "worker") for operation in ("create", "fork", "checkpoint", "restore")),
    *((operation, fault) for operation in ("archive", "wake") for fault in ("bulk-worker", "s3")),
    *(("fork", "redis"), ("restore", "web"), ("checkpoint", "gateway"), ("create", "monitor")),
]


def plan(chance):
    rest = [(o, f) for o in OPERATIONS for f in FAULTS if (o, f) not in SHARPEST]
    chance.shuffle(rest)
    return islice(cycle(SHARPEST + rest), ROUNDS)


class Run:
    """One sandbox, and the files in it that the server has said are written."""

    def __init__(self, server, store, api):
        self.server, self.store, self.api = server, store, api
        self.sandbox = create(api)
        self.acknowledged = set()
        self.numbers = count()
        self.ballast = ""

    def write(self):
        name = str(next(self.numbers))
        address = f"/sandboxes/{self.sandbox['id']}/files?path=log/{name}"
        with suppress(httpx.TransportError):
            if self.api.put(address, content=f"{name}\n").status_code == 200:
                self.acknowledged.add(name)

    def files_in(self, sandbox):
        """Also shows that its disk takes writes, and so is not frozen."""
        listing = sh(self.api, sandbox, "date > probe; sync probe; cd log; grep . *", timeout_s=30)
        pairs = [line.split(":") for line in listing.splitlines()]
        assert all(name == content for name, content in pairs)
        assert sh(self.api, sandbox, "md5sum < ballast") == self.ballast
        return {name for name, _ in pairs}

    def inject(self, fault):
        if fault == "s3":
            self.store.cut()
            return
        process = psutil.Process(self.server.pid_of(fault))
        for victim in (*process.children(), process):
            with suppress(psutil.NoSuchProcess):
                victim.send_signal(signal.SIGKILL)
        eventually(lambda: self.server.pid_of(fault) != process.pid)

    def wait_for_the_moment(self, delay_s):
        """The instant at which a disk is frozen is short, and the one that matters most."""
        marker = self.server.config.run_dir / f"containers/{self.sandbox['id']}/disk.frozen"
        deadline = time.monotonic() + delay_s
        while time.monotonic() < deadline and not marker.exists():
            time.sleep(0.0005)

    def settle(self):
        self.store.restore()
        eventually(self.server.is_healthy, timeout_s=90)
        unfinished = "SELECT id FROM sandboxes_operation WHERE finished_at IS NULL"
        eventually(lambda: not host.query(self.server, unfinished), timeout_s=120)

    def round(self, operation, fault, delay_s, is_used):
        api, address = self.api, f"/sandboxes/{self.sandbox['id']}"
        self.ballast = sh(api, self.sandbox, "head -c 8M /dev/urandom | tee ballast | md5sum")
        job = sh(api, self.sandbox, "sleep 9999 >/dev/null 2>&1 & echo $!")
        self.write()
        earlier, in_earlier = checkpoint(api, self.sandbox), set(self.acknowledged)
        self.write()
        before = set(self.acknowledged)
        if operation == "wake":
            act(api, self.sandbox, "archive")
        route, body = {
            "create": ("/sandboxes", {}),
            "fork": (f"{address}/fork", {"count": 2}),
            "checkpoint": (f"{address}/checkpoints", {}),
            "archive": (f"{address}/archive", None),
            "wake": (f"{address}/start", None),
            "restore": (f"{address}/restore", {"checkpoint": earlier["id"]}),
        }[operation]
        keeps_running = operation in ("create", "fork", "checkpoint")

        with ThreadPoolExecutor(2) as threads:
            call = threads.submit(api.post, route, json=body)
            if keeps_running:
                threads.submit(lambda: [self.write() for _ in range(10)])
            self.wait_for_the_moment(delay_s)
            was_under_way = not call.done()
            self.inject(fault)
            if is_interrupted := operation == "archive" and fault != "s3" and is_used:
                self.write()
        self.settle()

        answer = None if call.exception() else call.result()
        succeeded = answer is not None and answer.is_success
        # Only the loss of the store may fail an operation. After any other fault it is finished.
        excuse = 409 if is_interrupted else 503 if fault == "s3" else None
        assert succeeded or fault == "web" or answer.status_code == excuse, answer.text
        if operation == "archive" and succeeded and not is_interrupted:
            assert read(api, self.sandbox)["state"] == "archived"
        if keeps_running:
            assert sh(api, self.sandbox, f"cat /proc/{job}/comm; kill {job}") == "sleep"
        newer = [each for each in checkpoints(api, self.sandbox) if each["id"] != earlier["id"]]
        assert len(newer) == 1 or not (succeeded and operation in ("checkpoint", "restore"))
        if operation == "restore" and newer:
            # It may also hold a write whose answer an earlier fault cut off.
            assert self.files_in(self.sandbox) & before == in_earlier != before
            restore(api, self.sandbox, newer[0])
        elif newer:
            fork(api, self.sandbox, checkpoint=newer[0]["id"])
        assert self.files_in(self.sandbox) >= self.acknowledged
        self.check_and_clear_the_rest(before)
        return ("done" if succeeded else "cut off") if was_under_way else "too late"

    def check_and_clear_the_rest(self, before):
        for other in self.api.get("/sandboxes").json()["items"]:
            assert (other["state"], other["progress"]) == ("running", None), other
            if other["id"] != self.sandbox["id"]:
                if other["parent_id"]:
                    assert self.files_in(other) >= before
                assert self.api.delete(f"/sandboxes/{other['id']}").status_code == 204
        for each in checkpoints(self.api, self.sandbox):
            self.api.delete(f"/sandboxes/{self.sandbox['id']}/checkpoints/{each['id']}")
        # A file system that was detached but lives on would show as a loop device.
        ids = set(re.findall(r"/([a-z][a-z0-9]{11})\b", " ".join(host.held(self.server))))
        assert ids == {self.sandbox["id"]}
        disks = host.pool_dir(self.server) / "disks"
        assert [path.name for path in disks.iterdir()] == [f"{self.sandbox['id']}.img"]


@pytest.mark.timeout(600 + 60 * ROUNDS)
def test_no_fault_loses_a_write_or_leaves_anything_stuck(servers, tmp_path):
    chance, outcomes = random.Random(SEED), []
    server = servers(warm_sandboxes=0, checkpoint_every_s="never", cache_dir=slim.cache_dir())
    with s3.running(tmp_path / "s3") as store:
        server.env |= store.env
        with server.start().client(server.new_user()) as api:
            run = Run(server, store, api)
            # The first archive also uploads the template.
            act(api, run.sandbox, "archive")
            for number, (operation, fault) in enumerate(plan(chance), 1):
                delay_s = chance.uniform(0.01, OPERATIONS[operation])
                print(f"Round {number}: {fault} after {delay_s:.3f} s of {operation}:", end=" ")
                outcomes.append(run.round(operation, fault, delay_s, chance.random() < 0.5))
                print(outcomes[-1], flush=True)

        assert server.stop() == 0
    assert host.held(server) == []
    assert set(outcomes) != {"too late"}, "No fault landed inside its operation"
