"""`sudo`, where gVisor ignores set-user-id bits: the agent runs the real one in this one's place.

This sends its standard streams, its folder and a request, then a byte for each signal that it
gets. The answer is one byte, the exit code.
"""

import os
import signal
import socket
import sys
from contextlib import suppress

ADDRESS = "\0forkyard-sudo"
LENGTH_BYTES = 4
RELAYED = (
    *(signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM),
    *(signal.SIGUSR1, signal.SIGUSR2, signal.SIGWINCH),
)


def main() -> int:
    # Not os.environ, to which Python adds.
    with open("/proc/self/environ", "rb") as file:
        variables = [each for each in file.read().split(b"\0") if each]
    arguments = map(os.fsencode, sys.argv[1:])
    request = b"\0".join([b"%d" % os.umask(0), b"%d" % len(variables), *variables, *arguments])
    with socket.socket(socket.AF_UNIX) as agent:
        agent.connect(ADDRESS)
        fds = [0, 1, 2, os.open("/proc/self/cwd", os.O_PATH)]
        socket.send_fds(agent, [len(request).to_bytes(LENGTH_BYTES)], fds)
        agent.sendall(request)

        def relay(number: int, _: object) -> None:
            with suppress(OSError):
                agent.send(bytes([number]))

        for number in RELAYED:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, relay)
        return (agent.recv(1) or b"\1")[0]


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        sys.exit(f"sudo: the sandbox's agent cannot run it: {error.strerror}")
