"""One microVM on this host: where its parts are, and how it is launched, spoken to and removed."""

import json
import logging
import math
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from forkyard.config import MIB, checked_id, config
from forkyard.privileges import python
from guest.machine.wire import USAGE
from sandboxes.client import direct
from workers.disks.disk import Disk
from workers.images import initramfs, machine_parts, templates
from workers.jail import Plan
from workers.linux import files
from workers.linux.cgroups import Cgroup
from workers.runtimes import id_ranges
from workers.runtimes.base import Spec
from workers.runtimes.container import parent_cgroup
from workers.runtimes.microvm import driver as drivers
from workers.runtimes.microvm import snapshots
from workers.runtimes.microvm.driver import Driver, Launch, Monitor, Shape
from workers.runtimes.microvm.snapshots import Description

logger = logging.getLogger(__name__)

# The guest's kernel and its process 1 come on top of `memory_mb`, as in a container.
_GUEST_OVERHEAD_MB = 128
# The monitor with its translated code, the relay, and writes on their way to the disk.
_HOST_OVERHEAD_MB = 256
_MAX_HOST_THREADS = 512
_KILL_TIMEOUT_S = 60


def machines_dir(driver: Driver) -> Path:
    return config().run_dir / driver.name


def describe(driver: Driver, spec: Spec, parts: machine_parts.Parts) -> Description:
    layers = [spec.template_version, *spec.beneath]
    ram_mb = 2 * math.ceil((spec.memory_mb * 1.02 + _GUEST_OVERHEAD_MB) / 2)
    shape = Shape(math.ceil(spec.cpus), ram_mb, len(layers))
    return Description(drivers.host_fit(driver) | driver.fit(parts), shape, layers)


class Machine:
    """Its folder is made before its other parts and removed after them."""

    def __init__(self, driver: Driver, sandbox_id: str) -> None:
        self.driver, self.id = driver, sandbox_id
        self.folder = machines_dir(driver) / checked_id(sandbox_id)
        self.booted = self.folder / "booted"
        # While this exists the guest may be frozen or its monitor paused.
        self.held = self.folder / "held"
        self.halting = self.folder / "halting"
        self.socket = config().guest_socket(sandbox_id)
        # Here nobody's request can reach it, and so become part of a seed.
        self.early_socket = self.folder / "guest.sock"
        self.cgroup = Cgroup(f"{parent_cgroup().name}/{sandbox_id}")
        self._control = self.folder / "control.sock"
        self._id_range = self.folder / "id-range"
        self._description = self.folder / "description.json"

    @property
    def disk(self) -> Disk:
        return Disk(self.id)

    def is_alive(self) -> bool:
        """Whether both its monitor and its relay are. While it starts, KVM may add a third."""
        return len(self.cgroup.pids()) >= 2

    @contextmanager
    def launching(self, spec: Spec, parts: machine_parts.Parts, *, resume: bool) -> Iterator[None]:
        """Within the block it runs, and may still be held. If that fails, it is removed."""
        description = describe(self.driver, spec, parts)
        state = snapshots.read_state(self.disk.memory, description) if resume else None
        with ExitStack() as undo, files.bounded_log() as log:
            undo.callback(self.remove)
            try:
                launch = self._start_processes(spec, parts, description, state, log)
                with self.monitor() as monitor:
                    self._await(monitor)
                    if resume:
                        self.driver.load(monitor)
                    # From here on the disk changes, and the two no longer belong together.
                    self.disk.forget_memory()
                    self.driver.resume(monitor) if resume else self.driver.boot(monitor, launch)
                self.cgroup.evict_kernel_threads()
                yield
            except (OSError, direct.AgentUnreachable) as error:
                logger.warning("The console of sandbox %s: %r", self.id, files.logged(log)[-2000:])
                said = "" if self.is_alive() else _last_words(files.logged(log))
                raise OSError(f"The microVM did not start: {said or error}") from error
            undo.pop_all()

    def _start_processes(
        self,
        spec: Spec,
        parts: machine_parts.Parts,
        description: Description,
        state: bytes | None,
        log: int,
    ) -> Launch:
        files.make_dir(self.folder.parent, 0o700)
        (self.folder / "jail").mkdir(parents=True)
        self._description.write_text(json.dumps(asdict(description)))
        user_id, shape, disk = id_ranges.claim(self._id_range), description.shape, self.disk
        self.cgroup.create((shape.ram_mb + _HOST_OVERHEAD_MB) * MIB, _MAX_HOST_THREADS)

        layers = [templates.require(version) for version in description.layers]
        readable = {drivers.layer_path(number): image for number, image in enumerate(layers)}
        arguments = None
        if state is None:
            uuids = dict(zip(description.layers, map(templates.uuid, layers), strict=True))
            shown = [uuids[version] for version in spec.shown]
            arguments = drivers.kernel_arguments(
                self.driver, spec.memory_mb, [*uuids.values()], shown
            )
            readable |= {drivers.KERNEL: parts.kernel, drivers.INITRAMFS: initramfs.current(parts)}
            disk.next_memory.write_bytes(b"")
        else:
            (self.folder / "state").write_bytes(state)
            readable |= {
                drivers.SAVED_STATE: self.folder / "state",
                drivers.SAVED_MEMORY: disk.memory,
            }
            files.reflink(disk.memory, disk.next_memory)
        os.truncate(disk.next_memory, shape.ram_mb * MIB)
        # Each lies in a folder that only root can enter.
        for path in readable.values():
            if not path.stat().st_mode & 0o004:
                path.chmod(0o444)

        launch = Launch(self.id, user_id, shape, parts, arguments)
        confinement = self.driver.confinement(launch)
        confinement["readable"] |= {name: str(path) for name, path in readable.items()}
        plan: Plan = {
            **confinement,
            "cgroup": self.cgroup.name,
            "folder": str(self.folder),
            "user_id": user_id,
            "writable": {drivers.DISK: str(disk.path), drivers.NEXT_MEMORY: str(disk.next_memory)},
            "sockets": [str(self.early_socket), str(self._control)],
        }
        jail = subprocess.run(
            [*python("workers.jail"), json.dumps(plan)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env={},
            start_new_session=True,
        )
        if jail.returncode != 0:
            raise OSError("its jail could not be made")
        return launch

    def _await(self, monitor: Monitor) -> None:
        deadline = time.monotonic() + config().microvm_timeout_s
        while True:
            try:
                return monitor.connect().close()
            except (FileNotFoundError, ConnectionRefusedError):
                if not self.is_alive() or time.monotonic() > deadline:
                    raise
            time.sleep(0.005)

    @contextmanager
    def monitor(self) -> Iterator[Monitor]:
        pid = int((self.folder / "monitor.pid").read_text())
        with files.closing(os.open(f"/proc/{pid}", os.O_RDONLY)) as process:
            # Had it ended, its number could be another process's by now.
            if pid not in self.cgroup.pids():
                raise ProcessLookupError("The microVM's monitor has ended")
            yield Monitor(Path(f"/proc/self/fd/{process}"))

    def tell(self, op: str, timeout_s: float | None = None) -> None:
        direct.tell(self._control, {"op": op}, timeout_s or config().microvm_timeout_s)

    def release(self, hostname: str | None = None, timeout_s: float | None = None) -> None:
        """Give the guest the time, fresh entropy and its name, and let its processes run."""
        # The first answer after a resume can take long enough for the time to go stale.
        self.tell("ping", timeout_s)
        facts = {"time_ns": time.time_ns(), "entropy": os.urandom(32).hex(), "hostname": hostname}
        direct.tell(
            self._control, {"op": "release", **facts}, timeout_s or config().microvm_timeout_s
        )

    def save(self, monitor: Monitor) -> bytes:
        """While it is paused. Returns the state that `write_snapshot` needs."""
        self.driver.save(monitor, self.description().shape, self.disk.next_memory)
        return monitor.saved_state()

    def write_snapshot(self, target: Path, state: bytes) -> None:
        """It may run again meanwhile."""
        snapshots.write(target, self.disk.next_memory, state, self.description())

    def description(self) -> Description:
        fields = json.loads(self._description.read_text())
        return Description(fields["fit"], Shape(**fields["shape"]), fields["layers"])

    def reported_usage(self) -> tuple[int, int]:
        """Bytes of memory and of disk, as the guest says."""
        memory, disk = USAGE.unpack((self.folder / "usage").read_bytes().ljust(USAGE.size, b"\0"))
        return min(memory, self.description().shape.ram_mb * MIB), min(
            disk, self.disk.path.stat().st_size
        )

    def kill(self) -> None:
        """Afterwards its disk holds for good all that the guest had sent to it."""
        self.booted.unlink(missing_ok=True)
        self.cgroup.kill(_KILL_TIMEOUT_S)
        with suppress(FileNotFoundError):
            self.disk.wait_released()
            files.fsync(self.disk.path)

    def remove(self) -> None:
        if not self.folder.exists():
            return
        self.kill()
        self.cgroup.remove()
        self.socket.unlink(missing_ok=True)
        self.disk.next_memory.unlink(missing_ok=True)
        id_ranges.release(self._id_range)
        # Its jail was only ever mounted in its own namespace.
        shutil.rmtree(self.folder)


def _last_words(log: str) -> str:
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    ours = [line.partition("forkyard: ")[2] for line in lines if "forkyard: " in line]
    last = (ours or lines or [""])[-1]
    return "".join(filter(str.isprintable, last))[:500]
