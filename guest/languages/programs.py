"""Finding a project's folder and the programs that it would use."""

import os
from collections.abc import Iterable, Iterator

from guest import paths

# Where base keeps its own copies.
_BUNDLED = ("/opt/languages/bin", "/opt/languages/node_modules/.bin")
_OF_PROJECT = (".venv/bin", "venv/bin", "node_modules/.bin")
# Their installers add these to a shell's PATH, which a language server does not get.
_OF_USER = (f"{paths.HOME}/go/bin", f"{paths.HOME}/.cargo/bin", "/usr/local/go/bin")


def upwards(folder: str) -> Iterator[str]:
    """The folder and those above it, as far as the home."""
    while folder != "/":
        yield folder
        if folder == paths.HOME:
            return
        folder = os.path.dirname(folder)


def holding(folder: str, names: Iterable[str]) -> list[str]:
    """The folders from this one upwards that have any of the names, nearest first."""
    return [
        above for above in upwards(folder) if any(os.path.exists(f"{above}/{n}") for n in names)
    ]


def copies(name: str, folder: str, search_path: str) -> Iterator[str]:
    """The project's own come first, and the template's last."""
    own = [f"{above}/{place}" for above in upwards(folder) for place in _OF_PROJECT]
    for place in (*own, *filter(None, search_path.split(":")), *_OF_USER, *_BUNDLED):
        if os.path.isfile(program := f"{place}/{name}") and os.access(program, os.X_OK):
            yield program


def listing(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
