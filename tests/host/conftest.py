import shutil

import pytest

from tests.support.server import Server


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
