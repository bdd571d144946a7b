import pytest

from tests.fuzz.world import World
from tests.support.offline import only_loopback


@pytest.fixture(scope="module")
def world(server, servers):
    """A server that can dial no address that the fuzzer makes up.

    The shared `server` is asked for because its start builds the base template, with a network.
    """
    with only_loopback():
        isolated = servers(
            requests_per_minute=1_000_000, max_sandboxes_per_user=12, warm_sandboxes=1
        ).start()
        with isolated.client(account := isolated.new_user(admin=True)) as api:
            yield World(isolated, account, api)
        assert isolated.stop() == 0, isolated.log()
