"""Deleting with undo, in the freedesktop.org layout that the desktop's file manager reads too."""

import asyncio
import errno
import os
import re
import shutil
import stat
import threading
import time
from contextlib import suppress

from guest import libc, paths, pipes, users
from guest.errors import from_os_error
from guest.files import entries, placing, tree
from guest.files.blocking import BlockingStream, in_thread
from guest.files.identity import as_user
from guest.protocol import Message, Stream, StreamError
from guest.tasks import run_in_background

TRASH = f"{paths.HOME}/.local/share/Trash"
KEPT_S = 7 * 86_400
# However large, an item stays long enough to be missed.
GRACE_S = 600
SHARE_OF_DISK = 0.1
LOW_SPACE_BYTES = 16 * 1024 * 1024
MAX_LISTED = 200

# The time in nanoseconds, then a random part. Other programs' items are not ours to expire.
_ID = re.compile(r"[0-9a-f]{24}")
_tidying = threading.Lock()
_tidy_timer: asyncio.TimerHandle | None = None


async def put(stream: Stream, path: str, user: str) -> Message:
    account = users.look_up(user)
    item = await in_thread(stream, account, _put, tree.named(path))
    _tidy_later(account)
    return item


def _put(_: BlockingStream, path: str) -> Message:
    os.lstat(path)
    real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    if f"{TRASH}/".startswith(f"{real}/") or real.startswith(f"{TRASH}/"):
        raise StreamError("cannot_trash", "It is in the trash, or holds it.")
    # Whoever deletes on a full disk wants room, which the trash would not give back.
    if _is_nearly_full():
        _empty()
        if _is_nearly_full():
            raise StreamError("cannot_trash", "The disk is full, and the trash would free nothing.")
    item = f"{time.time_ns():016x}{os.urandom(4).hex()}"
    try:
        _describe(item, real)
    except OSError as error:
        _forget(item)
        raise StreamError("cannot_trash", f"The trash cannot be used: {error.strerror}.") from None
    try:
        libc.rename_unless_taken(path, _content(item))
    except OSError as error:
        _forget(item)
        if error.errno in (errno.EXDEV, errno.ENOSPC):
            raise StreamError("cannot_trash", f"It cannot be moved: {error.strerror}.") from None
        raise
    return _listed(item)


def _describe(item: str, path: str) -> None:
    tree.make_parents(TRASH)
    for folder in (TRASH, f"{TRASH}/files", f"{TRASH}/info"):
        os.makedirs(folder, 0o700, exist_ok=True)
    quoted = re.sub(rb"[^\w/.~-]", lambda byte: b"%%%02X" % byte[0][0], os.fsencode(path))
    date = time.strftime("%Y-%m-%dT%H:%M:%S").encode()
    with open(os.open(_info(item), placing.NEW_FILE, 0o600), "wb") as info:
        info.write(b"[Trash Info]\nPath=%s\nDeletionDate=%s\n" % (quoted, date))


async def restore(stream: Stream, item: str, user: str) -> Message:
    return await as_user(users.look_up(user), _restore, item)


def _restore(item: str) -> Message:
    if not (_ID.fullmatch(item) and (path := _origin(item)) and os.path.lexists(_content(item))):
        raise StreamError("file_not_found", "That is no longer in the trash.")
    try:
        tree.make_parents(path)
        libc.rename_unless_taken(_content(item), path)
    except OSError as error:
        raise from_os_error(error, paths.spell(path)) from None
    _forget(item)
    return entries.described(path)


async def list_items(stream: Stream, user: str) -> Message:
    def newest() -> list[Message]:
        return [_listed(item) for item in _items()[:MAX_LISTED]]

    return {"items": await as_user(users.look_up(user), newest)}


async def empty(stream: Stream, user: str) -> Message:
    await in_thread(stream, users.look_up(user), lambda _: _empty(everything=True))
    return {}


def _empty(everything: bool = False) -> None:
    with _tidying:
        for item in _items(everything):
            if everything or time.time() - _deleted_at(item) >= GRACE_S:
                _purge(item)


def _tidy_later(user: users.User) -> None:
    """Soon, since the sandbox may stop, and again when the newest item's grace is over."""
    global _tidy_timer

    def tidy(again: bool) -> None:
        global _tidy_timer
        run_in_background(as_user(user, _tidy))
        _tidy_timer = loop.call_later(GRACE_S, tidy, False) if again else None

    loop = asyncio.get_running_loop()
    if _tidy_timer:
        _tidy_timer.cancel()
    _tidy_timer = loop.call_later(1, tidy, True)


def _tidy() -> None:
    if not _tidying.acquire(blocking=False):
        return
    try:
        room = shutil.disk_usage(paths.HOME).total * SHARE_OF_DISK
        for item in _items():
            age = time.time() - _deleted_at(item)
            if age < GRACE_S:
                continue
            if age > KEPT_S or (size := _size(_content(item))) > room:
                _purge(item)
            else:
                room -= size
    finally:
        _tidying.release()


def _purge(item: str) -> None:
    # A folder that nobody may write to, as in Go's module cache, would stay for ever.
    if not os.path.islink(_content(item)):
        for folder, _, _ in os.walk(_content(item)):
            with suppress(OSError):
                os.chmod(folder, 0o700)
    with suppress(OSError):
        tree.remove(_content(item), recursive=True)
        _forget(item)


def _size(path: str) -> int:
    total, pending = 0, [path]
    while pending:
        with suppress(OSError):
            status = os.lstat(each := pending.pop())
            total += status.st_blocks * 512
            if stat.S_ISDIR(status.st_mode):
                pending += [f"{each}/{name}" for name in os.listdir(each)]
    return total


def _is_nearly_full() -> bool:
    return shutil.disk_usage(paths.HOME).free < LOW_SPACE_BYTES


def _items(everything: bool = False) -> list[str]:
    """Newest first."""
    with suppress(OSError):
        names = os.listdir(f"{TRASH}/files")
        return sorted((name for name in names if everything or _ID.fullmatch(name)), reverse=True)
    return []


def _listed(item: str) -> Message:
    return {"id": item, "path": paths.spell(_origin(item)), "deleted_at": _deleted_at(item)}


def _deleted_at(item: str) -> float:
    return min(int(item[:16], 16) / 1e9, entries.LATEST_TIME)


def _origin(item: str) -> str:
    found = re.search(rb"^Path=(/.*)$", os.fsencode(pipes.read_small_file(_info(item))), re.M)
    quoted = found[1] if found else b""
    return os.fsdecode(
        re.sub(rb"%([0-9A-Fa-f]{2})", lambda code: bytes([int(code[1], 16)]), quoted)
    )


def _forget(item: str) -> None:
    with suppress(OSError):
        os.unlink(_info(item))


def _content(item: str) -> str:
    return f"{TRASH}/files/{item}"


def _info(item: str) -> str:
    return f"{TRASH}/info/{item}.trashinfo"
