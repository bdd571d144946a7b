"""`python -m workers.jail PLAN` starts both processes and exits. PLAN is JSON."""

import fcntl
import json
import os
import resource
import socket
import stat
import sys
from collections.abc import Callable
from pathlib import Path

from workers.jail import Plan
from workers.linux import files, libc, mounts
from workers.linux.cgroups import Cgroup

_NEW_NAMESPACES = 0x04000000 | 0x08000000 | 0x20000000 | 0x40000000  # UTS, IPC, PID, network.
_PR_SET_NO_NEW_PRIVS = 38


def main(plan: Plan) -> None:
    folder = Path(plan["folder"])
    os.umask(0o022)
    Cgroup(plan["cgroup"]).join()
    mounts.enter_private_namespace()
    libc.call("unshare", _NEW_NAMESPACES)
    mounts.mount("tmpfs", folder / "jail", {"mode": "755", "size": "128m"}, mounts.NO_SUID)
    os.chdir(folder / "jail")
    root = _furnish(plan)

    # The lock that a loop device would hold. It says when the disk has been let go of.
    disk = os.open(plan["writable"]["/disk"], os.O_RDONLY)
    fcntl.flock(disk, fcntl.LOCK_EX | fcntl.LOCK_NB)
    usage = os.open(folder / "usage", os.O_WRONLY | os.O_CREAT, 0o600)
    wire, *listeners = map(_listen, (f"{root}{plan['wire']}", *plan["sockets"]))

    def relay() -> None:
        from workers.jail import relay

        os.mkdir("empty")
        _enter("empty", plan["user_id"] + 1)
        relay.run(wire, listeners, usage)

    def monitor() -> None:
        # Its files are its own, so nothing else would stop it from making them larger.
        largest = max(map(os.path.getsize, plan["writable"].values()))
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest, largest))
        if plan["is_entered"]:
            _enter(root, plan["user_id"])
        os.execve(plan["command"][0], plan["command"], {})

    # The monitor is process 1 of the new namespace, so the relay ends when it does.
    pid = _fork(monitor)
    _fork(relay)
    (folder / "monitor.pid").write_text(str(pid))


def _furnish(plan: Plan) -> str:
    root, user_id = Path(plan["root"]), plan["user_id"]
    root.mkdir(parents=True)
    os.chown(root, user_id, user_id)
    for name, source in (plan["readable"] | plan["writable"]).items():
        target = Path(f"{root}{name}")
        target.mkdir() if os.path.isdir(source) else target.touch()
        with files.closing(mounts.detached_copy(Path(source))) as tree:
            if name in plan["writable"]:
                os.chown(source, user_id, user_id)
            else:
                mounts.set_attributes(tree, mounts.READ_ONLY | mounts.NO_SUID | mounts.NO_DEV)
            mounts.attach(tree, target)
    for name in plan["devices"]:
        target = Path(f"{root}{name}")
        target.parent.mkdir(exist_ok=True)
        os.mknod(target, stat.S_IFCHR | 0o600, os.stat(name).st_rdev)
        os.chown(target, user_id, user_id)
    return str(root)


def _listen(path: str) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
    listener.bind(path)
    # The folder decides who may connect.
    os.chmod(path, 0o666)
    listener.listen()
    return listener


def _enter(root: str, user_id: int) -> None:
    """Leave this process no file of the host's but those below `root`, and no privilege."""
    mounts.enter_private_namespace()
    with files.closing(mounts.detached_copy(Path(root), recursive=True)) as tree:
        mounts.attach(tree, Path(root))
    os.chdir(root)
    libc.call("pivot_root", b".", b".")
    libc.call("umount2", b".", mounts.DETACH)
    os.chdir("/")
    os.setgroups([])
    os.setresgid(user_id, user_id, user_id)
    os.setresuid(user_id, user_id, user_id)
    libc.prctl(_PR_SET_NO_NEW_PRIVS, 1)


def _fork(run: Callable[[], None]) -> int:
    if pid := os.fork():
        return pid
    try:
        run()
    except BaseException as error:
        os.write(2, f"forkyard: {error!r}\n".encode())
    os._exit(1)


if __name__ == "__main__":
    try:
        main(json.loads(sys.argv[1]))
    except OSError as error:
        sys.exit(f"forkyard: {error}")
