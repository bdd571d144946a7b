"""`python -m guest.gvisor MEMORY_BYTES MAX_PROCESSES OWN_SUDO`: be process 1 under gVisor.

Descriptor 3 is a socket on which the host passes in each connection to the agent.
"""

import gc
import os
import sys

from guest import deferred


def main() -> None:
    if os.getpid() != 1:
        sys.exit("The guest agent runs only as PID 1 of a sandbox.")
    memory_bytes, max_processes, own_sudo = map(int, sys.argv[1:])
    gc.disable()
    deferred.install()
    from guest.gvisor import booting

    booting.run(3, memory_bytes, max_processes, bool(own_sudo))


if __name__ == "__main__":
    main()
