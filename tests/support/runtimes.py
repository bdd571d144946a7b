"""Fixtures that run a test once on each runtime."""

import pytest

from forkyard.config import MICROVMS, RUNTIMES
from tests.support import host
from tests.support.server import eventually

# One size, because a microVM of a new size has to boot.
SIZE = {"cpus": 1, "memory_mb": 512}


def require(server, name):
    """Everything but Firecracker can be installed anywhere, so nothing else is skipped."""
    if name == "firecracker" and "FORKYARD_FIRECRACKER" not in server.env:
        pytest.skip("FORKYARD_FIRECRACKER names no binary. See docs/firecracker.md.")
    if name in MICROVMS and problem_of(server, name):
        server.forkyard("prepare-microvms")
        eventually(lambda: not problem_of(server, name))
    assert not problem_of(server, name)
    return name


def problem_of(server, name):
    query = "SELECT json_extract(runtimes, ?) FROM sandboxes_host"
    return host.query(server, query, f"$.{name}.problem")[0]


@pytest.fixture(params=RUNTIMES)
def runtime(server, request):
    return require(server, request.param)


@pytest.fixture(params=MICROVMS)
def microvm(server, request):
    return require(server, request.param)
