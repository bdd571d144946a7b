"""`python -m forkyard.confine COMMAND...` runs a command as the unprivileged service user.

Python, the code and the data folder may all lie below a 0700 home. So the command gets its own
mount namespace, where each closed folder on the way is replaced by an empty one that holds only
the parts that it needs. Nobody's permissions change.
"""

import os
import pwd
import stat
import sys
from pathlib import Path

from forkyard.config import PACKAGE_DIR, SetupError, config
from forkyard.privileges import service_user
from forkyard.variables import read_secret_files
from workers.linux import mounts


def main(command: list[str]) -> None:
    user = service_user()
    # They may be root's alone, or lie in a folder that is about to be covered.
    read_secret_files()
    os.umask(0o022)
    mounts.enter_private_namespace()
    code = {path: (mounts.detached_copy(path, recursive=True), path.stat()) for path in _code()}
    data_dir, app_dir = config().data_dir, config().app_dir
    app = mounts.detached_copy(app_dir)

    for path, (tree, status) in code.items():
        _reach(path, user)
        if path.is_dir() and _is_usable(path, user):
            continue
        _make_readable(tree, path, status, user)
        path.mkdir(parents=True, exist_ok=True)
        mounts.attach(tree, path)

    # The rest of the data folder is root's, wherever it lies.
    _reach(data_dir, user)
    data_dir.mkdir(parents=True, exist_ok=True)
    if not any(path.is_relative_to(data_dir) for path in code):
        _cover(data_dir)
    _reach(app_dir, user)
    app_dir.mkdir(exist_ok=True)
    mounts.attach(app, app_dir)

    os.umask(0o077)
    os.environ.update(HOME=user.pw_dir, USER=user.pw_name, LOGNAME=user.pw_name, TMPDIR="/tmp")
    drop = [f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups", "--no-new-privs"]
    os.execvp("setpriv", ["setpriv", *drop, "--pdeathsig=TERM", "--", *command])


def _code() -> list[Path]:
    """Every folder that Python needs, parents first."""
    folders = {PACKAGE_DIR.parent, *map(Path, (sys.prefix, sys.base_prefix, *sys.path))}
    hop = Path(sys.executable)
    while hop.is_symlink():
        hop = hop.parent / hop.readlink()
        folders.add(Path(os.path.normpath(hop.parent)))
    real = {folder.resolve() for folder in folders if folder.is_dir()}
    return [*sorted(real), *sorted(folder for folder in folders - real if folder.is_dir())]


def _allows(status: os.stat_result, user: pwd.struct_passwd, bits: int) -> bool:
    shift = 6 if status.st_uid == user.pw_uid else 3 if status.st_gid == user.pw_gid else 0
    return status.st_mode >> shift & bits == bits


def _is_usable(folder: Path, user: pwd.struct_passwd) -> bool:
    return _allows(folder.stat(), user, stat.S_IROTH | stat.S_IXOTH)


def _reach(path: Path, user: pwd.struct_passwd) -> None:
    for folder in reversed(path.parents):
        if folder.is_dir() and not _allows(folder.stat(), user, stat.S_IXOTH):
            _cover(folder.resolve())


def _cover(folder: Path) -> None:
    mounts.mount("tmpfs", folder, {"mode": "755", "size": "64k"})


def _make_readable(tree: int, path: Path, status: os.stat_result, user: pwd.struct_passwd) -> None:
    if _allows(status, user, stat.S_IROTH | stat.S_IXOTH):
        mounts.set_attributes(tree, mounts.READ_ONLY)
        return
    # Made under a strict umask: show its owner's files as the service user's.
    maps = f"{status.st_uid} {user.pw_uid} 1", f"{status.st_gid} {user.pw_gid} 1"
    try:
        with mounts.user_namespace(*maps) as namespace:
            mounts.set_attributes(tree, mounts.READ_ONLY, idmap=namespace)
    except OSError as error:
        raise SetupError(f"{user.pw_name} cannot read {path}. Run: chmod -R a+rX {path}") from error


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except SetupError as problem:
        sys.exit(f"forkyard: {problem}")
