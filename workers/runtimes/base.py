"""The contract that every runtime keeps.

A runtime holds no state in memory: any process on the host can take over at any point.
"""

import enum
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Spec:
    sandbox_id: str
    hostname: str
    template_version: str
    cpus: float
    memory_mb: int
    beneath: tuple[str, ...] = ()
    """The versions whose images `template_version` is laid over, topmost first."""
    shown: tuple[str, ...] = ()
    """Those of all these that a build's guest also sees by themselves, to compare with."""
    gives_way: bool = False
    """It gets only the CPU time that others leave."""
    is_new: bool = False
    """Its disk is blank, so a runtime may replace that with one that it has booted before."""


@dataclass(frozen=True)
class Started:
    kept_processes: bool = False
    why_not: str = ""
    """Set if there was saved memory that could not be used."""


@dataclass(frozen=True)
class Writes:
    written_bytes: int
    unwritten_bytes: int


@dataclass(frozen=True)
class Usage:
    cpu_s: float
    memory_bytes: int
    disk_bytes: int
    on_host: tuple[int, int] | None = None
    """The same two as the host counts them, where those above are only a guest's word."""


@dataclass(frozen=True)
class Availability:
    problem: str | None = None
    """Why it does not work on this host, and the remedy."""
    is_emulated: bool = False


class Status(enum.Enum):
    ABSENT = "absent"
    RUNNING = "running"
    PAUSED = "paused"
    BROKEN = "broken"  # It died, or a start or stop was cut short. `stop` clears it up.


class Runtime(Protocol):
    def availability(self) -> Availability:
        """Cheap enough to ask every second."""

    def start(self, spec: Spec) -> Started:
        """Boot an absent sandbox on its disk, and return once its guest answers.

        Memory that is saved beside the disk is resumed if it can be, and is gone afterwards.
        On failure, leave it absent and raise an error that says why.
        """

    def stop(self, sandbox_id: str, *, gracefully: bool = True) -> None:
        """Make it absent, from any status, with all that it wrote safe on its disk."""

    def suspend(self, sandbox_id: str) -> None:
        """Like a graceful `stop`, but save its memory beside its disk if the runtime can."""

    def pause(self, sandbox_id: str) -> None:
        """Stop scheduling its processes."""

    def resume(self, sandbox_id: str) -> None:
        """Undo `pause`."""

    def status(self, sandbox_id: str) -> Status: ...

    def present(self) -> list[str]:
        """The ids of all sandboxes that are not absent."""

    def still_disk(
        self, sandbox_id: str, memory_to: Path | None = None
    ) -> AbstractContextManager[None]:
        """Within the block its disk's image is consistent and unchanging, whatever its status.

        Afterwards `memory_to` holds its memory as of that instant, if it had any to be saved.
        """

    def is_stuck(self, sandbox_id: str) -> bool:
        """Whether a `still_disk` block is open, perhaps because its process died."""

    def unstick(self, sandbox_id: str) -> None:
        """End a `still_disk` block whose process died."""

    def writes(self, sandbox_id: str) -> Writes:
        """What it has sent to its disk since it started, and what it has yet to flush."""

    def usage(self, sandbox_id: str) -> Usage:
        """CPU time since it started, and memory and disk now. OSError if it is not running."""
