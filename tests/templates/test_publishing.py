"""Saving a sandbox as a template, and what becomes of templates afterwards."""

import os

from tests.support.rest import act, create, fork, problem, sh
from tests.support.server import eventually
from tests.templates.support import build, versions

WORK = r"""
mkdir -p .ssh app/data && cd app && git init -q
git remote add origin https://me:hush-remote@example.org/app.git
echo hush-key >~/.ssh/id_ed25519; echo hush-typed >~/.bash_history; echo hush-env >.env
echo '//example.org/:_authToken=hush-npm' >>~/.npmrc; echo hush-chosen >data/answers.csv
mkdir ../kept; echo wanted >../kept/.env; echo hush-tmp >/tmp/scratch
echo hush-deleted >hush-name; sync hush-name; rm hush-name
echo code >main.py; ln main.py twin.py; ln -s main.py link; mkfifo pipe; truncate -s 100M holes
printf odd >$'caf\xe9'
sudo sh -c 'rm /usr/bin/jq; mv /usr/share/nano /usr/share/moved; chmod 4711 /usr/bin/zip
  rm -r /etc/vim; mkdir /etc/vim; touch /etc/vim/new; rm -r /etc/skel; echo file >/etc/skel'
"""
SURVEY = """
cd /; sudo find etc/vim etc/skel usr/share/moved usr/share/nano usr/bin/jq usr/bin/zip \
  home/user/app/{*.py,link,pipe,holes,caf*} -printf '%p %y %m %u %l\n' \
  -type f -printf '%s %Ts\n' 2>&1 | sort | cat -v
"""


def image_of(server, version):
    return server.data_dir / "templates" / f"{version['id']}.img"


def written_bytes(image):
    with image.open("rb") as file:
        offset, data = 0, b""
        try:
            while True:
                start = os.lseek(file.fileno(), offset, os.SEEK_DATA)
                offset = os.lseek(file.fileno(), start, os.SEEK_HOLE)
                data += os.pread(file.fileno(), offset - start, start)
        except OSError:
            return data


def test_a_template_has_the_live_files_and_nothing_private(strict_server, account, api):
    api.put("/secrets/TOKEN", json={"value": "hush-secret"})
    service = {"name": "mark", "command": "touch /dev/shm/started"}
    source = create(api, env={"MINE": "hush-variable"}, secrets=["TOKEN"], services=[service])
    sh(api, source, WORK)
    choices = {
        "exclude": ["*.csv", "/usr/share/zoneinfo/Asia"],
        "keep": ["kept/.env", "~/app/.git"],
    }
    choices["exclude"].append("drafts/**")
    sh(api, source, "mkdir drafts; echo hush-draft >drafts/one")

    preview = api.post(f"/sandboxes/{source['id']}/publish-preview", json=choices).json()
    built = build(api, "app", sandbox={"id": source["id"], **choices})

    reasons = {
        item["path"].removeprefix("/home/user/"): item["reason"] for item in preview["items"]
    }
    assert reasons == {
        ".ssh": "credentials",
        "app/.env": "credentials",
        ".bash_history": "history",
        ".npmrc": "logins",
        "app/.git/config": "logins",
        "app/data/answers.csv": "chosen",
        "/usr/share/zoneinfo/Asia": "chosen",
        "drafts/one": "chosen",
        "/tmp/scratch": "temporary",
        ".sudo_as_admin_successful": "temporary",
    }
    assert built["left_out"] == preview
    assert sh(api, source, "cat .ssh/* app/.env") == "hush-key\nhush-env"
    (version,) = versions(api, built)
    assert version["size_bytes"] < 8 * 2**20
    blocks = written_bytes(image_of(strict_server, version))
    assert b"wanted" in blocks
    assert b"hush" not in blocks

    with strict_server.client(strict_server.new_user()) as other:
        name = f"{account.name}/app"
        problem(other.post("/sandboxes", json={"template": name}), 422, "unknown_template")
        assert name not in other.get("/templates").text
        api.patch(f"/templates/{built['template_id']}", json={"shared": True})
        problem(other.delete(f"/templates/{built['template_id']}"), 404, "template_not_found")
        other.put("/secrets/THEIRS", json={"value": "hush-default", "default": True})
        copy = create(other, template=name, disk_mb=64)
        assert copy["template"] == name
        assert sh(other, copy, SURVEY) == sh(api, source, SURVEY)
        assert sh(other, copy, "stat -c %h app/main.py; cat .npmrc kept/.env").split() == [
            *("2", "prefix=/home/user/.local", "wanted")
        ]
        assert sh(other, copy, "git -C app remote get-url origin") == "https://example.org/app.git"
        sh(other, copy, "! env | grep hush && test ! -e /usr/share/zoneinfo/Asia")
        eventually(lambda: sh(other, copy, "ls /dev/shm") == "started")
        other.delete(f"/sandboxes/{copy['id']}")


def test_sandboxes_outlast_their_versions_and_images_do_not(strict_server, api):
    def save(source, text):
        sh(api, source, f"rm -f only-*; echo {text} >note; echo was-{text} >only-{text}")
        built = build(api, "notes", sandbox={"id": source["id"]})
        return built, versions(api, built)[0], create(api, template="notes")

    _, one, on_one = save(create(api), "one")
    _, two, on_two = save(fork(api, on_one)[0], "two")
    built, three, on_three = save(on_two, "three")

    assert [version["number"] for version in versions(api, built)] == [3, 2]
    assert sh(api, on_three, "cat note; ls only-*") == "three\nonly-three"
    assert sh(api, create(api, template="notes@2"), "cat note") == "two"
    problem(api.post("/sandboxes", json={"template": "notes@1"}), 422, "unknown_template")
    api.delete(f"/templates/{built['template_id']}/versions/3")
    assert create(api, template="notes")["template_version"] == two["id"]

    assert api.delete(f"/templates/{built['template_id']}").status_code == 204
    problem(api.post("/sandboxes", json={"template": "notes"}), 422, "unknown_template")
    act(api, on_one, "stop")
    for sandbox in api.get("/sandboxes").json()["items"]:
        if sandbox["id"] != on_one["id"]:
            api.delete(f"/sandboxes/{sandbox['id']}")
    eventually(lambda: not any(image_of(strict_server, each).exists() for each in (two, three)))
    eventually(lambda: not (strict_server.config.run_dir / "templates" / one["id"]).exists())
    assert sh(api, on_one, "cat note") == "one"


def test_an_admin_can_share_a_template_but_not_use_it_before(strict_server, account, api):
    built = build(api, "course", commands={"run": ["touch here"]})
    name = f"{account.name}/course"

    with strict_server.client(strict_server.new_user(admin=True)) as admin:
        problem(admin.post("/sandboxes", json={"template": name}), 422, "unknown_template")
        assert name in admin.get("/all-templates").text
        admin.patch(f"/all-templates/{built['template_id']}", json={"shared": True})
        assert name in admin.get("/templates").text
        problem(admin.get(f"/builds/{built['id']}/log"), 404, "build_not_found")
