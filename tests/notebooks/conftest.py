import pytest

from tests.datapath.support import Box


@pytest.fixture(scope="package")
def box(server):
    """Shared, so each test uses names of its own."""
    with Box.created(server, server.new_user(), env={"GREETING": "hello"}) as shared:
        yield shared


@pytest.fixture(scope="package")
def extras(box):
    """Installed by a cell, as a user would, and imported by the same kernel with no restart."""
    code = "%pip install -q bash_kernel tqdm ipywidgets\nimport bash_kernel"
    assert box.post("/code", code=code, context="pip").json()["status"] == "ok"
    box.sh("python -m bash_kernel.install")
    box.api.delete(f"{box.url}/code/contexts/pip")
