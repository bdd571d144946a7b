"""`python -m workers.images.filling IMAGE MAX_BYTES` unpacks standard input into a blank image.

The tar stream comes from a sandbox, so it is hostile. Before reading any of it, this process
gives up root and makes the image its root folder. The mount is attached nowhere, and ends with
the process.
"""

import os
import resource
import sys
from pathlib import Path

from guest.images.extracting import Extractor
from guest.protocol import StreamError
from workers.linux import libc, loop, mounts

_CLONE_NEWUSER = 0x10000000
_MAX_MEMORY = 1024**3
_MAX_CPU_S = 900
# Just below the ranges that sandboxes get.
_ID_MAP = f"0 {0x4FFF_0000} 65536"


def main(image: Path, max_bytes: int) -> None:
    with mounts.user_namespace(_ID_MAP, _ID_MAP) as namespace:
        with loop.device(image) as device:
            options = {"source": device, "noinit_itable": None}
            root = mounts.detached("ext4", options, mounts.NO_DEV | mounts.NO_SUID, namespace)
        libc.call("setns", namespace, _CLONE_NEWUSER)
    resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY, _MAX_MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (_MAX_CPU_S, _MAX_CPU_S))
    os.setgroups([])
    os.setresgid(0, 0, 0)
    os.setresuid(0, 0, 0)
    extractor = Extractor(root, max_bytes)
    # From here on, an import would find the sandbox's files in place of Python's own.
    sys.meta_path.clear()
    os.rmdir("/lost+found")
    extractor.extract(sys.stdin.buffer, is_oci_layer=False)
    libc.call("syncfs", os.open("/", os.O_RDONLY))


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), int(sys.argv[2]))
    except StreamError as error:
        sys.exit(f"{error.code}: {error.detail}")
    except Exception as error:  # Printing a traceback would read source files from the image.
        sys.exit(f"{type(error).__name__}: {error}")
