"""Debian root file systems, built from the package mirror with no image registry."""

import os
import re
import subprocess
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

from forkyard.config import SetupError, config

SUITE = "trixie"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")

# What is happening now, and how much of the whole is done, from 0 to 1.
Report = Callable[[str, float], None]


def bootstrap(
    root: Path, variant: str, packages: Sequence[str], report: Report, setup: Path | None = None
) -> None:
    mirror = config().debian_mirror.rstrip("/")
    hooks = ['--customize-hook=chroot "$1" sh -s <"$FORKYARD_SETUP"'] if setup else []
    command = [
        # With its own namespaces, the build's mounts and stray daemons end when it does.
        *("setpriv", "--pdeathsig", "KILL"),
        *("unshare", "--mount", "--pid", "--mount-proc", "--kill-child"),
        *("mmdebstrap", "--verbose", "--mode=root", "--format=directory", f"--variant={variant}"),
        f"--keyring={KEYRING}",
        f"--include={','.join(packages)}",
        '--aptopt=Acquire::Retries "5"',
        "--dpkgopt=path-exclude=/usr/share/doc/*",
        "--dpkgopt=path-include=/usr/share/doc/*/copyright",
        "--dpkgopt=path-exclude=/usr/share/locale/*",
        "--dpkgopt=path-exclude=/usr/share/man/*/*",
        *hooks,
        *(SUITE, str(root)),
        f"deb {mirror} {SUITE} main",
        f"deb {mirror} {SUITE}-updates main",
        f"deb {mirror}-security {SUITE}-security main",
    ]
    proxies = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    with subprocess.Popen(
        command,
        env={"PATH": os.environ["PATH"], "FORKYARD_SETUP": str(setup), **proxies},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        umask=0o022,
    ) as build:
        assert build.stdout is not None
        tail: deque[str] = deque(maxlen=15)
        meter = _Meter()
        try:
            for line in build.stdout:
                tail.append(f"  {line}")
                if step := meter.read(line):
                    report(*step)
        except BaseException:
            build.kill()
            raise
    if build.returncode != 0:
        raise SetupError(
            f"Building a Debian root failed. Is {mirror} reachable, and is there room in "
            f"{config().cache_dir}? The build ended with:\n{''.join(tail).rstrip()}"
        )


class _Meter:
    """Progress from apt's output. It fetches, unpacks and sets up each package."""

    # The essential packages come in a round of their own, before apt counts the rest.
    _FIRST_ROUND_SHARE = 0.15
    _VERBS = {"Get": "Downloading", "Unpacking": "Unpacking", "Setting up": "Setting up"}

    def __init__(self) -> None:
        self._rounds = 0
        self._steps = 1
        self._done = 0

    def read(self, line: str) -> tuple[str, float] | None:
        if counted := re.search(r"(\d+) newly installed", line):
            self._rounds += 1
            self._steps, self._done = 3 * max(int(counted[1]), 1), 0
        step = re.match(r"(Get):\d+ \S+ \S+ \S+ (\S+)|(Unpacking|Setting up) ([^\s:]+)", line)
        if not step or not self._rounds:
            return ("Reading the package lists", 0) if line.startswith("I: running apt") else None
        self._done += 1
        share = min(self._done / self._steps, 1)
        first = self._FIRST_ROUND_SHARE
        fraction = first * share if self._rounds == 1 else first + (1 - first) * share
        return f"{self._VERBS[step[1] or step[3]]} {step[2] or step[4]}", fraction
