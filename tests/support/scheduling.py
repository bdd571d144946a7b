"""Several sets of tests share each CPU, and every switch between them empties its caches."""

import ctypes
import os
import struct

TURN_NS = 12_000_000
SYS_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}[os.uname().machine]


def take_longer_turns():
    """For this process and all that it starts. Linux before 6.12 ignores it."""
    attributes = struct.pack("IIQiIQQQ", 48, os.SCHED_OTHER, 0, os.nice(0), 0, TURN_NS, 0, 0)
    ctypes.CDLL(None).syscall(SYS_SCHED_SETATTR, 0, attributes, 0)
