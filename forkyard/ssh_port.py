"""The port that the SSH process listens on, and how other processes learn of it."""

import errno
import os
import socket
from pathlib import Path

from forkyard.config import config

REMEDY = "Change FORKYARD_SSH_PORT or FORKYARD_SSH_BIND. All but SSH works meanwhile."


def listen() -> socket.socket:
    """A port that the operator did not choose gives way to any free one."""
    settings = config()
    family = socket.AF_INET6 if ":" in settings.ssh_bind else socket.AF_INET
    try:
        return socket.create_server((settings.ssh_bind, settings.ssh_port), family=family)
    except OSError as error:
        if settings.own_ssh_port or error.errno != errno.EADDRINUSE:
            raise
    return socket.create_server((settings.ssh_bind, 0), family=family)


def failure(error: OSError) -> str:
    reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
    return f"cannot listen on {config().ssh_bind} port {config().ssh_port}: {reason}"


def announce(port: int) -> None:
    _note().write_text(f"{port} {os.getpid()}\n")


def current() -> int | None:
    """None unless the process is listening. One that was killed leaves its note behind."""
    try:
        port, pid = map(int, _note().read_text().split())
    except (OSError, ValueError):
        return None
    return port if os.path.exists(f"/proc/{pid}") else None


def _note() -> Path:
    return config().sockets_dir / "ssh.port"
