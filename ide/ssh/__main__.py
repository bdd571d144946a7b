"""`python -m ide.ssh`. Until somebody connects it only holds the port, and loads nothing."""

import os
import select
import socket
import sys
import time
import warnings

from forkyard import ssh_port
from forkyard.config import config

_RETRY_S = 2


def _listen() -> socket.socket:
    """Waits for a port that is taken, since exiting would count as a server that cannot start."""
    last_failure = None
    while True:
        try:
            return ssh_port.listen()
        except OSError as error:
            if (failure := ssh_port.failure(error)) != last_failure:
                print(f"SSH {failure}. {ssh_port.REMEDY}", file=sys.stderr)
            last_failure = failure
        time.sleep(_RETRY_S)


def main() -> None:
    listener = _listen()
    if (port := listener.getsockname()[1]) != config().ssh_port:
        print(
            f"Port {config().ssh_port} is taken, so SSH is on port {port} for now. "
            "Set FORKYARD_SSH_PORT to choose one that lasts.",
            file=sys.stderr,
        )
    ssh_port.announce(port)
    select.select([listener], [], [])

    import django

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "forkyard.settings")
    django.setup()
    # It mentions algorithms that cryptography has deprecated, and that are not offered here.
    warnings.filterwarnings("ignore", module="asyncssh")
    from ide.ssh import server

    server.run(listener)


if __name__ == "__main__":
    main()
