"""What the kernel says that a server or a sandbox holds on this machine."""

import contextlib
import os
import sqlite3
from pathlib import Path

import psutil
import psycopg

from workers.linux.cgroups import Cgroup


def cgroup(server, sandbox):
    return Cgroup(f"forkyard-{server.config.instance}/{sandbox['id']}")


def pool_dir(server):
    native = server.data_dir / "pool"
    return native if native.exists() else server.config.run_dir / "pool"


def disk_image(server, sandbox):
    return pool_dir(server) / "disks" / f"{sandbox['id']}.img"


def held(server, sandbox=None):
    """Every mount, loop device, cgroup, id range and run-time file of the server or sandbox."""
    instance = server.config.instance
    found = [line.split()[4] for line in Path("/proc/self/mountinfo").read_text().splitlines()]
    for backing in Path("/sys/block").glob("loop*/loop/backing_file"):
        with contextlib.suppress(OSError):
            found.append(f"loop device on {backing.read_text().strip()}")
    for claim in Path("/run/forkyard/ids").glob("*"):
        with contextlib.suppress(OSError):
            found.append(f"id range of {os.readlink(claim)}")
    for pattern in (f"forkyard-{instance}", f"*/forkyard-{instance}"):
        for group in Path("/sys/fs/cgroup").glob(pattern):
            found += [str(group), *(str(child) for child in group.iterdir() if child.is_dir())]
    for folder in ("containers", "gvisor", "firecracker", "qemu", "guests", "oci"):
        found += map(str, (server.config.run_dir / folder).glob("*"))
    marks = [sandbox["id"]] if sandbox else [instance, str(server.data_dir)]
    return [item for item in found if any(mark in item for mark in marks)]


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@contextlib.contextmanager
def transaction(server):
    """Yields a function that runs a statement on the server's database. `?` is a parameter."""
    if url := server.env.get("FORKYARD_DATABASE_URL"):
        with psycopg.connect(url, options="-c timezone=UTC") as database:
            yield lambda sql, *given: database.execute(
                sql.replace("%", "%%").replace("?", "%s"), given
            )
        return
    path = server.config.sqlite_path
    with contextlib.closing(sqlite3.connect(path, timeout=30)) as database, database:
        yield lambda sql, *given: database.execute(sql, given)


def query(server, sql, *parameters):
    """The first column of each row."""
    with transaction(server) as execute:
        cursor = execute(sql, *parameters)
        return [row[0] for row in cursor] if cursor.description else []
