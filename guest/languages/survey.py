"""What a project's files and packages are now, to be compared with what they were.

It looks rather than watches, because a host has few inotify instances for all its sandboxes.
"""

import os
from contextlib import suppress

from guest.languages import packages
from guest.languages.servers import Server

MAX_ENTRIES = 100_000
_CREATED, _CHANGED, _DELETED = 1, 2, 3
_SETTINGS = (".json", ".toml", ".mod")
_SKIPPED = ("__pycache__", "venv", "site-packages", "target")

Stamps = dict[str, tuple[int, int]]


class Survey:
    def __init__(self, server: Server, root: str) -> None:
        self.sources: Stamps = {}
        self.packages: Stamps = {}
        self.variables: dict[str, str] = {}
        """For the server's environment."""
        if ".py" in server.languages:
            self.variables, folders = packages.for_python(root)
            for folder in folders:
                _stamp(self.packages, folder)
        self._walk(root, (*server.languages, *_SETTINGS), ".js" in server.languages)

    def changes_since(self, old: "Survey") -> list[tuple[str, int]]:
        """Each path with the protocol's FileChangeType."""
        return [(path, _DELETED) for path in old.sources if path not in self.sources] + [
            (path, _CHANGED if path in old.sources else _CREATED)
            for path, stamp in self.sources.items()
            if old.sources.get(path) != stamp
        ]

    def _walk(self, root: str, suffixes: tuple[str, ...], uses_npm: bool) -> None:
        folders, seen = [root], 0
        for folder in folders:
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    if (seen := seen + 1) > MAX_ENTRIES:
                        return
                    if entry.name == "node_modules":
                        if uses_npm:
                            _stamp(self.packages, entry.path)
                            _stamp(self.packages, f"{entry.path}/.package-lock.json")
                    elif entry.name.startswith(".") or entry.name in _SKIPPED:
                        continue
                    elif entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    elif entry.name.endswith(suffixes):
                        _stamp(self.sources, entry.path)


def _stamp(stamps: Stamps, path: str) -> None:
    with suppress(OSError):
        status = os.stat(path)
        stamps[path] = status.st_ctime_ns, status.st_size
