"""Containers whose system calls are answered by gVisor's kernel, runsc, instead of the host's."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from forkyard.config import MIB, config
from workers.images import guest_bundle
from workers.linux import cgroups
from workers.runtimes import doorman, oci
from workers.runtimes.base import Availability, Spec
from workers.runtimes.container import Container, ContainerRuntime, run_detached

# Debian 13's, the oldest that has been run. Debian 12's cannot be handed a socket.
OLDEST = 20240729

_REMEDY = (
    f"Install release {OLDEST} or later, from gvisor.dev or Debian 13, and name it in "
    "FORKYARD_RUNSC if it is not on the PATH."
)
_FLAGS = (
    "--network=none",
    # Without this, writes would go to a layer of gVisor's own and never reach the disk.
    "--overlay2=none",
    # For the agent to set up its redirection. No other process has the capability.
    "--net-raw",
    "--cpu-num-from-quota",
)
# Only later releases have these. Without the second, they leave a mount behind.
_SET_USER_ID = "--allow-suid"
_LATER_FLAGS = (_SET_USER_ID, "--gofer-network-namespace=new")
# gVisor's own memory, and room for programs to overshoot before the agent sees it.
_SPARE_MEMORY = 256 * MIB
# Each process inside takes several threads of the host's.
_HOST_THREADS_EACH = 4


@dataclass(frozen=True)
class _Runsc:
    problem: str | None = None
    command: tuple[str, ...] = ()


class GvisorRuntime(ContainerRuntime):
    _folder_name = "gvisor"
    # gVisor slows down far more than Linux when the CPUs are busy.
    _agent_timeout_s = 90

    def availability(self) -> Availability:
        return Availability(_runsc().problem)

    def _launch(
        self,
        container: Container,
        spec: Spec,
        first_id: int,
        namespace: Path,
        listener: socket.socket,
        log: int,
    ) -> None:
        if (runsc := _runsc()).problem:
            raise OSError(runsc.problem)
        configuration = oci.configuration(spec, container.root, first_id, container.cgroup.name)
        _adapt(configuration, spec, own_sudo=_SET_USER_ID not in runsc.command)
        command = [*runsc.command, f"--root={container.folder / 'state'}", "run", "--pass-fd=3:3"]
        door, inside = socket.socketpair()
        with door, inside:
            run_detached(container, command, configuration, log, inside.fileno())
            _post_doorman(container.cgroup, listener, door, first_id)

    def _forget(self, container: Container) -> None:
        # Not `runsc delete`, so that a sandbox can be stopped after runsc was removed.
        with suppress(FileNotFoundError):
            shutil.rmtree(container.folder / "state")


def _adapt(configuration: dict[str, Any], spec: Spec, own_sudo: bool) -> None:
    process, linux = configuration["process"], configuration["linux"]
    memory, processes = spec.memory_mb * MIB, config().max_processes
    process["args"] = [*guest_bundle.PYTHON, "-m", "guest.gvisor"]
    process["args"] += map(str, (memory, processes, int(own_sudo)))
    process["capabilities"] = {
        kind: [*names, "CAP_NET_ADMIN", "CAP_NET_RAW"]
        for kind, names in process["capabilities"].items()
    }
    for mount in configuration["mounts"]:
        if mount["type"] == "cgroup":  # gVisor's own, in which the agent sets the limits.
            mount["options"].remove("ro")
    # gVisor covers an empty /tmp with a tmpfs unless a mount names it, and skips unknown types.
    configuration["mounts"].append({"type": "leave-alone", "source": "", "destination": "/tmp"})
    linux["resources"]["memory"] = dict.fromkeys(("limit", "swap"), memory + _SPARE_MEMORY)
    linux["resources"]["pids"]["limit"] = processes * _HOST_THREADS_EACH + 256
    # These guard the host's kernel, which programs never reach. runsc has a filter of its own.
    for guard in ("seccomp", "sysctl", "maskedPaths", "readonlyPaths"):
        del linux[guard]


def _post_doorman(
    cgroup: cgroups.Cgroup, listener: socket.socket, door: socket.socket, host_id: int
) -> None:
    """In the sandbox's cgroup, so that it outlasts the worker and ends with the sandbox."""
    fds = listener.fileno(), door.fileno()
    command = [sys.executable, "-I", "-S", doorman.__file__, *map(str, (*fds, host_id))]
    pid = subprocess.check_output(
        command, pass_fds=fds, env={}, cwd="/", start_new_session=True, text=True
    )
    for members in cgroups.ROOT.glob(
        f"{'' if cgroups.is_v2() else '*/'}{cgroup.name}/cgroup.procs"
    ):
        # It has ended if the sandbox did, which the wait for the agent reports.
        with suppress(ProcessLookupError):
            members.write_text(pid)


def _runsc() -> _Runsc:
    try:
        program = shutil.which(config().runsc) or ""
        status = os.stat(program)
    except OSError:
        return _Runsc(f"gVisor's {config().runsc} is not installed. {_REMEDY}")
    return _examine(os.path.abspath(program), status.st_ino, status.st_ctime_ns)


@lru_cache(maxsize=1)
def _examine(program: str, *_identity: int) -> _Runsc:
    try:
        version, flags = (_output(program, word) for word in ("--version", "flags"))
    except (OSError, subprocess.SubprocessError) as error:
        return _Runsc(f"{program} cannot be run: {error}. {_REMEDY}")
    if not version.startswith("runsc version"):
        return _Runsc(f"{program} is not gVisor's runsc. {_REMEDY}")
    # One that was built from source has no date.
    if (date := re.search(r"\b20\d{6}\b", version)) and int(date[0]) < OLDEST:
        return _Runsc(f"{program} is release {date[0]} of gVisor, which is too old. {_REMEDY}")
    known = re.findall(r"^ +-([\w-]+)", flags, re.M)
    later = [flag for flag in _LATER_FLAGS if flag[2:].partition("=")[0] in known]
    return _Runsc(command=(program, *_FLAGS, *later))


def _output(*command: str) -> str:
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=20,
    ).stdout
