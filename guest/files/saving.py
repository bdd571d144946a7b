"""Atomic saves: a reader sees the old file or the new one, whatever happens to the upload."""

import errno
import os
import stat
import threading
import time
from contextlib import suppress

from guest import libc, paths, users
from guest.files import entries
from guest.files.identity import as_user, briefly_as_root
from guest.files.tree import make_parents
from guest.protocol import WINDOW, Message, Stream, StreamError

# Of two saves with the same If-Match, exactly one must win.
_committing = threading.Lock()


class _Draft:
    """The next version of a file. Where the kernel allows, it has no name until it is complete."""

    def __init__(self, path: str, user: users.User, if_match: list[str] | None, new: bool) -> None:
        if os.path.basename(path) in ("", ".", ".."):
            raise OSError(errno.EISDIR, path)
        self._path = path
        self._target = os.path.realpath(path)  # Write through a symbolic link, and keep it.
        self._user = user
        self._if_match = if_match
        self._must_be_new = new
        with suppress(FileNotFoundError):  # Links in /proc lead where no path does.
            entries.require_regular_file(os.stat(path), path)
        self._old = self._check_target()
        mode = 0o600 if self._old else 0o666  # The old file may be private.
        # Missing folders are made at the end, so that an aborted upload leaves none.
        self._folder = os.path.dirname(self._target)
        while not os.path.exists(self._folder):
            self._folder = os.path.dirname(self._folder)
        self._name = os.path.join(self._folder, entries.DRAFT_PREFIX + os.urandom(8).hex())
        try:
            self._fd = os.open(self._folder, os.O_WRONLY | os.O_TMPFILE, mode)
            self._named = False
        except OSError as error:
            if error.errno != errno.EOPNOTSUPP:  # As on overlayfs before Linux 6.10.
                raise
            self._fd = os.open(self._name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
            self._named = True

    def write(self, data: bytearray) -> None:
        while data:
            del data[: os.write(self._fd, data)]

    def commit(self, rest: bytearray) -> Message:
        self.write(rest)
        if old := self._check_target() or self._old:
            self._inherit(old)
        # Finer than the kernel's own stamps, so that the very next write changes the ETag.
        now = time.time_ns()
        with briefly_as_root(self._user):
            os.utime(self._fd, ns=(now, now))
        os.fsync(self._fd)
        with _committing:
            self._check_target()
            make_parents(self._target)
            self._give_name()
            rename = libc.rename_unless_taken if self._must_be_new else os.rename
            rename(self._name, self._target)
            self._named = False
            status = os.fstat(self._fd)
        self._sync_folders(os.path.dirname(self._target))
        return entries.described(self._path if os.path.exists(self._path) else self._target, status)

    def close(self) -> None:
        if self._named:
            with suppress(FileNotFoundError), briefly_as_root(self._user):
                os.unlink(self._name)
        os.close(self._fd)
        libc.release_free_memory()

    def _check_target(self) -> os.stat_result | None:
        try:
            old = os.stat(self._target)
        except FileNotFoundError:
            old = None
        if self._if_match is not None and not (
            old and {"*", entries.etag(old)} & {*self._if_match}
        ):
            raise StreamError(
                "stale_file", "The file was changed or deleted since it was read. Read it again."
            )
        if old:
            if self._must_be_new:
                raise OSError(errno.EEXIST, self._path)
            entries.require_regular_file(old, self._path)
            # Renaming asks only the folder's permission, which would undo `chmod -w`.
            if not os.access(self._target, os.W_OK, effective_ids=True):
                raise OSError(errno.EACCES, self._path)
        return old

    def _inherit(self, old: os.stat_result) -> None:
        with briefly_as_root(self._user):
            os.fchown(self._fd, old.st_uid, old.st_gid)
            # As with any write, somebody else's program loses its set-id bits.
            trusted = self._user.uid in (0, old.st_uid)
            os.fchmod(self._fd, stat.S_IMODE(old.st_mode) & (0o7777 if trusted else 0o777))
            with suppress(OSError):
                for name in os.listxattr(self._target):
                    if name.startswith(("user.", "system.posix_acl")):
                        os.setxattr(self._fd, name, os.getxattr(self._target, name))

    def _give_name(self) -> None:
        if not self._named:
            with briefly_as_root(self._user):
                # Any src_dir_fd makes Python call linkat, which alone can follow the link.
                os.link(f"/proc/self/fd/{self._fd}", self._name, src_dir_fd=self._fd)
            self._named = True

    def _sync_folders(self, folder: str) -> None:
        """From the file's own up to the one that was there before."""
        with briefly_as_root(self._user):
            while True:
                fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                try:
                    os.fsync(fd)
                finally:
                    os.close(fd)
                if folder == self._folder:
                    return
                folder = os.path.dirname(folder)


def save(
    path: str, user: users.User, content: bytes, if_match: list[str] | None, must_be_new: bool
) -> Message:
    """For use inside `as_user`."""
    draft = _Draft(path, user, if_match, must_be_new)
    try:
        return draft.commit(bytearray(content))
    finally:
        draft.close()


async def write(
    stream: Stream, path: str, user: str, if_match: list[str] | None, must_be_new: bool
) -> Message | None:
    """Save the stream's bytes, if it is ended rather than closed."""
    account = users.look_up(user)
    draft = await as_user(account, _Draft, paths.resolve(path), account, if_match, must_be_new)
    try:
        batch = bytearray()
        while isinstance(data := await stream.receive(), bytes):
            batch += data
            if len(batch) >= 2 * WINDOW:
                await as_user(account, draft.write, batch)
        return await as_user(account, draft.commit, batch) if stream.complete else None
    finally:
        await as_user(account, draft.close)
