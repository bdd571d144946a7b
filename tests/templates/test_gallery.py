"""The starters, built from the real package mirrors unless this machine has them cached."""

import pytest

from tests.support.rest import read, sh
from tests.support.server import eventually

RUNS = {
    "data-science": ("python analysis.py && test -s iris.png", "Accuracy"),
    "node-vite": ("curl -sf --retry 20 --retry-all-errors localhost:5173", "/@vite/client"),
    "python": ("python main.py && ruff check && pytest", "1 passed"),
    "c": ("make run && gdb --version", "43 47"),
}


@pytest.mark.timeout(900)
def test_each_starter_runs_at_once(server):
    with server.client(server.new_user()) as api:
        listed = {
            each["name"] for each in api.get("/templates").json()["items"] if not each["owner"]
        }
        assert listed == {"base", "desktop", *RUNS}
        made = [api.post("/sandboxes?wait=false", json={"template": name}).json() for name in RUNS]

        for sandbox, (name, (command, expected)) in zip(made, RUNS.items(), strict=True):
            assert sandbox["template"] == name
            eventually(lambda sandbox=sandbox: read(api, sandbox)["state"] != "starting", 800)
            assert read(api, sandbox)["problem"] is None
            assert expected in sh(api, sandbox, command)
            api.delete(f"/sandboxes/{sandbox['id']}")
