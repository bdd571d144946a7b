"""Debian root file systems, built from the package mirror with no image registry."""

import os
import re
import subprocess
import tempfile
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

from forkyard.config import SetupError, config
from workers.gateway import authority

SUITE = "trixie"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
# For a host that reaches PyPI and npm only through mirrors.
_REGISTRIES = ("pip_index_url", "npm_config_registry")
# The script trusts what the host trusts, by a file that is gone again when it has run.
_SETUP_HOOKS = (
    'cp "$FORKYARD_AUTHORITIES" "$1/tmp/host.crt"',
    'echo "I: running the set-up script"; '
    'PIP_CERT=/tmp/host.crt NODE_EXTRA_CA_CERTS=/tmp/host.crt chroot "$1" sh -s <"$FORKYARD_SETUP"',
    'rm "$1/tmp/host.crt"',
)
# A build that is cut short is thrown away, so dpkg need not sync each file. In a sandbox it must.
_NO_SYNCING = (
    "--dpkgopt=force-unsafe-io",
    '--customize-hook=sed -i /force-unsafe-io/d "$1/etc/dpkg/dpkg.cfg.d/99mmdebstrap"',
)

# What is happening now, and how much of the whole is done, from 0 to 1.
Report = Callable[[str, float], None]


def bootstrap(
    root: Path, variant: str, packages: Sequence[str], report: Report, setup: Path | None = None
) -> None:
    mirror = config().debian_mirror.rstrip("/")
    hooks = [f"--customize-hook={hook}" for hook in _SETUP_HOOKS] if setup else []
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
        *(_NO_SYNCING if variant != "extract" else ()),
        *hooks,
        *(SUITE, str(root)),
        f"deb {mirror} {SUITE} main",
        f"deb {mirror} {SUITE}-updates main",
        f"deb {mirror}-security {SUITE}-security main",
    ]
    env = {
        name: value
        for name, value in os.environ.items()
        if name == "PATH" or name.lower().endswith("_proxy") or name.lower() in _REGISTRIES
    }
    with tempfile.NamedTemporaryFile() as trusted:
        Path(trusted.name).write_bytes(authority.host_bundle())
        env |= {"FORKYARD_SETUP": str(setup), "FORKYARD_AUTHORITIES": trusted.name}
        _run(command, env, report, f"Are {mirror}, PyPI and npm" if setup else f"Is {mirror}")


def _run(command: list[str], env: dict[str, str], report: Report, sources: str) -> None:
    with subprocess.Popen(
        command,
        env=env,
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
            f"Building a Debian root failed. {sources} reachable, and is there room in "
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
        if line.startswith("I: running the set-up script"):
            return "Installing language servers", 1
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
