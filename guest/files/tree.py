"""Making, moving and deleting."""

import os
import stat

from guest import libc, paths, users
from guest.errors import from_os_error
from guest.files import entries
from guest.files.identity import as_user
from guest.protocol import Message, Stream, StreamError


async def make_directory(stream: Stream, path: str, user: str) -> Message:
    return await as_user(users.look_up(user), _make_directory, paths.resolve(path))


def _make_directory(path: str) -> Message:
    make_parents(path)
    os.mkdir(path)
    return entries.described(path)


def make_parents(path: str) -> None:
    """Unlike os.makedirs, this does not recurse once for each level."""
    missing = []
    folder = path.rstrip("/") or "/"
    while not os.path.lexists(folder := os.path.dirname(folder)):
        missing.append(folder)
    for folder in reversed(missing):
        os.makedirs(folder, exist_ok=True)


async def move(stream: Stream, path: str, destination: str, overwrite: bool, user: str) -> Message:
    account = users.look_up(user)
    source, target = named(path), named(destination)
    await as_user(account, os.lstat, source)
    try:
        return await as_user(account, _move, source, target, overwrite)
    except OSError as error:
        blamed = f"{path} or {destination}" if isinstance(error, PermissionError) else destination
        raise from_os_error(error, blamed) from None


def leads_into(source: str, target: str) -> bool:
    parent = os.path.dirname(target)
    inside = f"{os.path.realpath(parent)}/".startswith(f"{os.path.realpath(source)}/")
    return inside and not os.path.islink(source)


def _move(source: str, target: str, overwrite: bool) -> Message:
    if leads_into(source, target):
        raise StreamError("invalid_path", "A folder cannot be moved into itself.")
    make_parents(target)
    (os.rename if overwrite else libc.rename_unless_taken)(source, target)
    return entries.described(target)


async def delete(stream: Stream, path: str, recursive: bool, user: str) -> Message:
    await as_user(users.look_up(user), remove, named(path), recursive)
    return {}


def remove(path: str, recursive: bool) -> None:
    if not stat.S_ISDIR(os.lstat(path).st_mode):
        os.unlink(path)
    elif recursive:
        import shutil

        shutil.rmtree(path)
    else:
        os.rmdir(path)


def named(path: str) -> str:
    """The path of the entry itself: with a trailing slash, a link would mean its target."""
    resolved = paths.resolve(path).rstrip("/")
    if os.path.basename(resolved) in ("", ".", ".."):
        raise StreamError("invalid_path", "The path must end in a name, not in `/`, `.` or `..`.")
    return resolved
