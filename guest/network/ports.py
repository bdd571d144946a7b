"""The ports that programs in the sandbox listen on, and connections to them from outside."""

import asyncio
import os
import socket
import sys
from contextlib import suppress

from guest import network, notebooks, pipes, processes
from guest.protocol import Message, Stream, StreamError, joining

MAX_PORTS = 256
_LISTEN = "0A"
_CONNECT_TIMEOUT_S = 10
_RETRY_PAUSE_S = 0.05
_LOOPBACKS = ("127.0.0.1", "::1")
_MAX_LAUNCH = 600
_FIRST_DYNAMIC_PORT = 32_768
_UNKNOWN: Message = {"program": None, "process": None}

# By socket inode. Finding one means reading every process's descriptors.
_programs: dict[str, Message] = {}


class _Listener:
    def __init__(self, fields: list[str]) -> None:
        address, port = fields[1].split(":")
        words = [int(address[at : at + 8], 16) for at in range(0, len(address), 8)]
        packed = b"".join(word.to_bytes(4, sys.byteorder) for word in words)
        self.address = socket.inet_ntop(socket.AF_INET6 if words[1:] else socket.AF_INET, packed)
        self.port = int(port, 16)
        self.uid = int(fields[7])
        self.inode = fields[9]


def _listeners() -> list[_Listener]:
    found = []
    for table in ("tcp", "tcp6"):
        with suppress(OSError), open(f"/proc/net/{table}") as rows:
            next(rows)
            for fields in map(str.split, rows):
                if fields[3] == _LISTEN:
                    found.append(_Listener(fields))
                elif not processes.ON_GVISOR:
                    # Linux puts listeners first, and then the host's whole table of connections.
                    break
    return [listener for listener in found if listener.port not in network.OWN_PORTS]


async def list_open(stream: Stream) -> Message:
    by_port = {listener.port: listener for listener in reversed(_listeners())}
    listeners = [by_port[port] for port in sorted(by_port)[:MAX_PORTS]]
    for gone in _programs.keys() - {listener.inode for listener in listeners}:
        del _programs[gone]
    if unknown := [listener for listener in listeners if listener.inode not in _programs]:
        await _find_programs(unknown)
    return {
        "items": [
            {"port": each.port, "address": each.address, **_programs.get(each.inode, _UNKNOWN)}
            for each in listeners
            if not _is_a_kernels_own(each)
        ]
    }


def _is_a_kernels_own(listener: _Listener) -> bool:
    """Jupyter's channels, as against a server that a cell has started."""
    is_kernel = _programs.get(listener.inode, _UNKNOWN).get("is_kernel", False)
    return listener.port >= _FIRST_DYNAMIC_PORT and bool(is_kernel)


async def _find_programs(listeners: list[_Listener]) -> None:
    from guest import users
    from guest.files.identity import as_user

    inodes = {listener.inode for listener in listeners}
    found = dict.fromkeys(inodes, _UNKNOWN)
    # Without CAP_SYS_PTRACE, only a process's own user may read its descriptors.
    for uid in {listener.uid for listener in listeners}:
        with suppress(StreamError):
            found |= await as_user(users.with_id(uid), _holders, inodes)
    _programs.update(found)


def _holders(inodes: set[str]) -> dict[str, Message]:
    links = {f"socket:[{inode}]": inode for inode in inodes}
    found: dict[str, Message] = {}
    for pid in processes.list_pids():
        with suppress(OSError):
            for fd in os.listdir(f"/proc/{pid}/fd"):
                with suppress(FileNotFoundError):
                    if inode := links.get(os.readlink(f"/proc/{pid}/fd/{fd}")):
                        found.setdefault(inode, _describe(pid))
    return found


def _describe(pid: int) -> Message:
    import shlex

    words = pipes.read_small_file(f"/proc/{pid}/cmdline").rstrip("\0").split("\0")
    line = " ".join(os.path.basename(word) if word[:1] == "/" else word for word in words)
    command, cwd = shlex.join(words), os.readlink(f"/proc/{pid}/cwd")
    # Unlike the label, these are of no use if they are cut short or mended.
    is_usable = len(os.fsencode(command + cwd)) <= _MAX_LAUNCH and (command + cwd).isprintable()
    return {
        "program": line.strip()[:120].encode(errors="replace").decode(),
        "process": {"pid": pid, "command": command, "cwd": cwd} if is_usable else None,
        "is_kernel": notebooks.CONNECTION_FILES in command,
    }


async def connect(stream: Stream, port: int, wait: bool) -> None:
    await joining.join(stream, await reach(stream, port, wait))


async def reach(stream: Stream, port: int, wait: bool) -> socket.socket:
    """With `wait`, a service that has just started gets time to open the port."""
    while not (connection := await _dial(port)):
        from guest import services

        if stream.closed or not (wait and services.may_soon_open(port)):
            raise StreamError("port_closed", f"Nothing in the sandbox listens on port {port}.")
        await asyncio.sleep(_RETRY_PAUSE_S)
    return connection


async def _dial(port: int) -> socket.socket | None:
    if port in network.OWN_PORTS:
        return None
    for address in _LOOPBACKS:
        if connection := await _try(address, port):
            return connection
    for listener in _listeners():
        if listener.port == port:
            return await _try(listener.address, port)
    return None


async def _try(address: str, port: int) -> socket.socket | None:
    try:
        connection = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    except OSError:
        return None
    try:
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        async with asyncio.timeout(_CONNECT_TIMEOUT_S):
            await asyncio.get_running_loop().sock_connect(connection, (address, port))
    except OSError:
        connection.close()
        return None
    return connection
