import pytest

from tests.classrooms.support import Class


@pytest.fixture
def room(server, api):
    made = Class(server, api)
    yield made
    api.delete(made.url)
