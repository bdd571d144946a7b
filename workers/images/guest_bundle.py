"""What every sandbox gets from the host, read-only: the guest agent, its Python, and
the certificate authorities to trust.

The Python brings its own loader and libraries, so the agent needs nothing from the template.
"""

import re
import shutil
from functools import partial
from pathlib import Path

import guest
from forkyard.config import config
from guest.images import BENEATH
from guest.users import AUTHORITIES, WGET_SETTINGS
from workers.gateway import authority
from workers.images import cache, debian
from workers.images.debian import Report
from workers.linux import files, mounts, programs

MOUNTED_AT = "/.forkyard"

_PYTHON = "python3.13"
# The loader's name is the name of process 1.
_LOADER = "forkyard-agent"
# No docstrings or column numbers, which would take memory in every sandbox.
_OPTIONS = "-I -S -X utf8 -OO -X no_debug_ranges"
# Left out for their size, or for the memory that their libraries would take in every sandbox.
_UNUSED = """
    __pycache__ config-* ensurepip idlelib pydoc* sqlite3 ssl.py test tkinter turtle* unittest venv
    xml xmlrpc _bz2.* _curses* _dbm.* _hashlib.* _lzma.* _sqlite3.* _ssl.* _test* _uuid.* readline.*
    sitecustomize.py
"""


def _python_command(bundle: Path | str) -> list[str]:
    folder = f"{bundle}/python"
    loader = [f"{folder}/{_LOADER}", "--inhibit-cache", "--library-path", f"{folder}/lib"]
    return [*loader, f"{folder}/python", *_OPTIONS.split()]


PYTHON = _python_command(MOUNTED_AT)
COMMAND = [*PYTHON, "-m", "guest", "--listen-fd", "3"]


def current() -> Path:
    return config().run_dir / "guest"


def initramfs_dir() -> Path:
    """For microVMs' copies of the bundle."""
    return config().run_dir / "initramfs"


def cached_python(report: Report) -> Path:
    name = f"guest-python-{cache.key(debian.SUITE, _PYTHON, _LOADER, _OPTIONS, _UNUSED)}"
    return cache.built(name, partial(_build_python, report), report)


def install(report: Report) -> None:
    """Lay out this release's agent. Sandboxes that are running keep the one they have."""
    python = cached_python(report) / "python"

    # A fresh tmpfs each time, because /run may forbid executing and an old one may be in use.
    uninstall()
    bundle = files.make_dir(current(), 0o755)
    mounts.mount("tmpfs", bundle, {"mode": "755"}, mounts.NO_DEV | mounts.NO_SUID)
    shutil.copytree(python, bundle / "python")
    files.make_dir(bundle / Path(BENEATH).name, 0o755)
    agent = bundle / "agent"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(guest.__file__).parent, agent / "guest", ignore=ignore)
    _compile(bundle, agent)
    trusted = authority.host_bundle()
    for path, content in (
        (config().host_authorities, trusted),
        (bundle / Path(AUTHORITIES).name, trusted + b"\n" + authority.certificate()),
        (bundle / Path(WGET_SETTINGS).name, f"ca_certificate = {AUTHORITIES}\n".encode()),
    ):
        path.write_bytes(content)
        path.chmod(0o644)


def uninstall() -> None:
    mounts.remove(current())
    shutil.rmtree(initramfs_dir(), ignore_errors=True)


def _compile(bundle: Path, folder: Path) -> None:
    programs.run(
        *_python_command(bundle),
        *("-B", "-m", "compileall", "-q", "--invalidation-mode", "unchecked-hash"),
        *("-s", bundle, "-p", MOUNTED_AT, folder),
    )
    programs.run("chmod", "-R", "a+rX,go-w", folder)


def _build_python(report: Report, bundle: Path) -> None:
    root, python = bundle / "root", bundle / "python"
    packages = [f"{_PYTHON}-minimal", f"lib{_PYTHON}-stdlib"]
    debian.bootstrap(
        root, "extract", packages, lambda step, done: report(step, min(done * 15, 0.8))
    )

    report("Compiling the standard library", 0.8)
    unused = shutil.ignore_patterns(*_UNUSED.split())
    shutil.copytree(root / "usr/lib" / _PYTHON, python / "stdlib", ignore=unused)
    shutil.copy(root / "usr/bin" / _PYTHON, python / "python")
    # With this file, Python takes its whole module path from it.
    (python / "python._pth").write_text("stdlib\nstdlib/lib-dynload\n../agent\n")

    (loader,) = root.glob("usr/lib/*-linux-gnu/ld-linux-*")
    shutil.copy(loader, python / _LOADER)
    (python / "lib").mkdir()
    for program in (python / "python", *python.glob("stdlib/lib-dynload/*.so")):
        listing = programs.run(loader, "--library-path", loader.parent, "--list", program)
        for name in re.findall(r"^\t(lib\S+) =>", listing, re.M):
            shutil.copy(loader.parent / name, python / "lib" / name)
    # glibc loads this one by itself when a thread exits.
    shutil.copy(loader.parent / "libgcc_s.so.1", python / "lib")
    shutil.rmtree(root)
    _compile(bundle, python)
