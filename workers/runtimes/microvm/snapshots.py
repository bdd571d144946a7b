"""Saved memory: one file that never changes, so that all forks can map it.

It holds the guest's RAM, then the monitor's state, then a JSON description, then a footer.
"""

import json
import os
import struct
from dataclasses import asdict, dataclass
from pathlib import Path

from forkyard.config import MIB
from workers.linux import files
from workers.runtimes.microvm.driver import Shape

_MAGIC, _VERSION = b"forkyard-memory", 1
_FOOTER = struct.Struct("!15sBII")  # Magic, version, and the lengths of the two parts before it.


class Unusable(Exception):
    """Says why, as the end of a sentence."""


@dataclass(frozen=True)
class Description:
    fit: dict[str, str]
    shape: Shape
    layers: list[str]


def write(target: Path, ram: Path, state: bytes, description: Description) -> None:
    files.reflink(ram, target)
    text = json.dumps(asdict(description)).encode()
    with target.open("r+b") as file:
        # The monitor may have resized it.
        file.truncate(file.seek(description.shape.ram_mb * MIB))
        file.write(state + text + _FOOTER.pack(_MAGIC, _VERSION, len(state), len(text)))


def read_state(path: Path, wanted: Description) -> bytes:
    """Raises Unusable unless the snapshot fits."""
    try:
        with path.open("rb") as file:
            file.seek(-_FOOTER.size, os.SEEK_END)
            magic, version, state_size, text_size = _FOOTER.unpack(file.read())
            if magic != _MAGIC:
                raise ValueError
            if version != _VERSION:
                raise Unusable(f"it has format {version}, and this release reads {_VERSION}")
            file.seek(-_FOOTER.size - text_size - state_size, os.SEEK_END)
            state, found = file.read(state_size), json.loads(file.read(text_size))
    except (OSError, ValueError):
        raise Unusable("its file is damaged") from None
    for name, value in wanted.fit.items():
        if (saved := found["fit"].get(name)) != value:
            raise Unusable(f"it was saved with {name} {saved}, and this host has {value}")
    if (found["shape"], found["layers"]) != (asdict(wanted.shape), wanted.layers):
        raise Unusable("it was saved on a machine of another size or template")
    return state
