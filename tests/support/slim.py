"""A quarter of `base`, for servers whose tests would otherwise send a gigabyte to S3 and back."""

import subprocess
from contextlib import suppress
from functools import cache

from workers.images import cache as machine_cache
from workers.images import guest_bundle, templates

LEFT_OUT = [
    *("./opt/*", "./var/lib/dpkg", "./usr/include", "./usr/lib*/gcc", "./usr/lib/python3"),
    *(f"./usr/share/{name}" for name in ("nodejs", "vim", "perl", "doc")),
    *("*.a", "*san.so*", "*/libnode.*", "*/libicu*", "*-gnu/perl", "./usr/bin/x86_64-linux-gnu-*"),
]
COPY = """
    set -e; mkdir whole part; mount -o loop,ro "$1" whole; name=$2; label=$3; shift 3
    tar -C whole --numeric-owner "$@" -c . | tar -C part --numeric-owner -xp
    mkfs.ext4 -q -L "$label" -d part -b 4096 -m 0 -O ^has_journal "$name" 400M
    umount whole; rm -r whole part
"""


@cache
def cache_dir():
    """A FORKYARD_CACHE_DIR in which that stands for `base`. Ask before leaving the network."""
    recipe = templates.Recipe.built_in("base")
    (whole,) = templates.cached(recipe, lambda *_: None).glob("*.img")
    version = machine_cache.key(whole.name, COPY, *LEFT_OUT)

    def build(folder):
        (place := folder / whole.parent.name).mkdir()
        arguments = [whole, f"{version}.img", templates.FORMAT_LABEL]
        arguments += [f"--exclude={pattern}" for pattern in LEFT_OUT]
        command = ["unshare", "--mount", "sh", "-c", COPY, "sh", *arguments]
        subprocess.run(command, cwd=place, env={"PATH": "/usr/sbin:/usr/bin"}, check=True)

    folder = machine_cache.built(f"test-slim-{version}", build, lambda *_: None)
    python = guest_bundle.cached_python(lambda *_: None)
    with suppress(FileExistsError):
        (folder / python.name).symlink_to(python)
    return folder
