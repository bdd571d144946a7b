"""The programs, ports and scratch space that a run takes on this machine, and gives back."""

import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from bench.harness import BenchError

Command = Sequence[str | Path]


def run(command: Command, env: Mapping[str, str] | None = None) -> str:
    result = subprocess.run(
        command,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        start_new_session=True,
    )
    if result.returncode != 0:
        raise BenchError(f"`{' '.join(map(str, command))}` failed: {result.stderr.strip()}")
    return result.stdout.strip()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@dataclass(frozen=True)
class Service:
    process: subprocess.Popen[bytes]
    log: Path

    def wait_until(self, is_ready: Callable[[], bool], timeout_s: float) -> None:
        deadline = time.monotonic() + timeout_s
        while not is_ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise BenchError(f"{self.log.stem} did not start:\n{self.log.read_text()[-4000:]}")
            time.sleep(0.05)


@contextmanager
def service(command: Command, env: Mapping[str, str], log: Path) -> Iterator[Service]:
    """In a session of its own, it hears of Ctrl-C only from us, in the right order."""
    with log.open("w") as output:
        process = subprocess.Popen(
            ["setpriv", "--pdeathsig=TERM", "--", *command],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield Service(process, log)
    finally:
        process.terminate()
        end(process, grace_s=120)


def end(process: subprocess.Popen[bytes], grace_s: float) -> None:
    try:
        process.wait(grace_s)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Not in /tmp, which is often in memory."""
    folder = Path(tempfile.mkdtemp(prefix="forkyard-bench-", dir="/var/tmp")).resolve()
    try:
        yield folder
    finally:
        # podman leaves its storage mounted on itself.
        points = [Path(mount.mountpoint) for mount in psutil.disk_partitions(all=True)]
        for point in sorted(points, reverse=True):
            if point.is_relative_to(folder):
                run(["umount", "--lazy", point])
        shutil.rmtree(folder)


def file_system_type(path: Path) -> str:
    return run(["findmnt", "--noheadings", "--output", "FSTYPE", "--target", path]).split()[-1]
