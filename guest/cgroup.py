"""Facts about the sandbox's own cgroup, in version 2 or version 1."""

from guest.pipes import read_small_file


def oom_kills() -> int:
    """How many processes the kernel has killed for want of memory."""
    for line in _read("memory.events", "memory/memory.oom_control").splitlines():
        if line.startswith("oom_kill "):
            return int(line.split()[1])
    return 0


def max_processes() -> int | None:
    limit = _read("pids.max", "pids/pids.max").strip()
    return int(limit) if limit.isdecimal() else None


def process_count() -> int:
    """Threads and zombies count too, as they do for the limit."""
    return int(_read("pids.current", "pids/pids.current") or 0)


def _read(v2_name: str, v1_name: str) -> str:
    root = "/sys/fs/cgroup"
    return read_small_file(f"{root}/{v2_name}") or read_small_file(f"{root}/{v1_name}")
