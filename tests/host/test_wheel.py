"""A wheel, installed outside the checkout, is the whole product."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.rest import create, fork, sh
from tests.support.server import PLAIN_HTTP

CHECKOUT = Path(__file__).parents[2]
UV = CHECKOUT / ".tools/bin/uv"
NOT_IN_A_CLONE = shutil.ignore_patterns(
    ".*_cache", ".git", ".tools", ".venv", "node_modules", "app"
)


@pytest.mark.timeout(900)
def test_a_wheel_builds_with_no_node_and_runs_from_a_private_folder(tmp_path, servers):
    clone, venv, no_node = tmp_path / "clone", tmp_path / "venv", tmp_path / "no-node"
    shutil.copytree(CHECKOUT, clone, ignore=NOT_IN_A_CLONE)
    no_node.mkdir()
    for name in ("node", "npm"):
        (no_node / name).symlink_to("/bin/false")

    # With this umask the unprivileged user may read none of what is installed.
    script = f"""
        set -e; umask 077; PATH={no_node}:$PATH
        {UV} export --quiet --frozen --no-default-groups --no-emit-project --no-hashes -o locked.txt
        {UV} build --quiet --python {sys.executable}
        {UV} venv --quiet --python {sys.executable} {venv}
        {UV} pip install --quiet --python {venv} --link-mode copy -c locked.txt dist/*.whl
    """
    subprocess.run(["sh", "-c", script], cwd=clone, check=True)
    shutil.rmtree(clone)
    server = servers()
    server.command = [str(venv / "bin/forkyard")]
    # Or each of its processes would compile all that it imports.
    server.env.pop("PYTHONDONTWRITEBYTECODE", None)
    server.start(from_nothing=True)

    with server.client(server.new_user()) as api:
        sandbox = create(api)
        sh(api, sandbox, "echo from a wheel > file")
        assert sh(api, fork(api, sandbox)[0], "cat file") == "from a wheel"
    with httpx.Client(base_url=server.url, **PLAIN_HTTP) as browser:
        scripts = re.findall(r'src="(/static/\S+\.js)"', browser.get("/docs/api").text)
        assert {browser.get(script).status_code for script in scripts} == {200}
    assert server.stop() == 0
