import shutil

import pytest

from tests.datapath.support import Box
from tests.network import outside as outside_servers
from tests.support.server import Server

MAX_CONNECTIONS = 40


@pytest.fixture(scope="package")
def outside(tmp_path_factory):
    with outside_servers.running(tmp_path_factory.mktemp("outside")) as servers:
        yield servers


@pytest.fixture(scope="package")
def server(tmp_path_factory, outside):
    """It knows only the test's names, all of which lead to loopback. `*.ok.test` is allowed."""
    made = Server(
        tmp_path_factory.mktemp("server") / "data",
        egress_allow_private=f"*.ok.test, host.forkyard.internal:{outside.http.port}",
        max_connections=MAX_CONNECTIONS,
    )
    made.env["SSL_CERT_FILE"] = str(outside.bundle)
    yield made.start(outside.prefix)
    assert made.stop() == 0
    assert "Traceback" not in made.log(), made.log()
    shutil.rmtree(made.data_dir)


@pytest.fixture
def box(server, account):
    with Box.created(server, account) as created:
        yield created
