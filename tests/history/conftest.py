import pytest

from tests.history.support import TimeBox


@pytest.fixture(scope="module")
def owner(server):
    return server.new_user()


@pytest.fixture(scope="module")
def shared_box(server, owner):
    with TimeBox.created(server, owner) as box:
        yield box


@pytest.fixture
def box(shared_box):
    """The module's sandbox, with an empty home."""
    shared_box.sh("find /home/user -mindepth 1 -delete", user="root")
    return shared_box
