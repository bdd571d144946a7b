"""Copying the pages that a process has changed in a private mapping."""

import os
import re
from pathlib import Path

from workers.linux.files import closing

_PAGE = 4096
# Single pages would cut the file into so many extents that every reflink of it is slow.
_PAGES_A_BLOCK = 16
_BLOCK = _PAGE * _PAGES_A_BLOCK
# By the top byte of a page's entry in `pagemap`: present or swapped, and not the file's own.
_IS_CHANGED = bytes(int(bool(top & 0xC0) and not top & 0x20) for top in range(256))


def copy_changed(process: Path, address: int, size: int, target: Path) -> None:
    """Make `target` equal to the mapping. It is the mapped file's copy, or an earlier result.

    `process` is a folder in /proc. Blocks that are right already stay shared with other files.
    """
    with closing(os.open(process / "pagemap", os.O_RDONLY)) as pagemap:
        entries = os.pread(pagemap, size // _PAGE * 8, address // _PAGE * 8)
    if len(entries) != size // _PAGE * 8:
        raise OSError("The memory is not where the monitor says")
    pages = entries[7::8].translate(_IS_CHANGED)
    blocks = bytes(
        1 in pages[at : at + _PAGES_A_BLOCK] for at in range(0, len(pages), _PAGES_A_BLOCK)
    )
    with (
        closing(os.open(process / "mem", os.O_RDONLY)) as memory,
        closing(os.open(target, os.O_RDWR)) as file,
    ):
        runs = [
            (run.start() * _BLOCK, run.end() * _BLOCK) for run in re.finditer(b"\1{1,16}", blocks)
        ]
        os.posix_fadvise(file, 0, 0, os.POSIX_FADV_RANDOM)
        for start, end in runs:
            os.posix_fadvise(file, start, end - start, os.POSIX_FADV_WILLNEED)
        for start, end in runs:
            now, before = (
                os.pread(memory, end - start, address + start),
                os.pread(file, end - start, start),
            )
            if len(now) != end - start:
                raise OSError("The monitor's memory could not be read")
            for at in range(0, len(now), _BLOCK):
                block = now[at : at + _BLOCK]
                if (
                    not before.startswith(block, at)
                    and os.pwrite(file, block, start + at) != _BLOCK
                ):
                    raise OSError("The memory could not be written whole")
