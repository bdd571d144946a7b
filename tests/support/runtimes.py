"""Fixtures that run a test once on each runtime."""

import json
import os
import shutil

import pytest

from forkyard.config import MICROVMS, RUNTIMES, config
from tests.support import host
from tests.support.server import eventually
from workers.images import cache, debian

# One size, because a microVM of a new size has to boot.
SIZE = {"cpus": 1, "memory_mb": 512}
# Debian 12's runsc is too old, so the servers are pointed at Debian 13's, unpacked at first use.
RUNSC = config().cache_dir / f"runsc-{cache.key(debian.SUITE)}" / "runsc"
os.environ.setdefault("FORKYARD_RUNSC", str(RUNSC))


def require(server, name):
    """Everything but Firecracker can be installed anywhere, so nothing else is skipped."""
    if name == "firecracker" and "FORKYARD_FIRECRACKER" not in server.env:
        pytest.skip("FORKYARD_FIRECRACKER names no binary. See docs/firecracker.md.")
    if name in MICROVMS and problem_of(server, name):
        server.forkyard("prepare-microvms")
        eventually(lambda: not problem_of(server, name))
    if name == "gvisor" and problem_of(server, name) and server.env["FORKYARD_RUNSC"] == str(RUNSC):
        cache.built(RUNSC.parent.name, unpack_runsc, lambda *_: None)
        eventually(lambda: not problem_of(server, name))
    assert not problem_of(server, name)
    return name


def unpack_runsc(folder):
    debian.bootstrap(folder / "root", "extract", ["runsc"], lambda *_: None)
    shutil.move(folder / "root/usr/bin/runsc", folder)
    shutil.rmtree(folder / "root")


def problem_of(server, name):
    (runtimes,) = host.query(server, "SELECT CAST(runtimes AS text) FROM sandboxes_host")
    return json.loads(runtimes).get(name, {}).get("problem")


@pytest.fixture(params=RUNTIMES)
def runtime(server, request):
    return require(server, request.param)


@pytest.fixture(params=MICROVMS)
def microvm(server, request):
    return require(server, request.param)
