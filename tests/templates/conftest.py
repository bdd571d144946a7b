import json
import os
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer

import pytest

from tests.support.server import Server, eventually, free_port
from tests.templates.support import HOST, LIMIT_MB, TOOLS, GitHandler, commit


@contextmanager
def serving(handler, port=0):
    with ThreadingHTTPServer(("127.0.0.1", port), handler) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield http
        http.shutdown()


@pytest.fixture(scope="package")
def ports():
    """The only ones on this machine that the server's sandboxes may reach."""
    return {name: free_port() for name in ("registry", "git", "redirector")}


@pytest.fixture(scope="package")
def strict_server(tmp_path_factory, ports):
    allowed = [f"{HOST}:{port}" for port in ports.values()]
    started = Server(
        tmp_path_factory.mktemp("server") / "data",
        egress_allow_private=",".join([*allowed, os.getenv("FORKYARD_EGRESS_ALLOW_PRIVATE", "")]),
        max_template_mb=LIMIT_MB,
        max_template_versions=2,
        max_templates_per_user=4,
        max_builds=1,
    ).start()
    yield started
    assert started.stop() == 0, started.log()
    assert "Traceback" not in started.log(), started.log()
    shutil.rmtree(started.data_dir)


@pytest.fixture
def account(strict_server):
    return strict_server.new_user()


@pytest.fixture
def api(strict_server, account):
    with strict_server.client(account) as client:
        yield client
        for leftover in client.get("/sandboxes").json()["items"]:
            client.delete(f"/sandboxes/{leftover['id']}")


@pytest.fixture(scope="package")
def registry(tmp_path_factory, ports):
    """Its port."""
    folder, port = tmp_path_factory.mktemp("registry"), ports["registry"]
    settings = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(folder)}},
        "http": {"addr": f"127.0.0.1:{port}"},
    }
    (folder / "config.yml").write_text(json.dumps(settings))
    command = [TOOLS / "usr/bin/docker-registry", "serve", folder / "config.yml"]

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as run,
    ):
        try:
            eventually(listens)
            yield port
        finally:
            run.terminate()


@pytest.fixture(scope="package")
def repository(tmp_path_factory, ports):
    """Commits files, and returns the repository's URL and the commit."""
    with serving(GitHandler, ports["git"]) as http:
        http.root = tmp_path_factory.mktemp("git")
        yield lambda name, *commit_options: (
            f"http://{HOST}:{ports['git']}/{name}/.git",
            commit(http.root, name, *commit_options),
        )
