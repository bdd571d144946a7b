"""Keeps a set of processes running."""

import contextlib
import logging
import os
import signal
import subprocess
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from workers.linux.files import replacing

logger = logging.getLogger(__name__)

_LONGEST_PAUSE_S = 10.0
# A process that lasted this long is restarted at once. One that keeps dying waits longer each time.
_STEADY_AFTER_S = 10.0


@dataclass
class Service:
    name: str
    command: list[str]
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0.0
    start_at: float = 0.0
    quick_exits: int = 0


class Supervisor:
    def __init__(self, pids_dir: Path) -> None:
        self.services: dict[str, Service] = {}
        self._pids_dir = pids_dir

    def start(self, name: str, command: list[str]) -> None:
        self.services[name] = Service(name, command)
        self._spawn(self.services[name])

    def restart_the_dead(self) -> None:
        now = time.monotonic()
        for service in self.services.values():
            if service.process and _has_exited(service.process):
                status = _reap(service.process)
                service.process = None
                is_quick = now - service.started_at < _STEADY_AFTER_S
                service.quick_exits = service.quick_exits + 1 if is_quick else 0
                pause = min(0.1 * 2 ** min(service.quick_exits, 10), _LONGEST_PAUSE_S)
                service.start_at = now + pause * is_quick
                ending = f"was ended by signal {-status}" if status < 0 else f"exited with {status}"
                logger.warning("The %s process %s. Restarting it.", service.name, ending)
            if service.process is None and now >= service.start_at:
                self._spawn(service)

    def wait_while_all_run(self) -> None:
        if all(service.process for service in self.services.values()):
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)

    def stop(self, names: Iterable[str], grace_s: float) -> None:
        stopping = [self.services.pop(name) for name in list(names) if name in self.services]
        processes = [service.process for service in stopping if service.process]
        for process in processes:
            os.kill(process.pid, signal.SIGTERM)
        deadline = time.monotonic() + grace_s
        while not all(map(_has_exited, processes)) and time.monotonic() < deadline:
            time.sleep(0.02)
        for process in processes:
            _reap(process)

    def _spawn(self, service: Service) -> None:
        # In a session of its own, it hears of Ctrl-C only from us, in the right order.
        service.process = subprocess.Popen(
            service.command,
            stdin=subprocess.DEVNULL,
            # Logs go to standard error. This is only Celery's chatter.
            stdout=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )
        service.started_at = time.monotonic()
        with replacing(self._pids_dir / service.name) as pid_file:
            pid_file.write_text(f"{service.process.pid}\n")


def _has_exited(process: subprocess.Popen[bytes]) -> bool:
    """Without reaping it, so that its id cannot pass to another process yet."""
    return os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def _reap(process: subprocess.Popen[bytes]) -> int:
    """End the process and whatever it left behind."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    return process.wait()
