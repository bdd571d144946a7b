"""A sandbox's disk: a sparse ext4 image whose size is the sandbox's quota."""

import errno
import fcntl
import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from forkyard.config import MIB, checked_id, config
from sandboxes import limits
from sandboxes.errors import Conflict, Problem
from workers.disks import pool
from workers.linux import files, loop, mounts, programs

# Format 1: the overlay's upper layer and work folder, with owners as the sandbox sees them.
FORMAT_LABEL = "forkyard-disk-1"
UPPER, WORK = "upper", "work"

_FIFREEZE, _FITHAW = 0xC0045877, 0xC0045878
# A fork must flush what is unflushed, and the pool must have room for it when a writer is paused.
# Left to itself the kernel lets that grow to gigabytes.
_MAX_UNFLUSHED_BYTES = 32 * MIB


class Disk:
    def __init__(self, sandbox_id: str, suffix: str = "img") -> None:
        self.path = pool.current().disks_dir / f"{checked_id(sandbox_id)}.{suffix}"
        # A microVM's, saved at the instant that the image is of. It goes before the image changes.
        self.memory = Path(f"{self.path}.memory")
        # While a microVM runs, what its next snapshot starts from.
        self.next_memory = Path(f"{self.path}.next-memory")
        # The image as it was last backed up. Its blocks need not be read again.
        self.backup = Path(f"{self.path}.backup")

    @classmethod
    def of_checkpoint(cls, checkpoint_id: str) -> "Disk":
        """A copy that is never mounted."""
        return cls(checkpoint_id, "checkpoint")

    def require(self) -> None:
        if not self.path.exists():
            raise Conflict("no_disk", f"The disk's image, {self.path.name}, is not on the host.")

    def forget_memory(self) -> None:
        with suppress(FileNotFoundError):
            self.memory.unlink()
            files.fsync(self.memory.parent)

    def clone(self, source: "Disk", *, memory: bool) -> None:
        """Become a copy of an image that nothing is writing to."""
        self.forget_memory()
        with files.replacing(self.path) as copy:
            files.reflink(source.path, copy)
        if memory and source.memory.exists():
            # One file, so that all who resume from it share its pages.
            self.memory.hardlink_to(source.memory)

    def create_blank(self, size_mb: int) -> None:
        self.forget_memory()
        with files.replacing(self.path) as partial:
            # Only the usual sizes, so that there are few to keep.
            if size_mb == limits.default().disk_mb or size_mb.bit_count() == 1:
                files.reflink(_blank(size_mb), partial)
            else:
                _format(partial, size_mb)

    def mount(self, target: Path, idmap: int) -> None:
        with loop.device(self.path) as device:
            # discard returns deleted files' blocks to the pool. noinit_itable stops the kernel
            # from filling the image with zeros that a hole already reads as.
            options = {
                "source": device,
                "discard": None,
                "noinit_itable": None,
                "errors": "remount-ro",
            }
            try:
                mounts.mount("ext4", target, options, mounts.NO_ATIME | mounts.NO_DEV, idmap)
            except OSError as error:
                if error.errno not in (errno.EINVAL, errno.EUCLEAN, errno.EBADMSG):
                    raise
                raise Problem(
                    "host_error",
                    f"Its disk cannot be mounted, and seems damaged ({error.strerror}). Restore a "
                    f"checkpoint, or ask an admin to run e2fsck on {self.path}.",
                ) from error
        _tune_writeback(target, max_bytes=_MAX_UNFLUSHED_BYTES, strict_limit=1)

    def wait_released(self) -> None:
        loop.wait_released(self.path)

    def delete(self) -> None:
        for path in (self.memory, self.next_memory, self.backup, self.path):
            path.unlink(missing_ok=True)
            files.partial_path(path).unlink(missing_ok=True)


def unmount(mountpoint: Path) -> None:
    if mounts.is_mounted(mountpoint):
        # The device keeps these settings for whoever uses it next.
        _tune_writeback(mountpoint, strict_limit=0, max_ratio=100)
    mounts.remove(mountpoint)


def _tune_writeback(mountpoint: Path, **settings: int) -> None:
    # Linux 6.2 has these. On an earlier kernel, forks after heavy writing are just slower.
    for name, value in settings.items():
        with suppress(OSError):
            Path("/sys/class/bdi", _device_number(mountpoint), name).write_text(str(value))


def _device_number(mountpoint: Path) -> str:
    device = mountpoint.stat().st_dev
    return f"{os.major(device)}:{os.minor(device)}"


def clear_after_crash(running: Collection[str]) -> None:
    for path in pool.current().disks_dir.glob("*.next-memory"):
        if path.name.partition(".")[0] not in running:
            path.unlink()


def prepare_blank() -> None:
    _blank(limits.default().disk_mb)


def _blank(size_mb: int) -> Path:
    """Formatted once. New sandboxes clone it, which is faster."""
    path = pool.current().path / f"{FORMAT_LABEL}-blank-{size_mb}.img"
    if not path.exists():
        with files.locked(config().run_dir / "blanks.lock"):
            if not path.exists():
                with files.replacing(path) as partial:
                    _format(partial, size_mb)
    return path


def _format(image: Path, size_mb: int) -> None:
    image.touch(mode=0o600)
    os.truncate(image, size_mb * MIB)
    with tempfile.TemporaryDirectory() as skeleton:
        files.make_dir(Path(skeleton, UPPER), 0o755)
        files.make_dir(Path(skeleton, WORK), 0o700)
        programs.run(
            *("mkfs.ext4", "-q", "-F", "-L", FORMAT_LABEL, "-d", skeleton),
            *("-b", str(loop.BLOCK_SIZE), "-I", "256", "-i", "8192", "-m", "0"),
            # Fewer backup superblocks and no room to grow mean fewer blocks in every disk.
            *("-O", "sparse_super2,^resize_inode", "-E", "lazy_itable_init,lazy_journal_init"),
            image,
        )


@contextmanager
def frozen(mountpoint: Path) -> Iterator[None]:
    """Within the block the image is whole and still, and writers wait."""
    with files.closing(os.open(mountpoint, os.O_RDONLY | os.O_DIRECTORY)) as root:
        _require_mounted(mountpoint)
        # Most of the flush happens here, while writers still run.
        files.sync_file_system(mountpoint)
        # If this process dies, the marker tells the reconciler to thaw.
        _marker(mountpoint).touch()
        try:
            fcntl.ioctl(root, _FIFREEZE, 0)
            yield
        finally:
            thaw(mountpoint)


def may_be_frozen(mountpoint: Path) -> bool:
    return _marker(mountpoint).exists()


def thaw(mountpoint: Path) -> None:
    if not may_be_frozen(mountpoint):
        return
    if mounts.is_mounted(mountpoint):
        with files.closing(os.open(mountpoint, os.O_RDONLY | os.O_DIRECTORY)) as root:
            try:
                fcntl.ioctl(root, _FITHAW, 0)
            except OSError as error:
                if error.errno != errno.EINVAL:
                    raise
    _marker(mountpoint).unlink()


def _marker(mountpoint: Path) -> Path:
    return mountpoint.with_suffix(".frozen")


def _require_mounted(mountpoint: Path) -> None:
    """Otherwise the freeze would hit whichever of the host's file systems holds the folder."""
    if not mounts.is_mounted(mountpoint):
        raise OSError(errno.ENODEV, f"No disk is mounted at {mountpoint}")


def written_bytes(mountpoint: Path) -> int:
    """A counter that grows whenever the mounted disk is written to."""
    try:
        counters = Path("/sys/dev/block", _device_number(mountpoint), "stat").read_text()
    except OSError:
        return 0
    return int(counters.split()[6]) * 512
