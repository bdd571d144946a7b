"""`forkyard hosts`."""

from forkyard.config import RUNTIMES, SetupError
from sandboxes import placement
from sandboxes.actions import hosts


def run(verb: str | None, name: str | None) -> None:
    if verb and not name:
        raise SetupError(f"Name the host to {verb}.")
    if verb == "remove" and name:
        hosts.remove(None, name)
    elif name:
        hosts.drain(None, name, verb == "drain")
    rows = [("HOST", "STATE", "AWAKE", "SANDBOXES", "FREE MEMORY", "RUNTIMES")]
    for host in placement.overview():
        awake, total = (str(vars(host)[count]) for count in ("awake", "total"))
        runtimes = ",".join(filter(host.offers, RUNTIMES))
        state = placement.state_of(host)
        rows.append((host.name, state, awake, total, f"{host.free_memory_mb} MB", runtimes))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
