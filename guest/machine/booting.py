"""From an empty kernel to a sandbox that looks from within as a container does."""

import fcntl
import os
import resource
import socket
import struct

from guest.images import BENEATH
from guest.machine import EXT4_UUID_AT, MODULES, kernel
from guest.machine.kernel import NO_ATIME, NO_DEV, NO_EXEC, NO_SUID, READ_ONLY, mount
from guest.network import routing

ROOT, DISK = "/sandbox", "/disk"
CGROUP = "/sys/fs/cgroup/sandbox"
BOOT_ID = "/boot_id"

_BUNDLE = "/.forkyard"
_SAFE = NO_SUID | NO_DEV | NO_EXEC
_DISK_OPTIONS = "discard,noinit_itable,errors=remount-ro"
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 0x1
_SETTINGS = {
    # Every snapshot first flushes what is unflushed.
    "vm/dirty_bytes": 32 * 2**20,
    "vm/dirty_background_bytes": 8 * 2**20,
    "vm/dirty_expire_centisecs": 500,
    # As in a container, it is using memory that has a limit, not asking for it.
    "vm/overcommit_memory": 1,
    # The kernel would otherwise keep 28 MB free for huge pages.
    "vm/min_free_kbytes": 6144,
    "net/ipv4/ip_unprivileged_port_start": 0,
    "fs/inotify/max_user_watches": 131_072,
    "kernel/threads-max": 100_000,
}


def set_up_kernel() -> None:
    mount("devtmpfs", "/dev", NO_SUID, "size=1m")
    mount("proc", "/proc", _SAFE)
    mount("sysfs", "/sys", _SAFE)
    mount("cgroup2", "/sys/fs/cgroup", _SAFE, "nsdelegate")
    for name in sorted(os.listdir(MODULES)):
        with open(f"{MODULES}/{name}", "rb") as file:
            module = file.read()
        kernel.call("init_module", module, len(module), "", about=name)
        os.unlink(f"{MODULES}/{name}")
    for name, value in _SETTINGS.items():
        kernel.write(f"/proc/sys/{name}", value)
    resource.setrlimit(resource.RLIMIT_NOFILE, (65_536, 65_536))
    resource.setrlimit(resource.RLIMIT_NPROC, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    kernel.write(BOOT_ID, "")
    with (
        socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE) as routes,
        socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, routing.NETLINK_NETFILTER) as filters,
    ):
        fcntl.ioctl(routes, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        routing.install(routes, filters)


def mount_root(layers: list[str], shown: list[str]) -> None:
    """Layers are named by their UUIDs, because monitors differ in how they order drives."""
    for drive in (name for name in os.listdir("/sys/block") if name.startswith("vd")):
        device = f"/dev/{drive}"
        if int(kernel.read(f"/sys/block/{drive}/ro")):
            with open(device, "rb") as image:
                uuid = os.pread(image.fileno(), 16, EXT4_UUID_AT).hex()
            mount("ext4", f"/layers/{uuid}", READ_ONLY | NO_DEV, source=device)
        else:
            mount("ext4", DISK, NO_ATIME | NO_DEV, _DISK_OPTIONS, device)
            reserve = f"/sys/fs/ext4/{drive}/reserved_clusters"
    upper = f"upperdir={DISK}/upper,workdir={DISK}/work,redirect_dir=on,index=off,metacopy=off"
    # The overlay makes itself a folder. On a full disk it would come up read-only, past mending.
    reserved = kernel.read(reserve)
    kernel.write(reserve, 0)
    mount("overlay", ROOT, NO_DEV | NO_ATIME, f"{_lower(layers)},{upper}")
    kernel.write(reserve, reserved)
    mount("", ROOT + _BUNDLE, kernel.BIND, source=_BUNDLE)
    mount("", ROOT + _BUNDLE, kernel.BIND | kernel.REMOUNT | READ_ONLY | NO_SUID | NO_DEV)
    if shown:
        # With no upper layer an overlay needs two lower ones.
        os.mkdir("/layers/empty")
        mount("overlay", ROOT + BENEATH, READ_ONLY, _lower([*shown, "empty"]))


def _lower(names: list[str]) -> str:
    return "lowerdir=" + ":".join(f"/layers/{name}" for name in names)


def limit(memory_mb: int, max_processes: int) -> None:
    kernel.write("/sys/fs/cgroup/cgroup.subtree_control", "+memory +pids")
    os.mkdir(CGROUP)
    kernel.write(f"{CGROUP}/memory.max", memory_mb * 2**20)
    kernel.write(f"{CGROUP}/pids.max", max_processes)


def fork_agent(memory_mb: int) -> bool:
    """Returns twice. The agent, for which it is true, is process 1 of a namespace of its own."""
    own_pids = os.open("/proc/self/ns/pid", os.O_RDONLY)
    kernel.call("unshare", kernel.NEW_PIDS)
    if is_agent := os.fork() == 0:
        _enter(memory_mb)
    else:
        # Or this process could start no threads.
        kernel.call("setns", own_pids, kernel.NEW_PIDS)
    os.close(own_pids)
    return is_agent


def _enter(memory_mb: int) -> None:
    kernel.write(f"{CGROUP}/cgroup.procs", 0)
    kernel.call("unshare", kernel.NEW_MOUNTS | kernel.NEW_CGROUP)
    os.chdir(ROOT)
    mount("proc", "proc", _SAFE)
    # The kernel's own would be the same in every fork.
    kernel.call("mount", BOOT_ID, "proc/sys/kernel/random/boot_id", "", kernel.BIND, "")
    mount("devtmpfs", "dev", NO_SUID)
    mount("devpts", "dev/pts", NO_SUID, "newinstance,ptmxmode=0666,mode=0620,gid=5,max=256")
    # Shared memory cannot be freed by killing a process, so it must not fill the limit.
    mount("tmpfs", "dev/shm", NO_SUID | NO_DEV, f"mode=1777,size={memory_mb // 2}m")
    mount("mqueue", "dev/mqueue", _SAFE)
    mount("sysfs", "sys", _SAFE)
    mount("cgroup2", "sys/fs/cgroup", _SAFE)
    os.symlink("/proc/self/fd", "dev/fd")
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.symlink(f"/proc/self/fd/{number}", f"dev/{name}")
    os.chmod("dev/fuse", 0o666)
    kernel.call("mount", ".", "/", "", kernel.MOVE, "")
    os.chroot(".")
    os.chdir("/")
