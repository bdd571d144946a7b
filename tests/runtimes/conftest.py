import pytest

from tests.datapath.support import Box
from tests.support.rest import create
from tests.support.runtimes import SIZE, microvm, runtime

__all__ = ["microvm", "runtime"]


@pytest.fixture
def new(api, runtime):
    return lambda **options: create(api, runtime=runtime, **SIZE | options)


@pytest.fixture
def box_of(server, account, api):
    boxes = []

    def make(sandbox):
        boxes.append(Box(server, account, api, sandbox["id"]))
        return boxes[-1]

    yield make
    for box in boxes:
        box.close_sockets()
