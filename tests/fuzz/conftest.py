import os
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.fuzz.world import World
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


@pytest.fixture(scope="module")
def world(server, servers):
    """A server that can dial no address that the fuzzer makes up.

    The shared `server` is asked for because its start builds the base template, with a network.
    """
    with only_loopback():
        isolated = servers(requests_per_minute=1_000_000, max_sandboxes_per_user=12).start()
        with isolated.client(account := isolated.new_user(admin=True)) as api:
            yield World(isolated, account, api)
        assert isolated.stop() == 0, isolated.log()
