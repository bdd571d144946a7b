import secrets
from contextlib import ExitStack

import pytest

from tests.accounts.visitor import PASSWORD, Visitor, twice


@pytest.fixture
def new_visitor(server):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(Visitor(server))


@pytest.fixture
def visitor(new_visitor):
    return new_visitor()


@pytest.fixture(scope="session")
def admin(server):
    """The REST client of an admin."""
    return server.client(server.new_user(admin=True))


@pytest.fixture
def name():
    return f"user-{secrets.token_hex(4)}"


@pytest.fixture
def member(admin, new_visitor, name):
    """A signed-in visitor called `name`, whose password is PASSWORD."""
    visitor = new_visitor()
    visitor.submit(admin.post("/invitations").json()["url"], username=name, **twice(PASSWORD))
    return visitor
