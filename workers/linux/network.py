"""Setting up a network namespace from outside, so that nothing in it needs CAP_NET_ADMIN."""

import fcntl
import os
import socket
import struct
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from guest.network import routing
from workers.linux import libc

_CLONE_NEWNET = 0x40000000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 0x1


def route_to_agent(namespace: int) -> None:
    if os.path.samestat(os.fstat(namespace), os.stat("/proc/self/ns/net")):
        raise OSError("The sandbox has no network namespace of its own")
    _install(lambda: libc.call("setns", namespace, _CLONE_NEWNET))


def probe() -> None:
    """Raises OSError if this kernel cannot route a sandbox."""

    def enter_a_new_one() -> None:
        libc.call("unshare", _CLONE_NEWNET)
        with socket.socket() as any_socket:
            fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))

    _install(enter_a_new_one)


def _install(enter: Callable[[], object]) -> None:
    def inside() -> None:
        enter()
        with (
            _netlink(socket.NETLINK_ROUTE) as routes,
            _netlink(routing.NETLINK_NETFILTER) as filters,
        ):
            routing.install(routes, filters)

    # Only the thread enters, and it ends there.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(inside).result()


def _netlink(protocol: int) -> socket.socket:
    return socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, protocol)
