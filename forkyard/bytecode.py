"""Compiles the server's Python ahead of time.

Its processes cannot write bytecode, or must not leave root's files in a user's folders. Without
this they would compile Django and Twisted afresh at every start.
"""

import compileall
import os
import re
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from forkyard.config import PACKAGE_DIR

_OWN_PACKAGES = ("forkyard", "guest", "ide", "sandboxes", "workers")


def compile_all(unused: Sequence[str] = ()) -> None:
    """Leaves out libraries' own tests, and the packages named in `unused`."""
    for package in _OWN_PACKAGES:
        compileall.compile_dir(PACKAGE_DIR.parent / package, quiet=2)
    libraries = Path(sysconfig.get_path("purelib"))
    stamp = libraries / ".forkyard-compiled"
    installed = "\n".join(sorted(path.name for path in libraries.glob("*.dist-info")))
    if os.access(libraries, os.W_OK) and not (stamp.exists() and stamp.read_text() == installed):
        print("Compiling Python packages (once; later starts reuse it)", flush=True)
        # Other packages import django/test.
        folders = "|".join([r"(?!django/test/)(.+/)?tests?", *map(re.escape, unused)])
        left_out = re.compile(f"^{re.escape(str(libraries))}/({folders})/")
        compileall.compile_dir(libraries, quiet=2, workers=0, rx=left_out)
        stamp.write_text(installed)


if __name__ == "__main__":
    compile_all(unused=sys.argv[1:])
