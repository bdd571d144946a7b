"""What Forkyard and podman have in common, so that one piece of code measures both."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Output:
    """Of a command that succeeded. The times are readings of `time.perf_counter`."""

    text: str
    first_at: float
    finished_at: float


class Runner(Protocol):
    def run(self, command: str) -> Output:
        """Run `bash -c COMMAND` as `user` in /home/user. Raises BenchError if it fails."""


class Box(Runner, Protocol):
    def fork(self) -> AbstractContextManager[Runner]:
        """A copy of the disk to run commands on. It is deleted after the block."""

    def checkpoint(self) -> AbstractContextManager[Runner]:
        """The disk, kept as it is. Each command runs on a new copy of that."""


class Provider(Protocol):
    def run_in_new(self, command: str) -> Output:
        """Create a box, run the command in it, and delete it."""

    def box(self) -> AbstractContextManager[Box]:
        """A running box. It is deleted after the block."""

    def flush(self) -> None:
        """Write out whatever the host has yet to write for it."""

    def disk_used(self) -> list[int]:
        """The bytes in use, for each layer of storage under its boxes."""
