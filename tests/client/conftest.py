import os
import subprocess

import pytest

from forkyard.client import Forkyard
from tests.client.relay import Relay
from tests.support.server import FORKYARD


@pytest.fixture(autouse=True)
def config_home(tmp_path, monkeypatch):
    """No test may find the login of whoever runs it."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.delenv("FORKYARD_URL", raising=False)
    monkeypatch.delenv("FORKYARD_API_KEY", raising=False)
    return tmp_path / "config"


@pytest.fixture(scope="package")
def key(server):
    return server.new_user().key


@pytest.fixture(scope="package")
def client(server, key):
    with Forkyard(server.url, key) as client:
        yield client
        for leftover in client.list():
            leftover.delete()


@pytest.fixture(scope="package")
def box(client):
    return client.create(name="shared box")


@pytest.fixture
def relay(server):
    with Relay(server.port) as relay:
        yield relay


@pytest.fixture
def signed_in(server, key, config_home):
    """The environment of a user's shell."""
    return os.environ | {"FORKYARD_URL": server.url, "FORKYARD_API_KEY": key}


@pytest.fixture
def forkyard(signed_in, tmp_path):
    def run(*arguments, stdin=b"", exits=0, env=signed_in):
        command = [*FORKYARD, *arguments]
        done = subprocess.run(
            command, input=stdin, env=env, cwd=tmp_path, capture_output=True, timeout=60
        )
        assert done.returncode == exits, done.stderr
        assert b"Traceback" not in done.stderr
        return done

    return run
