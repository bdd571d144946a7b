"""Containers, through an OCI runtime."""

import json
import os
import re
import select
import shutil
import signal
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from forkyard.config import checked_id, config
from sandboxes.client import direct
from workers.disks import disk
from workers.images import templates
from workers.linux import files, mounts, network, programs
from workers.linux.cgroups import Cgroup
from workers.runtimes import id_ranges, oci
from workers.runtimes.base import Availability, Spec, Started, Status, Usage, Writes

BOOT_TIMEOUT_S = 20
STOP_GRACE_S = 2
KILL_TIMEOUT_S = 60


def parent_cgroup() -> Cgroup:
    """Apart from the worker's own, so that sandboxes outlast it."""
    return Cgroup(f"forkyard-{config().instance}")


def holders_cgroup() -> Cgroup:
    """For the processes that hold sandboxes' user namespaces while they start."""
    return Cgroup(f"{parent_cgroup().name}/holders")


class Container:
    """Where one container's parts are. Its folder is made before them and removed after them."""

    def __init__(self, parent: Path, sandbox_id: str) -> None:
        self.folder = parent / checked_id(sandbox_id)
        self.disk = self.folder / "disk"
        self.empty = self.folder / "empty"
        self.shown = self.folder / "shown"
        self.root = self.folder / "root"
        self.id_range = self.folder / "id-range"
        self.booted = self.folder / "booted"
        self.socket = config().guest_socket(sandbox_id)
        self.cgroup = Cgroup(f"{parent_cgroup().name}/{sandbox_id}")

    def lower(self, version: str) -> Path:
        return self.folder / f"lower-{checked_id(version)}"

    def remove_lower_mounts(self) -> None:
        for mountpoint in self.folder.glob("lower*"):
            mounts.remove(mountpoint)


class ContainerRuntime:
    _folder_name = "containers"
    _agent_timeout_s = BOOT_TIMEOUT_S

    def availability(self) -> Availability:
        # A server does not start on a host that cannot run containers.
        return Availability()

    def start(self, spec: Spec) -> Started:
        container = self._container(spec.sandbox_id)
        with ExitStack() as undo:
            undo.callback(self.stop, spec.sandbox_id, gracefully=False)
            files.make_dir(container.folder.parent, 0o711)
            container.folder.mkdir(mode=0o700)
            first_id = id_ranges.claim(container.id_range)
            # The OCI runtime passes through here as the container's root. No other user may.
            files.make_dir(container.folder, 0o710, gid=first_id)
            id_map = f"0 {first_id} {id_ranges.SIZE}"
            with (
                mounts.held_user_namespace(id_map, id_map, owner=first_id) as (namespace, holder),
                ThreadPoolExecutor(1) as meanwhile,
            ):
                meanwhile.submit(holders_cgroup().ready_the_kernel, holder)
                _mount_root(container, spec, first_id, namespace)
                launch = partial(self._launch, container, spec, first_id, namespace)
                _boot(container, launch, self._agent_timeout_s)
            # Not sooner, or on a busy host its boot would hold a worker's slot for long.
            if spec.gives_way:
                container.cgroup.give_way()
            # The container has its own copies. Every mount left here slows each later start.
            container.remove_lower_mounts()
            mounts.unmount(container.root)
            container.booted.touch()
            undo.pop_all()
        return Started()

    def stop(self, sandbox_id: str, *, gracefully: bool = True) -> None:
        container = self._container(sandbox_id)
        if not container.folder.exists():
            return
        disk.thaw(container.disk)
        if gracefully and container.cgroup.pids():
            container.cgroup.set_frozen(False)
            direct.shut_down(container.socket, grace_s=STOP_GRACE_S)
        container.booted.unlink(missing_ok=True)
        container.cgroup.kill(KILL_TIMEOUT_S)
        self._forget(container)
        container.cgroup.remove()
        container.socket.unlink(missing_ok=True)
        mounts.remove(container.root)
        mounts.remove(container.shown)
        mounts.remove(container.empty)
        container.remove_lower_mounts()
        disk.unmount(container.disk)
        disk.Disk(sandbox_id).wait_released()
        id_ranges.release(container.id_range)
        # Not rmtree: were a mount ever left here, that would empty it.
        for leftover in container.folder.iterdir():
            leftover.unlink()
        container.folder.rmdir()

    def suspend(self, sandbox_id: str) -> None:
        self.stop(sandbox_id)

    def pause(self, sandbox_id: str) -> None:
        self._container(sandbox_id).cgroup.set_frozen(True)

    def resume(self, sandbox_id: str) -> None:
        self._container(sandbox_id).cgroup.set_frozen(False)

    def status(self, sandbox_id: str) -> Status:
        container = self._container(sandbox_id)
        if not container.folder.exists():
            return Status.ABSENT
        if not container.booted.exists() or not container.cgroup.pids():
            return Status.BROKEN
        return Status.PAUSED if container.cgroup.is_frozen() else Status.RUNNING

    def present(self) -> list[str]:
        return [folder.name for folder in (config().run_dir / self._folder_name).glob("*")]

    @contextmanager
    def still_disk(self, sandbox_id: str, memory_to: Path | None = None) -> Iterator[None]:
        mountpoint = self._container(sandbox_id).disk
        if mounts.is_mounted(mountpoint):
            with disk.frozen(mountpoint):
                yield
        else:
            disk.Disk(sandbox_id).wait_released()
            yield

    def is_stuck(self, sandbox_id: str) -> bool:
        return disk.may_be_frozen(self._container(sandbox_id).disk)

    def unstick(self, sandbox_id: str) -> None:
        disk.thaw(self._container(sandbox_id).disk)

    def writes(self, sandbox_id: str) -> Writes:
        container = self._container(sandbox_id)
        return Writes(disk.written_bytes(container.disk), container.cgroup.unwritten_bytes())

    def usage(self, sandbox_id: str) -> Usage:
        container = self._container(sandbox_id)
        disk_bytes = shutil.disk_usage(container.disk).used
        if not container.booted.exists():
            raise ProcessLookupError(sandbox_id)
        return Usage(container.cgroup.cpu_s(), container.cgroup.memory_bytes(), disk_bytes)

    def _container(self, sandbox_id: str) -> Container:
        return Container(config().run_dir / self._folder_name, sandbox_id)

    def _launch(
        self,
        container: Container,
        spec: Spec,
        first_id: int,
        namespace: Path,
        listener: socket.socket,
        log: int,
    ) -> None:
        """Start the agent on the mounted root, to answer whoever connects to `listener`."""
        configuration = oci.configuration(spec, container.root, first_id, container.cgroup.name)
        oci.join_user_namespace(configuration, namespace)
        command = [*_oci_runtime(), "run", "--preserve-fds", "1"]
        run_detached(container, command, configuration, log, listener.fileno())
        # While the agent is still loading.
        _route_outbound(container.cgroup)

    def _forget(self, container: Container) -> None:
        """Remove the OCI runtime's record of a container whose processes have ended."""
        programs.run(*_oci_runtime(), "delete", "--force", container.folder.name)


def _mount_root(container: Container, spec: Spec, first_id: int, namespace: Path) -> None:
    lowers = {each: container.lower(each) for each in (spec.template_version, *spec.beneath)}
    for mountpoint in (container.disk, container.root, *lowers.values()):
        mountpoint.mkdir()
    # Through idmapped mounts, files keep their in-sandbox owners on disk: a fork needs no chown.
    with files.closing(os.open(namespace, os.O_RDONLY)) as idmap:
        for version, lower in lowers.items():
            mounts.bind(templates.mounted(version), lower, idmap=idmap)
        disk.Disk(spec.sandbox_id).mount(container.disk, idmap=idmap)
    options: dict[str, str | None] = {
        "lowerdir": ":".join(map(str, lowers.values())),
        "upperdir": str(container.disk / disk.UPPER),
        "workdir": str(container.disk / disk.WORK),
        # These are part of the disk format, and kernels differ in their defaults.
        "redirect_dir": "on",
        "index": "off",
        "metacopy": "off",
    }
    # Host root has no id on an idmapped mount: mounted by it, the overlay comes up read-only.
    with mounts.acting_as(first_id):
        mounts.mount("overlay", container.root, options, mounts.NO_DEV | mounts.NO_ATIME)
        if spec.shown:
            # With no upper layer an overlay needs two lower ones, so the last is an empty one.
            for folder in (container.empty, container.shown):
                folder.mkdir()
            layers = ":".join(map(str, (*map(container.lower, spec.shown), container.empty)))
            mounts.mount("overlay", container.shown, {"lowerdir": layers}, mounts.READ_ONLY)


def _boot(
    container: Container, launch: Callable[[socket.socket, int], None], timeout_s: float
) -> None:
    with files.bounded_log() as log:
        try:
            with socket.socket(socket.AF_UNIX) as listener:
                listener.bind(str(container.socket))
                # The folder decides who may connect.
                container.socket.chmod(0o666)
                listener.listen()
                launch(listener, log)
            direct.wait_until_ready(container.socket, timeout_s=timeout_s)
        except direct.AgentUnreachable as error:
            raise OSError(f"The guest agent did not start: {_last_line(log) or error}") from error


def run_detached(
    container: Container, command: list[str], configuration: dict[str, Any], log: int, given: int
) -> None:
    """`command` is an OCI runtime's `run`, with the option that passes `given` on as number 3."""
    (container.folder / "config.json").write_text(json.dumps(configuration))
    pid = os.posix_spawn(
        command[0],
        [*command, "--detach", "--bundle", str(container.folder), container.folder.name],
        {"PATH": os.environ["PATH"]},
        file_actions=[
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_DUP2, log, 1),
            (os.POSIX_SPAWN_DUP2, log, 2),
            (os.POSIX_SPAWN_DUP2, given, 3),
        ],
        setsid=True,
    )
    program = os.path.basename(command[0])
    if not _succeeds(pid, program):
        raise OSError(f"{program} failed: {_last_line(log)}")


def _oci_runtime() -> list[str]:
    program = shutil.which(config().oci_runtime)
    if program is None:
        raise OSError(f"The OCI runtime, {config().oci_runtime}, is not installed")
    return [program, "--root", str(config().run_dir / "oci")]


def _route_outbound(cgroup: Cgroup) -> None:
    try:
        pid = min(cgroup.pids())
        namespace = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
    except (ValueError, OSError):
        raise direct.AgentUnreachable("It ended at once.") from None
    with files.closing(namespace):
        # Had it ended, its number could be another process's by now.
        if pid not in cgroup.pids():
            raise direct.AgentUnreachable("It ended at once.")
        try:
            network.route_to_agent(namespace)
        except OSError as error:
            raise OSError(
                f"Its network cannot be set up: {error}. See `forkyard doctor`"
            ) from error


def _succeeds(pid: int, program: str) -> bool:
    """The OCI runtime reads the sandbox's /etc/passwd and /etc/group, and a FIFO there hangs it."""
    with files.closing(os.pidfd_open(pid)) as process:
        exited = select.poll()
        exited.register(process, select.POLLIN)
        if not exited.poll(BOOT_TIMEOUT_S * 1000):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            raise OSError(
                f"{program} did not finish in {BOOT_TIMEOUT_S} s. The host is "
                "overloaded, or the sandbox's /etc/passwd or /etc/group is not a plain file"
            )
    return os.waitpid(pid, 0)[1] == 0


def _last_line(log: int) -> str:
    text = files.logged(log)
    return re.sub(r'^time=.* msg="(.*)"$', r"\1", text.rpartition("\n")[2])[:500]
