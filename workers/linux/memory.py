from pathlib import Path


def host_bytes(*names: str) -> int:
    """The sum of these lines of /proc/meminfo."""
    lines = (line.split() for line in Path("/proc/meminfo").read_text().splitlines())
    return sum(int(line[1]) * 1024 for line in lines if line[0].removesuffix(":") in names)
