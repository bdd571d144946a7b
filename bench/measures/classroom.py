"""A whole class that presses Start at once."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil

from bench.harness import Row, Target, expect
from bench.measures.commands import checked_echo
from bench.rig import Rig
from bench.systems import forkyard

STUDENTS = 100
DATA_BYTES = 500_000_000


def start_together(rig: Rig) -> list[Row]:
    count, podman = rig.rounds(STUDENTS), rig.podman
    checked_echo(podman.run_in_new)
    started = time.perf_counter()
    for _ in range(count):
        checked_echo(podman.run_in_new)
    peer_s = time.perf_counter() - started

    with forkyard.running(rig.new_folder()) as server, ExitStack() as clients:
        code, assignment = _publish(server)
        students = [clients.enter_context(server.another_client(k)) for k in server.new_keys(count)]
        for student in students:
            student.call("POST", "/memberships", {"code": code})
        server.flush()
        time.sleep(3)
        disk, available = server.disk_used(), psutil.virtual_memory().available
        sandboxes, ours_s = _press_start(students, assignment)
        server.flush()
        memory_gb = (available - psutil.virtual_memory().available) / 1e9
        disk_gb = max(now - was for now, was in zip(server.disk_used(), disk, strict=True)) / 1e9
        expect("The number of sandboxes", len({sandbox.id for sandbox in sandboxes}), count)
        for sandbox in sandboxes:
            expect("The size of the data", sandbox.run("stat -c %s data").text, f"{DATA_BYTES}\n")

    title, peer = f"{count} students press Start, to the last prompt", f"{count} `podman run`s"
    return [
        Row(title, "s", peer, [ours_s], [peer_s], Target("at most", 1)),
        Row("Disk that they add", "GB", "", [disk_gb], [], Target("under", 2, "median")),
        Row("Memory that they add", "GB", "", [memory_gb], [], Target("under", 2.5, "median")),
    ]


def _publish(server: forkyard.Forkyard) -> tuple[str, str]:
    classroom = server.call("POST", "/classrooms", {"name": "Bench"})
    made = server.call("POST", f"/classrooms/{classroom['id']}/assignments", {"title": "Data"})
    source = forkyard.Sandbox(server, made["setup"]["sandbox_id"])
    source.run(f"head -c {DATA_BYTES} /dev/urandom >data")
    server.call("POST", f"/assignments/{made['id']}/publish")
    return classroom["settings"]["code"], made["id"]


def _press_start(
    students: list[forkyard.Forkyard], assignment: str
) -> tuple[list[forkyard.Sandbox], float]:
    together = threading.Barrier(len(students) + 1)

    def press(student: forkyard.Forkyard) -> forkyard.Sandbox:
        together.wait()
        work = student.call("POST", f"/assignments/{assignment}/start")
        sandbox = forkyard.Sandbox(student, work["sandbox"]["id"])
        sandbox.wait_for_prompt()
        return sandbox

    with ThreadPoolExecutor(len(students)) as pool:
        pressing = pool.map(press, students)
        together.wait()
        started = time.perf_counter()
        return list(pressing), time.perf_counter() - started
