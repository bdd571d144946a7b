"""Installations that earlier releases wrote, which every later one must open.

Each holds a data folder, a backup of it, and the ids and keys in it. Never replace one. To add one:

    sudo .venv/bin/python -m tests.deploy.sample tests/deploy/samples/NUMBER.tar.xz
"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.classrooms.support import Class, ok, write
from tests.support import rest
from tests.support.server import Account, Server
from tests.templates.support import TOOLS
from workers.images import templates

SAMPLES = sorted(Path(__file__).with_name("samples").glob("*.tar.xz"))
SECRET = "the sample's secret"
REGISTER = """
from forkyard import data_folder
data_folder.open_data_folder()
from sandboxes.models import Template
from sandboxes.templates import versions
versions.add(Template.objects.create(name="tiny"), "tiny", recipe_hash="tiny")
"""


def unpack(sample, folder):
    subprocess.run(["tar", "-xf", sample, "--no-same-owner", "-C", folder], check=True)
    return json.loads((folder / "facts.json").read_text())


def text(api, sandbox, path):
    response = api.get(f"/sandboxes/{sandbox['id']}/files", params={"path": path})
    assert response.status_code == 200, response.text
    return response.text


def check(client, facts):
    """`client` makes a REST client from an account."""
    with client(Account(**facts["teacher"])) as api:
        sandbox = facts["sandbox"]
        assert ok(api.get("/me"))["admin"] is True
        assert rest.read(api, sandbox)["state"] == "archived"
        assert text(api, sandbox, "story") == "later"
        assert text(api, sandbox, "/etc/motd") == "tiny\n"
        (earlier,) = rest.fork(api, sandbox, checkpoint=facts["checkpoint"])
        assert text(api, earlier, "story") == "earlier"
        # The template's shell is an empty file.
        (busybox,) = TOOLS.glob("**/bin/busybox")
        shell = {"params": {"path": "/bin/sh", "user": "root"}, "content": busybox.read_bytes()}
        ok(api.put(f"/sandboxes/{earlier['id']}/files", **shell))
        assert rest.sh(api, earlier, "echo $TOKEN") == SECRET
        ok(api.delete(f"/sandboxes/{earlier['id']}"))
        assert ok(api.get(f"/classrooms/{facts['classroom']}"))["name"] == "CS 1"
        embed = ok(api.get(f"/embeds/{facts['embed']}"))
        assert "later" in api.get(api.base_url.join(f"/e/{embed['id']}")).text
    with client(Account(**facts["student"])) as api:
        work = ok(api.post(f"/assignments/{facts['assignment']}/start"))
        assert text(api, work["sandbox"], "task") == "Count to ten."


def _add_tiny_template(server, scratch):
    root = scratch / "root"
    for folder in ("bin", "etc", "home/user", "root", "tmp"):
        (root / folder).mkdir(parents=True)
    shutil.chown(root / "home/user", 1000, 1000)
    (root / "etc/passwd").write_text("root:x:0:0::/root:\nuser:x:1000:1000::/home/user:\n")
    (root / "etc/group").write_text("root:x:0:\nuser:x:1000:\n")
    (root / "bin/sh").touch(0o755)
    (root / "etc/motd").write_text("tiny\n")
    mkfs = ["mkfs.ext4", "-q", "-L", templates.FORMAT_LABEL, "-b", "4096", "-O", "^has_journal"]
    subprocess.run([*mkfs, "-d", root, server.data_dir / "templates/tiny.img", "1M"], check=True)
    env = server.env | {"DJANGO_SETTINGS_MODULE": "forkyard.settings"}
    subprocess.run([sys.executable, "-c", REGISTER], env=env, check=True)


def _fill(server):
    teacher, student = server.new_user(admin=True), server.new_user()
    with server.client(teacher) as api, server.client(student) as students_api:
        ok(api.put("/secrets/TOKEN", json={"value": SECRET}))
        sandbox = rest.create(api, template="tiny", disk_mb=64, secrets=["TOKEN"])
        write(api, sandbox, {"story": "earlier"})
        checkpoint = rest.checkpoint(api, sandbox, name="earlier")
        write(api, sandbox, {"story": "later"})
        embed = ok(api.post("/embeds", json={"sandbox": sandbox["id"]}))
        room = Class(server, api, template="tiny", disk_mb=256)
        code = room.record["settings"]["code"]
        ok(students_api.post("/memberships", json={"code": code, "name": "Ada"}))
        assignment = room.assign({"task": "Count to ten."})
        room.publish(assignment)
        for each in (sandbox, assignment["source"]):
            rest.act(api, each, "archive")
        return {
            "teacher": vars(teacher),
            "student": vars(student),
            "sandbox": {"id": sandbox["id"]},
            "checkpoint": checkpoint["id"],
            "classroom": room.record["id"],
            "assignment": assignment["id"],
            "embed": embed["id"],
            "ssh_fingerprint": ok(api.get("/ssh"))["fingerprint"],
        }


def make(target, scratch):
    server = Server(scratch / "data", warm_sandboxes=0, database_url="").start()
    try:
        (base,) = (server.data_dir / "templates").iterdir()
        _add_tiny_template(server, scratch)
        (scratch / "facts.json").write_text(json.dumps(_fill(server), indent=1))
    finally:
        server.stop()
    # It is far too large to keep, so the backup reports it as left out.
    base.unlink()
    result = server.run("backup", str(scratch / "backup"))
    assert result.stderr.count("left out") == 1, result.stderr
    with tarfile.open(target, "x:xz") as packed:
        for name in ("facts.json", "data/format", "data/app", "data/archive", "backup"):
            packed.add(scratch / name, name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        make(Path(sys.argv[1]), Path(temporary))
