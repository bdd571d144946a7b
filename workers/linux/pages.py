"""Copying the pages that a process has changed in a private mapping."""

import os
import re
from pathlib import Path

from workers.linux.files import closing

_PAGE = 4096
# Single pages would cut the file into so many extents that every reflink of it is slow.
_PAGES_A_BLOCK = 16
_BLOCK = _PAGE * _PAGES_A_BLOCK
_ZEROS = bytes(_BLOCK)
# By the top byte of a page's entry in `pagemap`: present or swapped, and not the file's own.
_IS_CHANGED = bytes(int(bool(top & 0xC0) and not top & 0x20) for top in range(256))
_WAS_COPIED_TO = "user.forkyard.copied-to"


def copy_changed(process: Path, address: int, size: int, target: Path) -> None:
    """Make `target` equal to the mapping. It is the mapped file's copy, or an earlier result.

    `process` is a folder in /proc. Blocks that are right already stay shared with other files.
    """
    with (
        closing(os.open(process / "mem", os.O_RDONLY)) as memory,
        closing(os.open(target, os.O_RDWR)) as file,
    ):
        # The first time, whatever has changed differs, and reading the file would only be slow.
        is_first = _WAS_COPIED_TO not in os.listxattr(file)
        os.setxattr(file, _WAS_COPIED_TO, b"")
        for start, end in _changed_runs(process, address, size):
            run = os.pread(memory, end - start, address + start)
            for offset in range(start, end, _BLOCK):
                block = run[offset - start : offset - start + _BLOCK]
                may_match = not is_first or block == _ZEROS
                if may_match and block == os.pread(file, _BLOCK, offset):
                    continue
                if os.pwrite(file, block, offset) != _BLOCK:
                    raise OSError("The memory could not be copied whole")


def _changed_runs(process: Path, address: int, size: int) -> list[tuple[int, int]]:
    with closing(os.open(process / "pagemap", os.O_RDONLY)) as pagemap:
        entries = os.pread(pagemap, size // _PAGE * 8, address // _PAGE * 8)
    if len(entries) != size // _PAGE * 8:
        raise OSError("The memory is not where its process says")
    pages = entries[7::8].translate(_IS_CHANGED)
    starts = range(0, len(pages), _PAGES_A_BLOCK)
    blocks = bytes(1 in pages[start : start + _PAGES_A_BLOCK] for start in starts)
    return [(run.start() * _BLOCK, run.end() * _BLOCK) for run in re.finditer(b"\1{1,16}", blocks)]
