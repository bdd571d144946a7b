import re


def host_bytes(*names: str) -> int:
    """The sum of these lines of /proc/meminfo."""
    with open("/proc/meminfo", "rb", buffering=0) as file:
        sizes = re.findall(rf"(?m)^(?:{'|'.join(names)}): +(\d+)", file.read().decode())
    return sum(map(int, sizes)) * 1024
