"""`python -m guest --listen-fd N`: serve links on an inherited listening socket."""

import gc
import os
import sys

from guest import deferred


def main() -> None:
    match sys.argv[1:]:
        case ["--listen-fd", number] if number.isdecimal():
            listen_fd = int(number)
        case _:
            sys.exit("usage: python -m guest --listen-fd N")
    if os.getpid() != 1:
        sys.exit(
            "The guest agent runs only as PID 1 of a sandbox: "
            "it edits /etc/hosts, and signals every process when it shuts down."
        )

    gc.disable()  # Until the agent is up. Imports make no garbage, and collecting slows them.
    deferred.install()
    from guest import agent

    agent.run(listen_fd)


if __name__ == "__main__":
    main()
