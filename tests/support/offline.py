"""Running with no network."""

import os
import socket
import subprocess
from contextlib import contextmanager

from workers.linux import libc

CLONE_NEWNET = 0x40000000


@contextmanager
def only_loopback():
    """This thread, and the processes that it starts, can reach nothing but each other."""
    outside = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
    libc.call("unshare", CLONE_NEWNET)
    try:
        subprocess.run(["/sbin/ip", "link", "set", "lo", "up"], check=True)
        assert not os.path.samestat(os.fstat(outside), os.stat("/proc/thread-self/ns/net"))
        assert socket.if_nameindex()[0][1] == "lo"
        yield
    finally:
        libc.call("setns", outside, CLONE_NEWNET)
        os.close(outside)
