"""Reaching and replacing entries without following any symbolic link on the way."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from guest.files.entries import DRAFT_PREFIX

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
# O_NONBLOCK, in case a pipe has just taken the file's place.
FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL


@contextmanager
def closing(fd: int) -> Iterator[int]:
    try:
        yield fd
    finally:
        os.close(fd)


@contextmanager
def folder(
    top: str, names: Sequence[str], make: Callable[[int, int], None] | None = None
) -> Iterator[int]:
    """The folder that `names` lead to. A link among them raises NotADirectoryError.

    `make(parent, index)` is called for each that is missing.
    """
    fd = os.open(top, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for index, name in enumerate(names):
            try:
                child = os.open(name, FOLDER, dir_fd=fd)
            except FileNotFoundError:
                if make is None:
                    raise
                with suppress(FileExistsError):
                    make(fd, index)
                child = os.open(name, FOLDER, dir_fd=fd)
            os.close(fd)
            fd = child
        yield fd
    finally:
        os.close(fd)


@contextmanager
def replacing(parent: int, name: str) -> Iterator[str]:
    """A free name in `parent`. What the block makes there then takes the place of `name`."""
    draft = DRAFT_PREFIX + os.urandom(8).hex()
    try:
        yield draft
        os.rename(draft, name, src_dir_fd=parent, dst_dir_fd=parent)
    finally:
        # Also after a success: renaming one link of a file to another does nothing.
        with suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=parent)


def write_sparsely(fd: int, data: bytes, offset: int) -> None:
    """Zeros are left as a hole, so the caller must set the file's size at the end."""
    if data != bytes(len(data)):
        while data:
            written = os.pwrite(fd, data, offset)
            data, offset = data[written:], offset + written
