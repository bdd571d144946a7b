"""OCI images, from a real registry and from archives."""

import encodings
import os
import subprocess
import sys
from base64 import b64encode
from http.server import BaseHTTPRequestHandler

import pytest

from tests.support import host
from tests.support.rest import act, create, problem, sh
from tests.support.server import eventually
from tests.templates.conftest import serving
from tests.templates.support import (
    HOST,
    LIMIT_MB,
    Image,
    build,
    busybox_layer,
    hard_link,
    symlink,
    tar,
    versions,
)
from workers.images import filling

# The first image on a machine waits for skopeo to be installed.
pytestmark = pytest.mark.timeout(600)


def upload(api, archive):
    response = api.put("/builds/archive?template=uploaded", content=archive, timeout=600)
    assert response.status_code == 201, response.text
    return response.json()


def test_an_image_with_no_python_glibc_bash_or_user_works(strict_server, api, registry):
    first = tar(
        *(("gone", b""), ("opaque/old", b""), ("was-folder/x", b""), ("data/a", b"linked")),
        *(("data/b", hard_link("data/a")), ("via", symlink("/data"))),
        ("far", {"uid": 1_000_000}),
    )
    second = tar(
        *((".wh.gone", b""), ("opaque/new", b""), ("opaque/.wh..wh..opq", b"")),
        *(("was-folder", b"file"), ("via/c", b""), ("opt/app/hello", b"#!/bin/sh\necho hi $WHO")),
    )
    image = Image(busybox_layer(), first, second, env=["PATH=/opt/app:/bin", "WHO=a=b", "HOME=/x"])

    api.timeout = 600
    tiny = build(api, "tiny", image={"name": image.push(registry, "tiny")})
    sandbox = create(api, template="tiny")

    assert sh(api, sandbox, "hello; id -un; echo $HOME") == "hi a=b\nuser\n/home/user"
    listing = sh(api, sandbox, "ls /gone /opaque /data /lib 2>/dev/null; cat /was-folder /data/b")
    assert listing.split() == ["/data:", "a", "b", "c", "/opaque:", "new", "filelinked"]
    assert len(set(sh(api, sandbox, "ls -i /data/a /data/b").split()[::2])) == 1
    box = f"/sandboxes/{sandbox['id']}"
    assert api.put(f"{box}/files?path=note", content=b"saved").is_success
    shown = {"cols": 80, "rows": 24, "command": "test -t 0 && cat note >seen"}
    assert api.post(f"{box}/terminals", json=shown).is_success
    eventually(lambda: api.get(f"{box}/files?path=seen").content == b"saved")

    # Both of its images come back from the archive, on a host that has neither.
    layer = build(api, "tiny-saved", sandbox={"id": sandbox["id"]})
    saved = create(api, template="tiny-saved")
    api.delete(box)
    act(api, saved, "archive")
    # So that their warm sandboxes go.
    host.query(strict_server, "UPDATE sandboxes_template SET used_at = NULL")
    for version in (*versions(api, tiny), *versions(api, layer)):
        mount = strict_server.config.run_dir / "templates" / version["id"]
        eventually(lambda mount=mount: not mount.exists())
        (strict_server.data_dir / "templates" / f"{version['id']}.img").unlink()
    assert sh(api, saved, "cat note; hello") == "savedhi a=b"


@pytest.mark.parametrize("layout", ["oci_archive", "docker_archive"])
def test_an_archive_with_no_shell_gets_one_and_stays_in_its_folder(api, layout):
    layer = tar(("../../up", b"1"), ("out", symlink("../../../..")), ("out/through", b"2"))

    built = upload(api, getattr(Image(layer), layout)())

    assert built["state"] == "succeeded", built
    assert sh(api, create(api, template="uploaded"), "cat /up /through") == "12"


def test_a_bad_archive_names_its_cause(strict_server, api):
    bomb = Image(tar(("zeros", bytes((LIMIT_MB + 1) * 2**20)))).oci_archive()
    for archive, cause in (
        (b"not a tar" * 100, "not a whole tar"),
        (tar(("etc/passwd", b"")), "docker export"),
        (Image(tar(("a", b"")), architecture="s390x").oci_archive(), "linux/s390x"),
        (bomb, f"more than {LIMIT_MB} MB"),
    ):
        assert cause in upload(api, archive)["problem"]["detail"]
    problem(api.put("/builds/archive?template=uploaded"), 422, "not_a_tar")
    eventually(lambda: not any(strict_server.config.uploads_dir.iterdir()))


def test_a_pull_obeys_the_egress_rules_through_a_redirect(api, ports):
    asked = []

    class Redirector(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.server.server_port)
            self.send_response(307)
            self.send_header("Location", f"http://{HOST}:{closed.server_port}{self.path}")
            self.end_headers()

        def log_message(self, *_):
            pass

    api.timeout = 600
    with serving(Redirector) as closed, serving(Redirector, ports["redirector"]):
        failed = build(api, "a", "failed", image={"name": f"{HOST}:{ports['redirector']}/a"})

    assert set(asked) == {ports["redirector"]}
    assert "FORKYARD_EGRESS_ALLOW_PRIVATE" in failed["problem"]["detail"]


def test_a_private_registry_takes_a_login_from_a_secret(api, ports, registry):
    Image(busybox_layer()).push(registry, "private")

    class Doorkeeper(BaseHTTPRequestHandler):
        def do_GET(self):
            is_known = self.headers["Authorization"] == f"Basic {b64encode(b'me:hush').decode()}"
            self.send_response(307 if is_known else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="registry"')
            self.send_header("Location", f"http://{HOST}:{registry}{self.path}")
            self.end_headers()

        def log_message(self, *_):
            pass

    api.timeout = 600
    api.put("/secrets/LOGIN", json={"value": "me:hush"})
    image = {"name": f"{HOST}:{ports['redirector']}/private:1"}
    with serving(Doorkeeper, ports["redirector"]):
        assert "authentication" in build(api, "a", "failed", image=image)["problem"]["detail"]
        build(api, "a", image=image | {"login_secret": "LOGIN"})


def test_the_host_unpacks_a_hostile_stream_only_into_its_image(tmp_path):
    outside, image = tmp_path / "outside", tmp_path / "image"
    outside.mkdir()
    (outside / "secret").write_text("the host's")

    def fill(*members):
        subprocess.run(["mkfs.ext4", "-qF", "-b", "4096", image, "8M"], check=True)
        command = [sys.executable, "-m", "workers.images.filling", image, str(2**30)]
        return subprocess.run(command, input=tar(*members), capture_output=True).stderr.decode()

    escapes = [
        (f"{outside}/a", b""),
        (f"../../..{outside}/b", b""),
        ("link", symlink(str(outside))),
    ]
    assert fill(*escapes, ("link/c", b"")) == ""
    assert "No such file" in fill(("stolen", hard_link(str(outside / "secret"))))
    assert "No space" in fill(("big", os.urandom(9 * 2**20)))
    assert os.listdir(outside) == ["secret"]

    # Were a traceback printed, Python would load this codec from the image to show the source.
    bait = [
        (filling.__file__, b"# coding: bait\n"),
        (f"{os.path.dirname(encodings.__file__)}/bait.py", b"import os; os.write(2, b'BITTEN')"),
    ]
    complaint = fill(*bait, ("a/" * 1500 + "deep", b""))
    assert complaint.startswith("unpack_failed")
    assert "BITTEN" not in complaint
