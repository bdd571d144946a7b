import os

import pytest
from e2b import Sandbox

from tests.e2b.support import variables


@pytest.fixture(scope="package")
def account(server):
    return server.new_user()


@pytest.fixture(scope="package")
def api(server, account):
    with server.client(account) as client:
        yield client
        for leftover in client.get("/sandboxes").json()["items"]:
            client.delete(f"/sandboxes/{leftover['id']}")


@pytest.fixture(scope="package", autouse=True)
def environment(server, account, api):
    """Without it the SDKs would call E2B's own servers."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("E2B_")]:
            patch.delenv(name)
        for name, value in variables(server, account).items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="package")
def box(environment):
    """For tests that leave it running."""
    with Sandbox.create(timeout=3600, envs={"OF_THE_SANDBOX": "1"}) as made:
        yield made
