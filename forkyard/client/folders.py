"""Local folders to tar and back. An archive from a sandbox is hostile."""

import errno
import os
import secrets
import shutil
import stat
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO

from forkyard.client.errors import ForkyardError

_FOLDER = os.O_RDONLY | os.O_DIRECTORY


def pack(folder: Path, archive: IO[bytes], exclude: Sequence[str]) -> None:
    """Links stay links. Pipes, sockets and devices are left out."""

    def chosen(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        spellings = (member.name, member.name.rpartition("/")[2])
        is_excluded = any(fnmatchcase(name, glob) for name in spellings for glob in exclude)
        return None if is_excluded or member.isdev() else member

    with tarfile.open(fileobj=archive, mode="w") as tar:
        for entry in sorted(folder.iterdir()):
            tar.add(entry, entry.name, filter=chosen)
    archive.seek(0)


def unpack(archive: IO[bytes], destination: Path) -> None:
    """Writes only beneath `destination`, because it follows no link there, old or new.

    tarfile's own filters are missing before Python 3.11.4, and refuse the links of a virtualenv.
    """
    archive.seek(0)
    try:
        with tarfile.open(fileobj=archive, mode="r:") as tar:
            members = [(_parts(member.name), member) for member in tar]
            destination.mkdir(parents=True, exist_ok=True)
            for parts, member in members:
                try:
                    _extract(tar, member, parts, destination)
                except OSError as error:
                    raise OSError(
                        error.errno, error.strerror, str(destination.joinpath(*parts))
                    ) from None
    except (tarfile.TarError, ValueError, OverflowError) as error:
        raise ForkyardError("invalid_archive", f"The sandbox sent a bad tar: {error}.") from None


def _parts(name: str) -> list[str]:
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if name.startswith("/") or ".." in parts:
        raise ForkyardError("unsafe_archive", f"{name!r} would lie outside the destination.")
    return parts


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo, parts: list[str], top: Path) -> None:
    if not parts:
        return
    with _entered(top, parts[:-1]) as folder:
        name = parts[-1]
        if member.isdir():
            with suppress(FileExistsError):
                os.mkdir(name, member.mode & 0o777 | 0o700, dir_fd=folder)
            os.close(_enter(folder, name))
        elif member.isreg() and (content := tar.extractfile(member)):
            with drafted(name, folder) as draft:
                with create(draft, member.mode, folder) as file:
                    shutil.copyfileobj(content, file)
                os.utime(draft, (member.mtime, member.mtime), dir_fd=folder)
        elif member.issym():
            with drafted(name, folder) as draft:
                os.symlink(member.linkname, draft, dir_fd=folder)
        elif member.islnk():
            *above, original = _parts(member.linkname)
            with _entered(top, above) as other, drafted(name, folder) as draft:
                os.link(original, draft, src_dir_fd=other, dst_dir_fd=folder, follow_symlinks=False)


@contextmanager
def _entered(top: Path, parts: list[str]) -> Iterator[int]:
    folder = os.open(top, _FOLDER)
    try:
        for name in parts:
            above, folder = folder, _enter(folder, name)
            os.close(above)
        yield folder
    finally:
        os.close(folder)


def _enter(folder: int, name: str) -> int:
    with suppress(FileExistsError):
        os.mkdir(name, dir_fd=folder)
    if stat.S_ISLNK(os.lstat(name, dir_fd=folder).st_mode):
        raise OSError(errno.ELOOP, f"A download does not follow the link {name!r}")
    return os.open(name, _FOLDER | os.O_NOFOLLOW, dir_fd=folder)


@contextmanager
def drafted(path: str, folder: int | None = None) -> Iterator[str]:
    """A free name, which then replaces `path`. So nothing is written through a link there."""
    draft = os.path.join(os.path.dirname(path), f".forkyard-draft-{secrets.token_hex(8)}")
    try:
        yield draft
        os.replace(draft, path, src_dir_fd=folder, dst_dir_fd=folder)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(draft, dir_fd=folder)


def create(path: str, mode: int, folder: int | None = None) -> IO[bytes]:
    """Under the umask, and with no set-id bits."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    return open(os.open(path, flags, mode & 0o777, dir_fd=folder), "wb")
