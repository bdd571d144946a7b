"""Firecracker, under its jailer."""

import http.client
import json
import os
import re
import struct
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from forkyard.config import config
from guest.machine import VSOCK_PORT
from workers.images.machine_parts import Parts
from workers.jail import Confinement
from workers.linux import programs
from workers.runtimes.base import Availability
from workers.runtimes.microvm import driver
from workers.runtimes.microvm.driver import Launch, Monitor, Shape

OLDEST = (1, 16)
_VSOCK = "/vsock"
_GUEST_CID = 3
_MAX_ANSWER_BYTES = 4096
_PT_INTERP = 3
_REMEDY = (
    "Download a release of {}.{} or later from its makers, and give the path of its `firecracker` "
    "in FORKYARD_FIRECRACKER, and of its `jailer`, unless that lies beside it, in FORKYARD_JAILER."
).format(*OLDEST)


class Firecracker:
    name = "firecracker"
    carrier = "vsock"

    def availability(self) -> Availability:
        problems = filter(None, (_programs_problem(), driver.kvm_problem()))
        return Availability(" ".join(problems) or None)

    def fit(self, parts: Parts) -> dict[str, str]:
        series = _version(_programs()[0], "Firecracker")[:2]
        return {"Firecracker version": ".".join(map(str, series))} | driver.kvm_fit()

    def kernel_arguments(self) -> str:
        return "reboot=k"

    def confinement(self, launch: Launch) -> Confinement:
        firecracker, jailer = _programs()
        user, name = str(launch.user_id), launch.sandbox_id
        return {
            # It is in the sandbox's cgroup and namespaces already.
            "command": [
                *(str(jailer), "--id", name, "--exec-file", str(firecracker)),
                *("--uid", user, "--gid", user, "--chroot-base-dir", "."),
                *("--", "--api-sock", driver.API_SOCKET, "--level", "Error"),
            ],
            "root": f"{firecracker.name}/{name}/root",
            "is_entered": False,
            "readable": {},
            "devices": [],
            "wire": f"{_VSOCK}_{VSOCK_PORT}",
        }

    def boot(self, monitor: Monitor, launch: Launch) -> None:
        shape = launch.shape
        size = {"vcpu_count": min(shape.vcpus, 32), "mem_size_mib": shape.ram_mb}
        _ask(monitor, "PUT", "/machine-config", **size, track_dirty_pages=True)
        images = {"kernel_image_path": driver.KERNEL, "initrd_path": driver.INITRAMFS}
        _ask(monitor, "PUT", "/boot-source", **images, boot_args=launch.kernel_arguments)
        for number, path in enumerate((driver.DISK, *map(driver.layer_path, range(shape.layers)))):
            _ask(
                monitor,
                "PUT",
                f"/drives/drive{number}",
                drive_id=f"drive{number}",
                path_on_host=path,
                is_root_device=False,
                is_read_only=path != driver.DISK,
                # The default ignores the guest's flushes.
                cache_type="Writeback",
            )
        _ask(monitor, "PUT", "/vsock", guest_cid=_GUEST_CID, uds_path=_VSOCK)
        _ask(monitor, "PUT", "/actions", action_type="InstanceStart")

    def load(self, monitor: Monitor) -> None:
        _ask(
            monitor,
            "PUT",
            "/snapshot/load",
            snapshot_path=driver.SAVED_STATE,
            mem_backend={"backend_type": "File", "backend_path": driver.SAVED_MEMORY},
            track_dirty_pages=True,
        )

    def pause(self, monitor: Monitor) -> None:
        _ask(monitor, "PATCH", "/vm", state="Paused")

    def resume(self, monitor: Monitor) -> None:
        """In 1.16.1, vsock hangs unless a snapshot has just been saved or loaded."""
        _ask(monitor, "PATCH", "/vm", state="Resumed")

    def save(self, monitor: Monitor, shape: Shape, memory: Path) -> None:
        files = {"snapshot_path": driver.NEXT_STATE, "mem_file_path": driver.NEXT_MEMORY}
        _ask(monitor, "PUT", "/snapshot/create", snapshot_type="Diff", **files)


def _programs() -> tuple[Path, Path]:
    firecracker, jailer = config().firecracker, config().jailer
    if not firecracker or not jailer:
        raise OSError("FORKYARD_FIRECRACKER is not set")
    return firecracker.resolve(), jailer


def _programs_problem() -> str | None:
    try:
        firecracker, jailer = map(_version, _programs(), ("Firecracker", "Jailer"))
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        return f"{cause}. {_REMEDY}"
    if firecracker < OLDEST:
        return f"Firecracker {'.'.join(map(str, firecracker))} is too old. {_REMEDY}"
    if firecracker != jailer:
        return f"Firecracker and its jailer are of different releases. {_REMEDY}"
    return None


def _version(program: Path, title: str) -> tuple[int, ...]:
    return _asked_version(program, title, os.stat(program).st_ctime_ns)


@lru_cache(4)
def _asked_version(program: Path, title: str, changed_at: int) -> tuple[int, ...]:
    is_jailed = title == "Firecracker"
    if is_jailed and _needs_loader(program):
        raise OSError(f"{program} is linked dynamically, and its jail has no libraries")
    if not (
        found := re.match(rf"{title} v(\d+)\.(\d+)\.(\d+)", programs.run(program, "--version"))
    ):
        raise OSError(f"{program} is not " + (title if is_jailed else "Firecracker's jailer"))
    return tuple(map(int, found.groups()))


def _needs_loader(program: Path) -> bool:
    with program.open("rb") as file:
        header = file.read(64)
        if len(header) < 64 or not header.startswith(b"\x7fELF\x02"):
            return False
        table_at, entry_size, entries = struct.unpack_from("<32xQ14xHH", header)
        file.seek(table_at)
        kinds = (int.from_bytes(file.read(entry_size)[:4], "little") for _ in range(entries))
        return _PT_INTERP in kinds


def _ask(monitor: Monitor, method: str, path: str, **fields: object) -> None:
    connection = http.client.HTTPConnection("localhost")
    with monitor.connect() as connection.sock:
        try:
            body = json.dumps(fields).encode()
            connection.request(method, path, body, {"Content-Type": "application/json"})
            with connection.getresponse() as answer:
                text = answer.read(_MAX_ANSWER_BYTES).decode(errors="replace")
        except (http.client.HTTPException, OSError) as error:
            raise OSError(f"Firecracker did not answer {method} {path}") from error
    if answer.status != http.HTTPStatus.NO_CONTENT:
        raise OSError(f"Firecracker refused {method} {path}: {_fault_in(text)}")


def _fault_in(text: str) -> str:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        text = str(json.loads(text)["fault_message"])
    return "".join(filter(str.isprintable, text))[:300]
