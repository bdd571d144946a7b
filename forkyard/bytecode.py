"""Compiles the server's Python ahead of time.

Its processes cannot write bytecode, or must not leave root's files in a user's folders. Without
this they would compile Django and Twisted afresh at every start.
"""

import compileall
import os
import sysconfig
from pathlib import Path

from forkyard.config import PACKAGE_DIR

_OWN_PACKAGES = ("forkyard", "guest", "ide", "sandboxes", "workers")


def compile_all() -> None:
    for package in _OWN_PACKAGES:
        compileall.compile_dir(PACKAGE_DIR.parent / package, quiet=2)
    libraries = Path(sysconfig.get_path("purelib"))
    stamp = libraries / ".forkyard-compiled"
    installed = "\n".join(sorted(path.name for path in libraries.glob("*.dist-info")))
    if os.access(libraries, os.W_OK) and not (stamp.exists() and stamp.read_text() == installed):
        print("Compiling Python packages (once; later starts reuse it)", flush=True)
        compileall.compile_dir(libraries, quiet=2, workers=0)
        stamp.write_text(installed)


if __name__ == "__main__":
    compile_all()
