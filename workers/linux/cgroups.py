"""One interface to a cgroup, on cgroup v2 and on the v1 and hybrid layouts."""

import contextlib
import errno
import os
import signal
from pathlib import Path

from workers.linux.files import wait_until

ROOT = Path("/sys/fs/cgroup")
_USED = ("cpu", "cpuacct", "freezer", "memory", "pids")
_EXIT_TIMEOUT_S = 30
_PF_KTHREAD = 0x00200000


def is_v2() -> bool:
    return (ROOT / "cgroup.controllers").exists()


def controllers() -> set[str]:
    if is_v2():
        return {"freezer", *(ROOT / "cgroup.controllers").read_text().split()}
    return {entry.name for entry in ROOT.iterdir() if (entry / "cgroup.procs").exists()}


class Cgroup:
    """It need not exist: one that does not has no processes."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._v2 = is_v2()

    def _file(self, controller: str, name: str) -> Path:
        return (ROOT if self._v2 else ROOT / controller) / self.name / name

    def _read(self, controller: str, name: str) -> str:
        try:
            return self._file(controller, name).read_text()
        except OSError:
            return ""

    def _table(self, controller: str, name: str) -> dict[str, int]:
        rows = (line.split() for line in self._read(controller, name).splitlines())
        return {key: int(value) for key, value in rows}

    def _hierarchies(self) -> set[Path]:
        return {self._file(controller, "").resolve() for controller in _USED}

    def create(self, memory_bytes: int, max_threads: int) -> None:
        for folder in self._hierarchies():
            folder.mkdir(parents=True, exist_ok=True)
        if self._v2:
            for parent in reversed(Path(self.name).parents):
                (ROOT / parent / "cgroup.subtree_control").write_text("+cpu +memory +pids")
        limit = "memory.max" if self._v2 else "memory.limit_in_bytes"
        self._file("memory", limit).write_text(str(memory_bytes))
        self._file("pids", "pids.max").write_text(str(max_threads))

    def join(self, pid: int = 0) -> None:
        for folder in self._hierarchies():
            (folder / "cgroup.procs").write_text(str(pid))

    def ready_the_kernel(self, pid: int) -> None:
        """Move in a process that does not matter, so that the next move anywhere need not wait.

        After a lull, a move between cgroups waits for an RCU grace period: 10 ms or more.
        """
        with contextlib.suppress(OSError):
            self._file("pids", "").mkdir(parents=True, exist_ok=True)
            self._file("pids", "cgroup.procs").write_text(str(pid))

    def limit_cpus(self, cpus: float | None) -> None:
        """Both versions count microseconds in a tenth of a second."""
        quota = cpus and round(cpus * 100_000)
        name, unlimited = ("cpu.max", "max") if self._v2 else ("cpu.cfs_quota_us", "-1")
        self._file("cpu", name).write_text(str(quota or unlimited))

    def pids(self) -> list[int]:
        """Without those outside this process's namespace, which version 2 lists as 0."""
        return [int(pid) for pid in self._read("freezer", "cgroup.procs").split() if pid != "0"]

    def evict_kernel_threads(self) -> None:
        """KVM in Linux 6.1 adds one for each guest, and a version 2 cgroup then never freezes."""
        for pid in self.pids():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                flags = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[6]
                if int(flags) & _PF_KTHREAD:
                    Cgroup("").join(pid)

    def is_frozen(self) -> bool:
        """True from the request on, even while some process has yet to stop."""
        if self._v2:
            return self._read("freezer", "cgroup.freeze").strip() == "1"
        return self._read("freezer", "freezer.state").strip() in ("FROZEN", "FREEZING")

    def set_frozen(self, frozen: bool) -> None:
        if self._v2:
            self._file("freezer", "cgroup.freeze").write_text(str(int(frozen)))
        else:
            self._file("freezer", "freezer.state").write_text("FROZEN" if frozen else "THAWED")

    def freeze(self, timeout_s: float) -> None:
        """Return once every process has stopped."""

        def has_stopped() -> bool:
            if self._v2:
                return bool(self._table("freezer", "cgroup.events")["frozen"])
            return self._read("freezer", "freezer.state").strip() == "FROZEN"

        self.set_frozen(True)
        wait_until(has_stopped, timeout_s, f"the processes of {self.name} to pause")

    def give_way(self) -> None:
        """Leave it a hundredth of the usual share of a busy CPU."""
        name, value = ("cpu.weight", "1") if self._v2 else ("cpu.shares", "10")
        self._file("cpu", name).write_text(value)

    def unwritten_bytes(self) -> int:
        """What its processes have written that has not reached a disk yet."""
        stats = self._table("memory", "memory.stat")
        names = ("file_dirty", "file_writeback") if self._v2 else ("dirty", "writeback")
        return sum(stats.get(name, 0) for name in names)

    def cpu_s(self) -> float:
        if self._v2:
            return self._table("cpu", "cpu.stat").get("usage_usec", 0) / 1e6
        return int(self._read("cpuacct", "cpuacct.usage") or 0) / 1e9

    def memory_bytes(self) -> int:
        """What it holds that the kernel cannot take back."""
        stats = self._table("memory", "memory.stat")
        return stats.get("anon" if self._v2 else "rss", 0) + stats.get("shmem", 0)

    def kill(self, timeout_s: float) -> None:
        """End every process in it, and wait until they have gone."""

        def emptied() -> bool:
            pids = self.pids()
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            # On v1 a frozen process does not act on SIGKILL.
            if pids and self.is_frozen():
                self.set_frozen(False)
            return not pids

        wait_until(emptied, timeout_s, f"the processes of {self.name} to end")

    def remove(self) -> None:
        def removed() -> bool:
            for hierarchy in [ROOT] if self._v2 else ROOT.iterdir():
                try:
                    (hierarchy / self.name).rmdir()
                except OSError as error:
                    # A process leaves `pids` as it starts to exit, and closing a KVM guest is slow.
                    if error.errno == errno.EBUSY:
                        return False
                    if error.errno not in (errno.ENOENT, errno.ENOTDIR):
                        raise
            return True

        wait_until(removed, _EXIT_TIMEOUT_S, f"the cgroup {self.name} to empty")
