"""The two processes of a microVM: its monitor, confined, and the host's end of its wire.

This runs for every start and stays for as long as the microVM does, so it imports little.
"""

from typing import TypedDict


class Confinement(TypedDict):
    """What a driver asks for. Paths that start a pair are the jail's."""

    command: list[str]
    root: str
    """Where the jail is made, relative to an empty folder that the command starts in."""
    is_entered: bool
    """If not, the command runs as root, and must enter the jail and drop its privileges itself."""
    readable: dict[str, str]
    devices: list[str]
    wire: str


class Plan(Confinement):
    cgroup: str
    folder: str
    user_id: int
    """The monitor's. The relay has the next."""
    writable: dict[str, str]
    sockets: list[str]
    """Where the relay listens, by destination."""
