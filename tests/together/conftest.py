from contextlib import ExitStack

import pytest

from tests.datapath.support import Box


@pytest.fixture(scope="package")
def box(server):
    """Shared, so each test uses names of its own."""
    with Box.created(server, server.new_user()) as shared:
        yield shared


@pytest.fixture(autouse=True)
def _close_sockets(box):
    yield
    box.close_terminals()


@pytest.fixture
def guest_of(server):
    """Makes a new user's view of a sandbox, with a role in it or with none."""
    with ExitStack() as undo:

        def make(box, role=None):
            account = server.new_user()
            theirs = Box(server, account, undo.enter_context(server.client(account)), box.id)
            undo.callback(theirs.close_sockets)
            if role:
                shared = box.api.put(f"{box.url}/shares/{account.name}", json={"role": role})
                assert shared.status_code == 200, shared.text
            return theirs

        yield make
