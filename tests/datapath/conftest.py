import pytest

from tests.datapath.support import Box


@pytest.fixture(scope="module")
def owner(server):
    return server.new_user()


@pytest.fixture(scope="module")
def shared_box(server, owner):
    with Box.created(server, owner) as box:
        yield box


@pytest.fixture
def box(shared_box):
    """The module's sandbox, with an empty home. Terminals are closed after each test."""
    shared_box.sh("find /home/user -mindepth 1 ! -name .bashrc -delete", user="root")
    yield shared_box
    shared_box.close_terminals()
