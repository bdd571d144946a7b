"""Which runtime a sandbox gets. None ever falls back to another, which might isolate less."""

from django.contrib.auth.models import User
from django.dispatch import Signal
from pydantic import BaseModel, Field

from forkyard.config import MICROVMS, RUNTIMES, config
from sandboxes import placement
from sandboxes.errors import Invalid
from sandboxes.models import Host, Sandbox

_ISOLATION = {"container": 0, "gvisor": 1, **dict.fromkeys(MICROVMS, 2)}

# Sent with a supervised `sandbox`. Whoever supervises it answers with the runtime that it needs.
supervised = Signal()


class Runtime(BaseModel):
    name: str
    available: bool
    problem: str | None = Field(description="Why it is not available. Only an admin gets details.")
    is_default: bool
    is_emulated: bool = Field(description="Its CPU is emulated, so programs run much slower.")
    keeps_processes: bool = Field(description="Through a fork, a checkpoint, a stop or an archive.")
    isolation: int = Field(description="A sandbox can move to one that is as high, or higher.")


def offered(user: User | None) -> list[Runtime]:
    """Least isolated first."""
    hosts = placement.usable() or list(Host.objects.all())
    found = []
    for name in RUNTIMES:
        reports = [host.runtimes[name] for host in hosts if name in host.runtimes]
        unoffered = {"problem": "No host offers it."}
        report = min(reports, key=lambda each: bool(each["problem"]), default=unoffered)
        problem = None if name == "container" else report["problem"] or None
        if problem and not (user and user.is_superuser):  # It may name the host's files.
            problem = "It is not set up on this server. An admin can see why."
        found.append(
            Runtime(
                name=name,
                available=not problem,
                problem=problem,
                is_default=name == config().default_runtime,
                is_emulated=bool(report.get("is_emulated")),
                keeps_processes=name in MICROVMS,
                isolation=_ISOLATION[name],
            )
        )
    return found


def require(name: str, user: User | None = None) -> str:
    """The name, if a sandbox can be given it now."""
    if name == "container":
        return name
    known = {each.name: each for each in offered(user)}
    if name not in known:
        cause = f"This server has no runtime {name!r}."
    elif problem := known[name].problem:
        cause = f"The {name} runtime is not available. {problem.rstrip('.')}."
    else:
        return name
    usable = ", ".join(each.name for each in known.values() if each.available)
    raise Invalid("runtime_unavailable", f"{cause} These are available: {usable}.")


def is_weaker(name: str, than: str) -> bool:
    return _ISOLATION[name] < _ISOLATION[than]


def falls_short(name: str, least: str) -> bool:
    """An emulated microVM is no security boundary, so it does not stand in for one."""
    if is_weaker(name, least):
        return True
    could_be_emulated = name == "qemu" and least not in ("container", "qemu")
    return could_be_emulated and any(each.is_emulated for each in offered(None))


def at_least(name: str, least: str) -> str:
    """For a new disk. One that exists moves only to a stronger runtime: see `for_copy`."""
    return least if falls_short(name, least) else name


def strongest(*names: str) -> str:
    """The first of those that isolate most."""
    return max(names, key=_ISOLATION.__getitem__)


def due(sandbox: Sandbox) -> str:
    """The runtime of its next start: its own, unless its supervisor has come to need more."""
    answers = supervised.send(Sandbox, sandbox=sandbox) if sandbox.is_supervised else []
    return strongest(sandbox.runtime, *(name for _, name in answers if name))


def for_copy(source: Sandbox, user: User, wanted: str | None = None) -> str:
    """The runtime of whatever gets the source's disk.

    Never a weaker one: the host's kernel would mount a disk that a microVM was free to corrupt.
    """
    least = due(source)
    if wanted in RUNTIMES and falls_short(wanted, least):
        detail = f"A fork of a {least} sandbox cannot use {wanted}, which isolates less."
        raise Invalid("runtime_too_weak", detail)
    return require(least if wanted is None else wanted, user)
