"""A store that is a folder, with a file for each object."""

import errno
import os
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sandboxes.errors import OutOfSpace
from workers.linux import files
from workers.stores.base import unavailable

_PAGE = 1000
_PARTIAL = ".partial"
_ABANDONED_AFTER_S = 3600


class FolderStore:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.url = f"file://{root}"

    def put(self, key: str, data: bytes) -> str:
        path = self.root / key
        # Two processes may write one key at once.
        partial = path.with_name(f"{path.name}.{secrets.token_hex(4)}{_PARTIAL}")
        with self._explaining():
            self._make_folder(path.parent)
            try:
                with partial.open("xb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                    stamp = _stamp(os.fstat(file.fileno()))
                partial.rename(path)
            except OSError:
                partial.unlink(missing_ok=True)
                raise
            files.fsync(path.parent)
        return stamp

    def get(self, key: str) -> bytes | None:
        with self._explaining(), suppress(FileNotFoundError):
            return (self.root / key).read_bytes()
        return None

    def stamp(self, key: str) -> str | None:
        with self._explaining(), suppress(FileNotFoundError):
            return _stamp((self.root / key).stat())
        return None

    def delete(self, key: str) -> None:
        with self._explaining():
            (self.root / key).unlink(missing_ok=True)

    def pages(self, folder: str) -> Iterator[list[str]]:
        """Includes what a crashed writer left, so that it can be deleted."""
        for parent, _, names in os.walk(self.root / folder):
            paths = (Path(parent, name) for name in names)
            keys = [str(path.relative_to(self.root)) for path in paths if not _is_open(path)]
            for start in range(0, len(keys), _PAGE):
                yield keys[start : start + _PAGE]

    def check(self) -> None:
        folder = self.root if self.root.exists() else self.root.parent
        with self._explaining(), tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"probe")
            os.fsync(probe.fileno())
            os.pread(probe.fileno(), 5, 0)

    def device(self) -> int:
        return next(path for path in (self.root, *self.root.parents) if path.exists()).stat().st_dev

    def _make_folder(self, folder: Path) -> None:
        if folder.is_dir():
            return
        # What lies above the root is the operator's: it may be a volume that is not mounted.
        if folder != self.root:
            self._make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        files.fsync(folder.parent)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                detail = f"The archive store ({self.url}) is full. Ask an admin to free space."
                raise OutOfSpace("store_full", detail) from error
            raise unavailable(self.url, error.strerror or str(error)) from error


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}"


def _is_open(path: Path) -> bool:
    """Whether a `put` may still be writing this file."""
    try:
        return path.suffix == _PARTIAL and time.time() - path.stat().st_mtime < _ABANDONED_AFTER_S
    except FileNotFoundError:
        return True
