import secrets

import pytest

from bench.systems.s3 import BUCKET
from tests.support import s3
from workers import stores


@pytest.fixture(scope="package")
def s3_server(tmp_path_factory):
    with s3.running(tmp_path_factory.mktemp("s3") / "data") as running:
        yield running


@pytest.fixture
def link(s3_server):
    """The way to the S3 server. It is whole again after the test."""
    yield s3_server
    s3_server.restore()


@pytest.fixture(params=["folder", "s3"])
def store(request, db, tmp_path, monkeypatch):
    """An empty store, which `workers.archive` uses in this process."""
    url = f"file://{tmp_path}/store"
    if request.param == "s3":
        for name, value in request.getfixturevalue("link").env.items():
            monkeypatch.setenv(name, value)
        url = f"s3://{BUCKET}/{secrets.token_hex(4)}"
    chosen = stores.at(url)
    monkeypatch.setattr(stores, "current", lambda: chosen)
    return chosen
