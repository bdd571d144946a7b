import pytest

from tests.desktop.support import new_desk


@pytest.fixture(scope="package")
def desk(server):
    """One desktop for all of these tests. Each closes the windows that it opens."""
    with server.client(account := server.new_user()) as api:
        made = new_desk(server, account, api)
        yield made
        api.delete(made.path)
