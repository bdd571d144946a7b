"""Mounts, made with system calls: running `mount` would cost more than the mount itself."""

import errno
import os
import struct
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from workers.linux import libc
from workers.linux.files import closing

READ_ONLY, NO_SUID, NO_DEV, NO_ATIME = 0x1, 0x2, 0x4, 0x10
_IDMAP = 0x100000
_AT_FDCWD, _AT_EMPTY_PATH, _AT_RECURSIVE = -100, 0x1000, 0x8000
_MS_REC, _MS_SLAVE = 0x4000, 0x80000
DETACH, _UMOUNT_NOFOLLOW = 0x2, 0x8
_SECBIT_NO_SETUID_FIXUP = 0x4


def mount(
    kind: str,
    target: Path,
    options: dict[str, str | None],
    attributes: int = 0,
    idmap: int | None = None,
) -> None:
    """Mount a new file system. An option with no value is a flag."""
    with closing(detached(kind, options, attributes, idmap, about=target)) as tree:
        attach(tree, target)


def detached(
    kind: str,
    options: dict[str, str | None],
    attributes: int,
    idmap: int | None,
    about: object = "an image",
) -> int:
    """A descriptor for a new mount that is not attached anywhere."""
    with closing(libc.call("fsopen", kind.encode(), 1, about=kind)) as context:
        for name, value in options.items():
            text = None if value is None else os.fsencode(value)
            libc.call(
                "fsconfig", context, int(text is not None), name.encode(), text, 0, about=name
            )
        libc.call("fsconfig", context, 6, None, None, 0, about=f"{kind} for {about}")
        with closing(libc.call("fsmount", context, 1, attributes, about=kind)) as tree:
            set_attributes(tree, idmap=idmap)
            return os.dup(tree)


def detached_copy(source: Path, recursive: bool = False) -> int:
    """A descriptor for a bind mount of `source` that is not attached anywhere yet."""
    flags = 1 | os.O_CLOEXEC | (_AT_RECURSIVE if recursive else 0)
    return libc.call("open_tree", _AT_FDCWD, os.fsencode(source), flags, about=source)


def set_attributes(tree: int, add: int = 0, idmap: int | None = None) -> None:
    """`idmap` is a user namespace through which the mount shows its files' owners."""
    request = struct.pack("4Q", add | (0 if idmap is None else _IDMAP), 0, 0, idmap or 0)
    libc.call("mount_setattr", tree, b"", _AT_EMPTY_PATH, request, len(request))


def attach(tree: int, target: Path) -> None:
    libc.call("move_mount", tree, b"", _AT_FDCWD, os.fsencode(target), 0x4, about=target)


def bind(source: Path, target: Path, idmap: int) -> None:
    with closing(detached_copy(source)) as tree:
        set_attributes(tree, idmap=idmap)
        attach(tree, target)


def unmount(target: Path) -> None:
    """Unmount whatever is mounted at `target`, if anything is."""
    try:
        while True:
            libc.call("umount2", os.fsencode(target), DETACH | _UMOUNT_NOFOLLOW, about=target)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOENT):
            raise


def remove(target: Path) -> None:
    """Unmount `target` and remove the folder.

    Removing it also detaches the copies that other mount namespaces took, any of which would
    keep the file system alive.
    """
    unmount(target)
    with suppress(FileNotFoundError):
        target.rmdir()


def is_mounted(path: Path) -> bool:
    return os.path.ismount(path)


def below(folder: Path) -> list[str]:
    """What is mounted at or below `folder`."""
    targets = (line.split()[4] for line in Path("/proc/self/mountinfo").read_text().splitlines())
    return [target for target in targets if Path(target).is_relative_to(folder.resolve())]


def enter_private_namespace() -> None:
    """From here on, this process's mounts are its own."""
    libc.call("unshare", libc.CLONE_NEWNS)
    libc.call("mount", None, b"/", None, _MS_REC | _MS_SLAVE, None)


@contextmanager
def user_namespace(uid_map: str, gid_map: str) -> Iterator[int]:
    """A descriptor for a new user namespace with these maps, for idmapped mounts."""
    with held_user_namespace(uid_map, gid_map) as (path, _):
        namespace = os.open(path, os.O_RDONLY)
    with closing(namespace):
        yield namespace


@contextmanager
def held_user_namespace(uid_map: str, gid_map: str, owner: int = 0) -> Iterator[tuple[Path, int]]:
    """The path of a new one, and the process that holds it. runc reads that process's maps.

    What is used inside it, such as inotify, counts against the limits of the host's user `owner`.
    """
    # Some hosts let only a process with this capability make one.
    as_owner = ["setpriv", f"--reuid={owner}", "--inh-caps=+sys_admin", "--ambient-caps=+sys_admin"]
    # Only a process can make one. The echo from `cat` says that it has.
    with subprocess.Popen(
        [*as_owner * bool(owner), "unshare", "--user", "cat"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
    ) as holder:
        assert holder.stdin is not None
        assert holder.stdout is not None
        holder.stdin.write(b".")
        if (answer := holder.stdout.read(1024)) != b".":
            raise OSError(f"Cannot make a user namespace: {(answer or b'').decode().strip()}")
        Path(f"/proc/{holder.pid}/uid_map").write_text(uid_map)
        Path(f"/proc/{holder.pid}/gid_map").write_text(gid_map)
        yield Path(f"/proc/{holder.pid}/ns/user"), holder.pid


@contextmanager
def acting_as(host_id: int) -> Iterator[None]:
    """Give this thread another file system user and group, but keep root's capabilities."""
    bits = libc.prctl(libc.PR_GET_SECUREBITS)
    libc.prctl(libc.PR_SET_SECUREBITS, bits | _SECBIT_NO_SETUID_FIXUP)
    gid, uid = libc.call("setfsgid", host_id), libc.call("setfsuid", host_id)
    try:
        yield
    finally:
        libc.call("setfsuid", uid)
        libc.call("setfsgid", gid)
        libc.prctl(libc.PR_SET_SECUREBITS, bits)
