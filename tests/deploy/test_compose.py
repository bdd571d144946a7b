"""compose.yaml and deploy/configure."""

import json
import os
import re
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from bench.systems.s3 import SEAWEED
from tests.classrooms.support import ok, write
from tests.deploy import sample
from tests.deploy.stack import (
    COMPOSE,
    HOST,
    PREVIEWS,
    SERVICE_ID,
    ThroughProxy,
    checkout,
    configure,
    parse,
    stack,
)
from tests.support import rest
from tests.support.server import CHECKOUT, Account, eventually
from workers.linux import mounts

pytestmark = pytest.mark.skipif(
    not (COMPOSE.exists() and SEAWEED.exists()),
    reason="scripts/test installs Compose, Caddy and SeaweedFS only if there is micromamba",
)


def test_there_is_no_secret_until_configure_makes_it_and_then_it_lasts(tmp_path):
    def secrets_of(project):
        return {path.name: path.read_text() for path in project.glob("deploy/private/*_*")}

    one, other = checkout(tmp_path / "one"), checkout(tmp_path / "other")
    assert "Run deploy/configure first" in parse(one).stderr
    assert "is not a lower-case host name" in configure(one, "https://x", PREVIEWS).stderr
    assert "is not a PEM file" in configure(one, HOST, PREVIEWS, "none", "none").stderr
    for project in (one, other):
        assert configure(project, HOST, PREVIEWS).returncode == 0
    before = secrets_of(one)
    assert len(before) == 6
    assert not before.items() & secrets_of(other).items()
    assert (one / "deploy/private").stat().st_mode & 0o077 == 0

    with (one / ".env").open("a") as settings:
        settings.write("FORKYARD_OPEN_SIGNUP=true\n")
    (pem := tmp_path / "pem").write_text("-----BEGIN CERTIFICATE-----\n")
    assert configure(one, "new.test", PREVIEWS, pem, pem).returncode == 0

    assert secrets_of(one) == before
    parsed = parse(one).stdout
    services = json.loads(parsed)["services"]
    assert services["web"]["environment"]["FORKYARD_URL"] == "https://new.test"
    assert services["web"]["environment"]["FORKYARD_OPEN_SIGNUP"] == "true"
    assert services["proxy"]["environment"]["PROXY_TLS"] == "/tls/certificate.pem /tls/key.pem"
    assert not re.search(r"[0-9a-f]{64}", parsed)
    assert {name for name, each in services.items() if "ports" in each} == {"proxy", "web"}
    assert [port["target"] for port in services["web"]["ports"]] == [22222]


@pytest.mark.timeout(900)
def test_a_school_moves_in_works_through_a_restart_and_moves_out(tmp_path, servers):
    """From SQLite and a folder to PostgreSQL and S3, and back."""
    subprocess.run([sys.executable, "-B", CHECKOUT / "scripts/build_base.py"], check=True)
    project = checkout(tmp_path / "project")
    configure(project, HOST, PREVIEWS)
    # Saving `base` would take longer than all the rest.
    with (project / ".env").open("a") as settings:
        settings.write("FORKYARD_BACKUP_EVERY_S=never\nFORKYARD_WARM_SANDBOXES=0\n")
    (backups := project / "backups").mkdir()
    facts = sample.unpack(sample.SAMPLES[0], backups)

    with stack(project) as compose:
        _move_in(compose)
        compose.up(*compose.services)
        for name in compose.services:
            compose.wait_until_healthy(name)
        authority = compose.volume("proxy") / "caddy/pki/authorities/local/root.crt"
        trusting = ssl.create_default_context(cafile=authority)

        def client(account=None):
            return httpx.Client(
                base_url=f"https://{HOST}/api/v1",
                headers={"Authorization": f"Bearer {account.key}"} if account else {},
                transport=ThroughProxy(verify=trusting),
                timeout=120,
                trust_env=False,
            )

        sample.check(client, facts)
        for name in ("web", "gateway", "beat"):
            _assert_powerless(compose.state(name)["pid"])
        with client() as browser:
            _assert_sees_https(browser)
        with client(Account(**facts["teacher"])) as api:
            fingerprint = ok(api.get("/ssh"))["fingerprint"]
            _work_through_a_restart(compose, api)
            write(api, facts["sandbox"], {"story": "moved"})
            (base,) = compose.volume("data").glob(f"templates/{'?' * 16}.img")
            base.unlink()
            result = compose.exec("worker", "forkyard", "backup", "/backups/out")
            assert result.returncode == 3, result.stderr
            (gap,) = result.stderr.splitlines()[1:]
            assert f"Template version {base.stem} is left out" in gap
        assert not [name for name in compose.services if "Traceback" in compose.log(name)]

        compose.stop("worker")
        result = compose.run("worker", "forkyard", "shut-down")
        assert result.returncode == 0, result.stderr
        assert mounts.below(compose.host_run) == [str(compose.host_run)]
        compose.stop("redis")
        for name in ("web", "beat"):
            assert "Redis is not answering" in compose.health(name).stderr
        compose.stop("gateway")
        assert "Nothing answers" in compose.run("gateway", "forkyard", "health", "gateway").stderr
    shutil.rmtree(project / "volumes")

    server = servers(database_url="", warm_sandboxes=0)
    server.copy_empty_database()
    server.forkyard("restore", str(backups / "out"))
    key = (project / "deploy/private/secret_key").read_text().strip()
    assert server.config.secret_key_path.read_text() == key
    with server.start().client(Account(**facts["teacher"])) as api:
        assert sample.text(api, facts["sandbox"], "story") == "moved"
        # The stack's key was derived. Here it is a file.
        assert ok(api.get("/ssh"))["fingerprint"] == fingerprint != facts["ssh_fingerprint"]


def _move_in(compose):
    def restore(*options):
        return compose.run("worker", "forkyard", "restore", "/backups/backup", *options)

    compose.up("postgres", "redis", "s3")
    compose.wait_until_healthy("postgres")
    compose.wait_until_healthy("s3")
    assert "--print-key" in restore().stderr
    (compose.project / "deploy/private/secret_key").write_text(restore("--print-key").stdout)
    result = restore()
    assert result.returncode == 0, result.stderr
    assert "FORKYARD_SSH_HOST_KEY_FILE" in result.stderr


def _assert_powerless(pid):
    supervisor = psutil.Process(pid)
    for process in (supervisor, *supervisor.children()):
        assert set(process.uids()) == {SERVICE_ID}
        assert "CapBnd:\t0000000000000000" in Path(f"/proc/{process.pid}/status").read_text()


def _assert_sees_https(browser):
    """Django asks where a form came from only over https."""
    page = browser.get(f"https://{HOST}/login", follow_redirects=True)
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)[1]
    form = {"data": {"csrfmiddlewaretoken": token}}
    assert browser.post(page.url, **form, headers={"X-Forwarded-Proto": "http"}).status_code == 403
    assert browser.post(page.url, **form, headers={"Referer": str(page.url)}).status_code == 200


def _work_through_a_restart(compose, api):
    sandbox = rest.create(api)
    write(api, sandbox, {"index.html": "before"})
    # Not a service, which would be started again.
    job = rest.sh(api, sandbox, "python -m http.server 8000 >/dev/null 2>&1 & echo $!")
    url = ok(api.post(f"/sandboxes/{sandbox['id']}/previews", json={"port": 8000}))["url"]
    assert url.startswith(f"https://8000-{sandbox['id']}.{PREVIEWS}")
    eventually(lambda: api.get(url).text == "before")

    compose.stop("worker")
    # Nothing of the old container's own is left.
    for root in compose.project.glob("bundles/worker-*"):
        shutil.rmtree(root)
    write(api, sandbox, {"index.html": "after"})
    assert api.get(url).text == "after"
    assert compose.health("web").returncode == 0
    compose.up("worker")
    compose.wait_until_healthy("worker")

    assert "http.server" in rest.sh(api, sandbox, f"cat /proc/{job}/cmdline")
    assert rest.history(api, sandbox).count("running") == 1
    # The new worker can freeze a disk that the old one mounted.
    (fork,) = rest.fork(api, sandbox)
    assert rest.sh(api, fork, "cat index.html") == "after"
    ok(api.delete(f"/sandboxes/{fork['id']}"))
    assert os.path.ismount(next(compose.host_run.glob(f"*/containers/{sandbox['id']}/disk")))
    ok(api.delete(f"/sandboxes/{sandbox['id']}"))
