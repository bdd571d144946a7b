"""`python -m guest.images.oci SOURCE ROOT MAX_BYTES`: an image as a sandbox's root.

SOURCE is what `skopeo copy --dest-decompress` wrote to a `dir:`. The image's variables go to
SOURCE/env.json.
"""

import json
import os
import sys
from pathlib import Path

from guest.images.extracting import Extractor, remove
from guest.paths import HOME, NOT_ON_DISK
from guest.protocol import StreamError

_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
_TOOLS = "/opt/forkyard/bin"
_USER_ID = 1000


def main(source: Path, root: Path, max_bytes: int) -> None:
    manifest = json.loads((source / "manifest.json").read_bytes())
    names = [blob["digest"].partition(":")[2] for blob in (manifest["config"], *manifest["layers"])]
    facts = json.loads((source / names[0]).read_bytes())
    machine = os.uname().machine
    ours = f"linux/{_ARCHITECTURES.get(machine, machine)}"
    if (its := f"{facts.get('os')}/{facts.get('architecture')}") != ours:
        sys.exit(f"The image is for {its[:80]}, and this host is {ours}.")
    (source / "env.json").write_text(json.dumps((facts.get("config") or {}).get("Env") or []))

    # All that is needed from outside the new root is opened before entering it.
    busybox = Path("/usr/bin/busybox").read_bytes()
    applets = Path("/usr/share/busybox-applets").read_text().split()
    layers = [(source / name).open("rb") for name in names[1:]]
    root.mkdir()
    extractor = Extractor(os.open(root, os.O_RDONLY), max_bytes)
    for number, layer in enumerate(layers, 1):
        print(f"Unpacking layer {number} of {len(layers)}", flush=True)
        extractor.extract(layer, is_oci_layer=True)
    _make_folders()
    _add_shell(busybox, applets)
    _add_user()


def _make_folders() -> None:
    for mountpoint in NOT_ON_DISK:
        remove(mountpoint)
        os.mkdir(mountpoint)
    for folder, mode in (("/etc", 0o755), ("/home", 0o755), ("/root", 0o700), ("/tmp", 0o1777)):
        if not os.path.isdir(folder):
            remove(folder)
            os.mkdir(folder)
            os.chmod(folder, mode)
    # The agent writes its own. These are of the machine that built the image.
    remove("/etc/resolv.conf")
    remove("/etc/hosts")


def _add_shell(busybox: bytes, applets: list[str]) -> None:
    if os.access("/bin/sh", os.X_OK):
        return
    print("The image has no /bin/sh, so BusyBox is added", flush=True)
    for folder in (_TOOLS, "/bin"):
        os.makedirs(os.path.realpath(folder), exist_ok=True)
    program = Path(_TOOLS, "busybox")
    program.write_bytes(busybox)
    program.chmod(0o755)
    remove("/bin/sh")
    for name in applets:
        if not os.path.lexists(f"/bin/{name}"):
            os.symlink(program, f"/bin/{name}")


def _add_user() -> None:
    """Always as 1000, so that a home made on one template is still its own on another."""
    shell = "/bin/bash" if os.access("/bin/bash", os.X_OK) else "/bin/sh"
    user = f"user:x:{_USER_ID}:{_USER_ID}::{HOME}:{shell}"
    _put_first("/etc/passwd", f"root:x:0:0:root:/root:{shell}", user)
    _put_first("/etc/group", "root:x:0:", f"user:x:{_USER_ID}:")
    if os.path.isfile("/etc/shadow"):
        _put_first("/etc/shadow", "root:*:1::::::", "user:*:1::::::")
    if os.path.isdir("/etc/sudoers.d"):
        remove("/etc/sudoers.d/user")
        Path("/etc/sudoers.d/user").write_text("user ALL=(ALL:ALL) NOPASSWD: ALL\n")
        os.chmod("/etc/sudoers.d/user", 0o440)
    if os.path.islink(HOME) or not os.path.isdir(HOME):
        remove(HOME)
        os.mkdir(HOME)
    for path in (Path(HOME), *Path(HOME).rglob("*")):
        os.chown(path, _USER_ID, _USER_ID, follow_symlinks=False)


def _put_first(name: str, root: str, user: str) -> None:
    """Many images have an account with our number. The first is the one that prompts show."""
    path = Path(name)
    if not path.is_file():
        remove(name)
    lines = path.read_text(errors="surrogateescape").splitlines() if path.exists() else []
    root = next((line for line in lines if line.startswith("root:")), root)
    others = [line for line in lines if not line.startswith(("root:", "user:"))]
    path.write_text("\n".join([root, user, *others, ""]), errors="surrogateescape")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
    except StreamError as error:
        sys.exit(error.detail)
    except (OSError, ValueError, KeyError) as error:
        sys.exit(f"The image cannot be unpacked: {error!r}")
