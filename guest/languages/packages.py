"""Where a Python project's packages are."""

import os
import shutil

from guest import paths
from guest.languages import programs
from guest.pipes import read_small_file


def for_python(root: str) -> tuple[dict[str, str], list[str]]:
    """The variables that show ty the packages, and the folders that hold them."""
    for folder in programs.upwards(root):
        for venv in (f"{folder}/.venv", f"{folder}/venv"):
            if os.path.exists(f"{venv}/pyvenv.cfg"):
                return {"VIRTUAL_ENV": venv}, _sites(venv)
    if venv := os.environ.get("VIRTUAL_ENV", ""):
        return {}, _sites(venv)

    # ty knows the system's packages, but not those of `pip install` without sudo.
    python = os.path.basename(os.path.realpath(shutil.which("python3") or "python3"))
    own = f"{paths.HOME}/.local/lib/{python}/site-packages"
    editable = [
        line
        for name in programs.listing(own)
        if name.endswith(".pth")
        for line in read_small_file(f"{own}/{name}").splitlines()
        if line.startswith("/")
    ]
    given = os.environ.get("PYTHONPATH", "").split(":")
    search_path = ":".join(filter(os.path.isdir, [*given, own, *editable]))
    folders = [own, *_sites("/usr/local"), "/usr/lib/python3/dist-packages"]
    return {"PYTHONPATH": search_path} if search_path else {}, folders


def _sites(prefix: str) -> list[str]:
    pythons = [name for name in programs.listing(f"{prefix}/lib") if name.startswith("python")]
    return [f"{prefix}/lib/{name}/{kind}-packages" for name in pythons for kind in ("site", "dist")]
