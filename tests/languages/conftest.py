import pytest

from tests.datapath.support import Box


@pytest.fixture(scope="package")
def box(server):
    """Small, and with no network. Shared, so each test uses a folder of its own."""
    options = {"memory_mb": 512, "network": {"egress": "none"}}
    with Box.created(server, server.new_user(), **options) as shared:
        yield shared


@pytest.fixture(autouse=True)
def _close_sockets(box):
    yield
    box.close_sockets()
