from functools import partial

import pytest

from tests.mcp.support import connect
from tests.support import rest


@pytest.fixture(scope="package")
def account(server):
    return server.new_user()


@pytest.fixture(scope="package")
def api(server, account):
    with server.client(account) as client:
        yield client
        for leftover in client.get("/sandboxes").json()["items"]:
            client.delete(f"/sandboxes/{leftover['id']}")


@pytest.fixture(scope="package")
def sandbox(api):
    """One for all of these tests."""
    return rest.create(api, network={"egress": "none"})


@pytest.fixture
def agent(server, account, sandbox):
    """Not yet connected, because the client must be entered and left in one task."""
    return partial(connect, server, account.key, sandbox["id"])
