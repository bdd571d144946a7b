"""One process at a time works on a sandbox or a chore. A lease ends when its process dies."""

import fcntl
import hashlib
import os
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from forkyard.config import config
from workers.linux.files import closing


@contextmanager
def lease(subject: str) -> Iterator[bool]:
    """Yields whether this caller got the lease. It never waits."""
    # Each subject has its own byte of one file, so there is nothing to clean up.
    offset = int.from_bytes(hashlib.sha256(subject.encode()).digest()[:7])
    byte = struct.pack("hhqqi4x", fcntl.F_WRLCK, os.SEEK_SET, offset, 1, 0)
    with closing(os.open(config().run_dir / "leases", os.O_RDWR | os.O_CREAT, 0o600)) as fd:
        try:
            fcntl.fcntl(fd, fcntl.F_OFD_SETLK, byte)
        except BlockingIOError:
            held = False
        else:
            held = True
        yield held


@contextmanager
def turn(subject: str, report: Callable[[float], None]) -> Iterator[None]:
    """Waits for the lease. `report` may raise to give up."""
    while True:
        with lease(subject) as held:
            if held:
                yield
                return
        report(0)
        time.sleep(0.1)
