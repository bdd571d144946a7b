"""Loop devices that go away with their last mount."""

import errno
import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from workers.linux.files import closing, try_lock, wait_until

BLOCK_SIZE = 4096
_LOOP_CONFIGURE, _LOOP_CTL_GET_FREE = 0x4C0A, 0x4C82
_READ_ONLY, _AUTOCLEAR, _DIRECT_IO = 1, 4, 16
_RELEASE_TIMEOUT_S = 60


@contextmanager
def device(image: Path, read_only: bool = False) -> Iterator[str]:
    """A device for `image`. Mount it within the block, or it goes when the block ends.

    The device inherits a lock on a writable image. So an image cannot be mounted twice, which
    would corrupt it, and the lock lasts exactly as long as the kernel can write to the image.
    """
    mode = os.O_RDONLY if read_only else os.O_RDWR
    with closing(os.open(image, mode)) as image_fd:
        if not read_only:
            _lock(image_fd, image)
        # Direct I/O keeps a disk from being cached twice. A template is better off in the host's
        # cache too, where it is still warm after a restart.
        flags = _AUTOCLEAR | (_READ_ONLY if read_only else _DIRECT_IO)
        # struct loop_config, with every field but these three left zero.
        request = struct.pack("II52xI240x", image_fd, BLOCK_SIZE, flags)
        # Another process can take the free device first.
        for _ in range(100):
            with closing(os.open("/dev/loop-control", os.O_RDWR)) as control:
                path = f"/dev/loop{fcntl.ioctl(control, _LOOP_CTL_GET_FREE)}"
            try:
                device_fd = _configured(path, mode, request)
            except OSError as error:
                if error.errno not in (errno.EBUSY, errno.ENXIO):
                    raise
                continue
            with closing(device_fd):
                yield path
            return
        raise OSError(errno.EBUSY, "No loop device is free")


def wait_released(image: Path) -> None:
    """Return once no device can write to `image` any more."""
    with suppress(FileNotFoundError), closing(os.open(image, os.O_RDONLY)) as image_fd:
        _lock(image_fd, image)


def _lock(image_fd: int, image: Path) -> None:
    wait_until(lambda: try_lock(image_fd), _RELEASE_TIMEOUT_S, f"{image} to be unmounted")


def _configured(path: str, mode: int, request: bytes) -> int:
    device_fd = os.open(path, mode)
    try:
        fcntl.ioctl(device_fd, _LOOP_CONFIGURE, request)
    except OSError:
        os.close(device_fd)
        raise
    return device_fd
