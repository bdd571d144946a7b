"""Images, a registry and a Git server of the tests' own, and short forms of the REST calls."""

import base64
import gzip
import hashlib
import io
import json
import os
import platform
import subprocess
import tarfile
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import httpx

from tests.support.server import PLAIN_HTTP

TOOLS = Path(__file__).parents[2] / ".tools/debs"
HOST = "host.forkyard.internal"
OCI = "application/vnd.oci.image"
LIMIT_MB = 200


def build(api, template, state="succeeded", **source):
    response = api.post("/builds", json={"template": template, **source})
    assert response.status_code == 201, response.text
    assert response.json()["state"] == state, log(api, response.json()["id"])
    return response.json()


def log(api, build_id):
    return api.get(f"/builds/{build_id}/log").text


def versions(api, built):
    return api.get(f"/templates/{built['template_id']}/versions").json()["items"]


def tar(*members):
    """Each is a name, and a file's bytes or a member's fields."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, what in members:
            member, content = tarfile.TarInfo(name), what if isinstance(what, bytes) else b""
            member.mode, member.size = 0o755, len(content)
            for field, value in ({} if isinstance(what, bytes) else what).items():
                setattr(member, field, value)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def symlink(target):
    return {"type": tarfile.SYMTYPE, "linkname": target}


def hard_link(target):
    return {"type": tarfile.LNKTYPE, "linkname": target}


def busybox_layer():
    (program,) = TOOLS.glob("**/bin/busybox")
    applets = [(f"bin/{name}", hard_link("bin/busybox")) for name in ("sh", "cat", "ls", "id")]
    return tar(("bin/busybox", program.read_bytes()), *applets)


def digest(blob):
    return f"sha256:{hashlib.sha256(blob).hexdigest()}"


class Image:
    def __init__(self, *layers, env=(), architecture=None):
        ours = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
        facts = {
            "os": "linux",
            "architecture": architecture or ours,
            "config": {"Env": list(env)},
            "rootfs": {"type": "layers", "diff_ids": list(map(digest, layers))},
        }
        self.layers, self.config = layers, json.dumps(facts).encode()
        self.blobs = [self.config, *(gzip.compress(layer, 1) for layer in layers)]
        manifest = {
            "schemaVersion": 2,
            "mediaType": f"{OCI}.manifest.v1+json",
            "config": _descriptor("config.v1+json", self.config),
            "layers": [_descriptor("layer.v1.tar+gzip", blob) for blob in self.blobs[1:]],
        }
        self.manifest = json.dumps(manifest).encode()

    def push(self, port, name):
        """Returns what a sandbox calls it."""
        with httpx.Client(base_url=f"http://127.0.0.1:{port}/v2/{name}", **PLAIN_HTTP) as http:
            for blob in self.blobs:
                place = http.post("/blobs/uploads/").headers["Location"]
                http.put(f"{place}&digest={digest(blob)}", content=blob).raise_for_status()
            kind = {"Content-Type": f"{OCI}.manifest.v1+json"}
            http.put("/manifests/1", content=self.manifest, headers=kind).raise_for_status()
        return f"{HOST}:{port}/{name}:1"

    def oci_archive(self):
        index = {"schemaVersion": 2, "manifests": [_descriptor("manifest.v1+json", self.manifest)]}
        blobs = [(f"blobs/{digest(b).replace(':', '/')}", b) for b in (self.manifest, *self.blobs)]
        layout = b'{"imageLayoutVersion": "1.0.0"}'
        return tar(("oci-layout", layout), ("index.json", json.dumps(index).encode()), *blobs)

    def docker_archive(self):
        layers = {f"{number}.tar": layer for number, layer in enumerate(self.layers)}
        manifest = json.dumps([{"Config": "config.json", "Layers": list(layers)}]).encode()
        return tar(("manifest.json", manifest), ("config.json", self.config), *layers.items())


def _descriptor(kind, blob):
    return {"mediaType": f"{OCI}.{kind}", "digest": digest(blob), "size": len(blob)}


class GitHandler(BaseHTTPRequestHandler):
    """`git http-backend`. A repository whose name starts with `private` needs the token."""

    TOKEN = "token-for-git"

    def answer(self):
        login = base64.b64encode(f"x-access-token:{self.TOKEN}".encode()).decode()
        if self.path.startswith("/private") and self.headers["Authorization"] != f"Basic {login}":
            self.wfile.write(b"HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm=git\r\n\r\n")
            return
        path, _, query = self.path.partition("?")
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
        }
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        reply = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True)
        status = b"404 No" if reply.stdout.startswith(b"Status: 404") else b"200 OK"
        self.wfile.write(b"HTTP/1.0 " + status + b"\r\n" + reply.stdout)

    do_GET = do_POST = answer  # noqa: N815

    def log_message(self, *_):
        pass


def commit(root, name, files, branch="main"):
    folder = root / name
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    git = ["git", "-C", folder, "-c", "user.name=T", "-c", "user.email=t@example.org"]
    steps = ("init -qb main", f"checkout -qB {branch}", "add .", "commit -qm x", "checkout -q main")
    for step in steps:
        subprocess.run([*git, *step.split()], check=True)
    return subprocess.check_output([*git, "rev-parse", branch], text=True).strip()
