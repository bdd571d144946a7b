import gc
import os
import shutil
from pathlib import Path

import pytest

from tests.support.scheduling import take_longer_turns
from tests.support.server import Server

take_longer_turns()
# Collecting tests makes many objects and little garbage.
gc.set_threshold(20_000)


def pytest_collection_finish():
    """Or each full collection of garbage would walk every module that the tests import."""
    gc.freeze()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real server for the whole run. FORKYARD_TEST_SERVER names a running one's data folder."""
    if running := os.environ.get("FORKYARD_TEST_SERVER"):
        yield Server(running, int(Path(running, "port").read_text()), database_url="")
        return
    # Each template that a test makes gets warm sandboxes too, and hardly any of them is taken.
    started = Server(tmp_path_factory.mktemp("server") / "data", warm_sandboxes=1).start()
    yield started
    assert started.stop() == 0, started.log()
    shutil.rmtree(started.data_dir)


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """Makes servers of the module's own, for tests that would disturb the shared one."""
    made = []

    def make(**settings):
        made.append(Server(tmp_path_factory.mktemp("server") / "data", **settings))
        return made[-1]

    yield make
    for server in made:
        if server.process and server.process.poll() is None:
            server.stop()
        shutil.rmtree(server.data_dir, ignore_errors=True)


@pytest.fixture
def account(server):
    return server.new_user()


@pytest.fixture
def api(server, account):
    with server.client(account) as client:
        yield client
    # A new connection, because the test may have restarted the web process.
    with server.client(account) as client:
        for leftover in client.get("/sandboxes", params={"limit": 1000}).json().get("items", []):
            client.delete(f"/sandboxes/{leftover['id']}")


@pytest.fixture
def sandbox(api):
    created = api.post("/sandboxes")
    assert created.status_code == 201, created.text
    return created.json()
