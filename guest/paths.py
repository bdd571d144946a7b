"""Paths as the API spells them, and as the kernel does.

A name is any bytes, but JSON and URLs carry only Unicode. Each byte that is not valid UTF-8
therefore travels as the private-use character U+10FE00 + byte, which maps back to it.
"""

import os
import re
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from guest.confinement import Confinement

confinement: ContextVar["Confinement"] = ContextVar("confinement")

HOME = "/home/user"
NOT_ON_DISK = ("/proc", "/sys", "/dev", "/.forkyard")

_BASE = 0x10FE00
_STAND_IN = re.compile("[\U0010fe80-\U0010feff]")
# Real stand-in characters are spelled byte by byte too, so that no two names look the same.
_NEEDS_STAND_IN = re.compile("[\udc80-\udcff\U0010fe80-\U0010feff]")


def resolve(path: str) -> str:
    """The absolute path to give the kernel. Raises if the request's viewer may not see it."""
    if limit := confinement.get(None):
        limit.require(absolute(path))
    return absolute(path)


def absolute(path: str) -> str:
    return os.path.join(HOME, unspell(path))


def unspell(path: str) -> str:
    return _STAND_IN.sub(lambda match: chr(ord(match[0]) - _BASE + 0xDC00), path)


def spell(path: str) -> str:
    """The API's spelling of a path or name that came from the kernel."""
    return _NEEDS_STAND_IN.sub(_stand_ins, path)


def _stand_ins(match: re.Match[str]) -> str:
    return "".join(chr(_BASE + byte) for byte in match[0].encode(errors="surrogateescape"))
