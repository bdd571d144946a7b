"""What a viewer may read: one folder, less the files that hold credentials.

Only someone who can run commands could swap a link in after a check, and they could as well copy
the file. So paths are checked by name.
"""

import os
import re

from guest import paths
from guest.protocol import Message, StreamError

# Those that change nothing, and that obey this module wherever they take a path.
OPERATIONS = {
    *("file.read", "file.stat", "file.locate", "dir.list", "watch", "notebook.open"),
    *("project.glob", "project.names", "project.search", "project.zip"),
    *("terminal.list", "terminal.attach", "desktop.view", "desktop.status"),
    *("terminal.read", "background.list", "background.describe", "background.read"),
    "tree_watch.follow",
}
_HIDDEN = re.compile(
    r"\.(git|ssh|aws|netrc|npmrc|pypirc|yarnrc\.yml|envrc|env(\.(?!example$|sample$).*)?)"
)


class Confinement:
    def __init__(self, folder: str | None = None) -> None:
        self.folder = folder and os.path.realpath(paths.absolute(folder))

    def allows(self, path: str) -> bool:
        """`path` is absolute, as the kernel spells it. Links are followed."""
        if self.folder is None:
            return True
        real = os.path.realpath(path)
        # /proc gives the second for a file that is gone but still open, whatever its name was.
        if os.path.commonpath([real, self.folder]) != self.folder or real.endswith(" (deleted)"):
            return False
        names = real.removeprefix(self.folder).split("/")[1:]
        # Programs keep their settings, logins and histories there.
        if self.folder == paths.HOME and names and names[0].startswith("."):
            return False
        return not any(map(_HIDDEN.fullmatch, names))

    def require(self, path: str) -> None:
        if not self.allows(path):
            folder = paths.spell(self.folder or "")
            detail = f"A viewer can read only {folder}, less the files that may hold credentials."
            raise StreamError("permission_denied", detail)


_NONE = Confinement()


def current() -> Confinement:
    """Call this on the event loop: a thread does not know whose request it serves."""
    return paths.confinement.get(None) or _NONE


def enter(operation: str, within: Message) -> None:
    if operation not in OPERATIONS:
        raise StreamError("not_permitted", "A viewer cannot do this.")
    paths.confinement.set(Confinement(**within))
