"""Setting gVisor's kernel up from inside, and taking the host's connections."""

import asyncio
import ctypes
import os
import socket

from guest import agent
from guest.gvisor import limits, redirecting, sudo_server
from guest.tasks import run_in_background

_PR_CAPBSET_DROP = 24
_CAP_NET_ADMIN, _CAP_NET_RAW = 12, 13


def run(door_fd: int, memory_bytes: int, max_processes: int, own_sudo: bool) -> None:
    door = socket.socket(fileno=door_fd)
    door.set_inheritable(False)
    door.setblocking(False)
    redirecting.install()
    # No program gets these, even as root.
    for capability in (_CAP_NET_ADMIN, _CAP_NET_RAW):
        if ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, ctypes.c_ulong(capability), 0, 0, 0):
            raise PermissionError(f"Cannot give up capability {capability}")
    loop = agent.start()
    limits.enforce(loop, memory_bytes, max_processes)
    if own_sudo:
        sudo_server.listen(loop)
    else:
        sudo_server.remove_link()
    loop.add_reader(door, _let_in, door)
    agent.carry_on(loop)


def _let_in(door: socket.socket) -> None:
    try:
        data, fds, _, _ = socket.recv_fds(door, 1, 1)
    except BlockingIOError:
        return
    if not data:  # Nobody could reach this sandbox again. The host notices that it has ended.
        os._exit(1)
    for fd in fds:
        os.set_inheritable(fd, False)
        run_in_background(_serve(socket.socket(fileno=fd)))


async def _serve(connection: socket.socket) -> None:
    await asyncio.get_running_loop().connect_accepted_socket(agent.new_link, connection)
