import pytest

from tests.ssh.support import Laptop
from tests.support.rest import create


@pytest.fixture(scope="package")
def laptop(server, tmp_path_factory):
    """With a sandbox that all these tests share."""
    with server.client(server.new_user()) as api:
        api.put("/secrets/TOKEN", json={"value": "hush"}).raise_for_status()
        sandbox = create(api, name="my box", env={"COLOUR": "green"}, secrets=["TOKEN"])
        yield Laptop(tmp_path_factory.mktemp("laptop"), api, sandbox)
        api.delete(f"/sandboxes/{sandbox['id']}")


@pytest.fixture
def own_laptop(api, sandbox, tmp_path):
    """For a test that spoils its user or its sandbox."""
    return Laptop(tmp_path, api, sandbox)
