"""The pool: a file system with reflinks, where all disks live.

It is the data folder's own file system where that can reflink, else a sparse XFS image.
"""

import errno
import os
import shutil
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from forkyard.config import MIB, SetupError, config
from workers.linux import files, loop, mounts, programs


@dataclass(frozen=True)
class Pool:
    path: Path
    image: Path | None

    @property
    def disks_dir(self) -> Path:
        return self.path / "disks"

    @property
    def layers(self) -> list[Path]:
        """A folder on each file system that must have room for a write to land."""
        return [self.path, self.image.parent] if self.image else [self.path]


@cache
def current() -> Pool:
    """Decided once, so that a data folder that is moved away cannot change the answer."""
    image = config().data_dir / "pool.img"
    if image.exists():
        return Pool(config().run_dir / "pool", image)
    return Pool(config().data_dir / "pool", None)


def open_pool() -> Pool:
    """Create the pool on first use, and mount it unless it is mounted."""
    pool = current()
    if not pool.image and not pool.path.exists():
        if config().pool_size_mb is None and supports_reflinks(config().data_dir):
            pool.path.mkdir(mode=0o700)
            files.skip_checksums(pool.path)
        else:
            _format(config().data_dir / "pool.img")
            current.cache_clear()
            pool = current()
    elif not pool.image and not supports_reflinks(pool.path):
        raise SetupError(
            f"{pool.path} was made on a file system with reflinks, and this one has none. Move "
            "the data folder to XFS or btrfs."
        )
    if pool.image and not mounts.is_mounted(pool.path):
        _mount(pool.image, pool.path)
    pool.path.chmod(0o700)
    pool.disks_dir.mkdir(exist_ok=True)
    return pool


def close_pool() -> None:
    mounts.remove(config().run_dir / "pool")
    if image := current().image:
        loop.wait_released(image)


def supports_reflinks(folder: Path) -> bool:
    try:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            sample = Path(scratch, "sample")
            sample.write_bytes(bytes(loop.BLOCK_SIZE))
            files.reflink(sample, Path(scratch, "copy"))
    except OSError as error:
        # A pool that has filled must still open.
        return error.errno == errno.ENOSPC
    return True


def _wanted_size(image: Path) -> int:
    """The image is sparse, so by default it may grow as far as the file system under it."""
    size_mb = config().pool_size_mb or max(shutil.disk_usage(image.parent).total // MIB, 1024)
    return size_mb * MIB


def _format(image: Path) -> None:
    with files.replacing(image) as partial:
        partial.touch(mode=0o600)
        files.skip_checksums(partial)
        os.truncate(partial, _wanted_size(image))
        # The sector size must match the loop device's, or the mount fails with ENOSYS.
        sectors = f"size={loop.BLOCK_SIZE}"
        programs.run("mkfs.xfs", "-q", "-m", "reflink=1", "-s", sectors, "-l", "size=64m", partial)


def _mount(image: Path, target: Path) -> None:
    if _wanted_size(image) > image.stat().st_size:
        os.truncate(image, _wanted_size(image))
    target.mkdir(mode=0o700, exist_ok=True)
    with loop.device(image) as device:
        # nouuid: a copy of a data folder may run beside the original.
        options = {"source": device, "discard": None, "nouuid": None}
        mounts.mount("xfs", target, options, mounts.NO_ATIME | mounts.NO_DEV | mounts.NO_SUID)
    if shutil.disk_usage(target).total < image.stat().st_size - 128 * MIB:
        programs.run("xfs_growfs", target)
