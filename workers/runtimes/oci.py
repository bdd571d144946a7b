"""A sandbox's OCI runtime configuration."""

import resource
from pathlib import Path
from typing import Any

from forkyard.config import MIB, config
from guest.images import BENEATH
from workers.images import guest_bundle
from workers.runtimes import id_ranges, seccomp
from workers.runtimes.base import Spec

_CAPABILITIES = [
    f"CAP_{name}"
    for name in (
        *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL"),
        *("NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
    )
]
_NAMESPACES = ("user", "mount", "pid", "network", "ipc", "uts", "cgroup")
_MASKED = [
    *(f"/proc/{name}" for name in ("acpi", "interrupts", "kcore", "keys", "scsi", "timer_list")),
    # The loop devices under here name every other sandbox's disk.
    *(f"/sys/{name}" for name in ("firmware", "devices/virtual/block", "devices/virtual/powercap")),
]
_READ_ONLY = [f"/proc/{name}" for name in ("bus", "fs", "irq", "sys", "sysrq-trigger")]
_CPU_PERIOD_US = 100_000
_SAFE = ["nosuid", "nodev", "noexec"]


def configuration(spec: Spec, root: Path, first_id: int, cgroup: str) -> dict[str, Any]:
    id_map = [{"containerID": 0, "hostID": first_id, "size": id_ranges.SIZE}]
    memory = spec.memory_mb * MIB
    # Some hosts cannot raise a hard limit.
    open_files = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], 65_536)
    shown = _mount("bind", BENEATH, "bind", "ro", *_SAFE) | {"source": str(root.with_name("shown"))}
    return {
        "ociVersion": "1.0.2",
        "hostname": spec.hostname,
        "root": {"path": str(root)},
        "process": {
            "user": {"uid": 0, "gid": 0, "umask": 0o022},
            "args": guest_bundle.COMMAND,
            "env": ["PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/"],
            "cwd": "/",
            "capabilities": dict.fromkeys(("bounding", "effective", "permitted"), _CAPABILITIES),
            "rlimits": [{"type": "RLIMIT_NOFILE", "soft": open_files, "hard": open_files}],
            # sudo needs setuid. What it gains is root in the user namespace only.
            "noNewPrivileges": False,
        },
        "mounts": [
            _mount("proc", "/proc", *_SAFE),
            _mount("tmpfs", "/dev", "nosuid", "mode=755", "size=1m"),
            _mount(
                "devpts",
                "/dev/pts",
                "newinstance",
                "ptmxmode=0666",
                "mode=0620",
                "gid=5",
                "max=256",
            ),
            # Shared memory cannot be freed by killing a process, so it must not fill the limit.
            _mount("tmpfs", "/dev/shm", "nosuid", "nodev", "mode=1777", f"size={memory // 2}"),
            _mount("mqueue", "/dev/mqueue", *_SAFE),
            _mount("sysfs", "/sys", "ro", *_SAFE),
            _mount("cgroup", "/sys/fs/cgroup", "ro", *_SAFE),
            _mount("bind", guest_bundle.MOUNTED_AT, "bind", "ro", "nosuid", "nodev")
            | {"source": str(guest_bundle.current())},
            *[shown] * bool(spec.shown),
        ],
        "linux": {
            "namespaces": [{"type": kind} for kind in _NAMESPACES],
            "uidMappings": id_map,
            "gidMappings": id_map,
            "cgroupsPath": f"/{cgroup}",
            "resources": {
                "memory": {"limit": memory, "swap": memory},
                "cpu": {"quota": round(spec.cpus * _CPU_PERIOD_US), "period": _CPU_PERIOD_US},
                "pids": {"limit": config().max_processes},
                "devices": [{"allow": False, "access": "rwm"}],
            },
            "sysctl": {"net.ipv4.ip_unprivileged_port_start": "0"},
            "seccomp": seccomp.profile(),
            "maskedPaths": _MASKED,
            "readonlyPaths": _READ_ONLY,
        },
    }


def join_user_namespace(configuration: dict[str, Any], path: Path) -> None:
    """One that the OCI runtime made would draw on root's limits, as would every other sandbox."""
    configuration["linux"]["namespaces"][_NAMESPACES.index("user")]["path"] = str(path)
    # Setting them from outside would now take CAP_SYS_RESOURCE, so it inherits this process's.
    (open_files,) = configuration["process"].pop("rlimits")
    resource.setrlimit(resource.RLIMIT_NOFILE, (open_files["soft"], open_files["hard"]))


def _mount(kind: str, destination: str, *options: str) -> dict[str, Any]:
    return {"type": kind, "source": kind, "destination": destination, "options": list(options)}
