"""The fields of SFTP version 3's packets (draft-ietf-secsh-filexfer-02)."""

import os
import struct

_SIZE, _OWNER, _MODE, _TIMES = 1, 2, 4, 8
NO_ATTRIBUTES = bytes(4)


class Attributes:
    """Those that a client asks to set."""

    def __init__(self, packet: "Packet") -> None:
        given = packet.uint32()
        self.size = packet.uint64() if given & _SIZE else None
        self.owner = (packet.uint32(), packet.uint32()) if given & _OWNER else None
        self.mode = packet.uint32() & 0o7777 if given & _MODE else None
        self.times = (packet.uint32(), packet.uint32()) if given & _TIMES else None

    def apply(self, target: bytes | int, follow_symlinks: bool = True) -> None:
        if self.size is not None:
            os.truncate(target, self.size)
        if self.times:
            os.utime(target, self.times, follow_symlinks=follow_symlinks)
        if self.mode is not None:
            os.chmod(target, self.mode, follow_symlinks=follow_symlinks)
        if self.owner:
            os.chown(target, *self.owner, follow_symlinks=follow_symlinks)


class Packet:
    """Reads fields in order. Raises ValueError at one that is cut short."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0

    def take(self, size: int) -> bytes:
        field = self._data[self._at : self._at + size]
        if len(field) < size:
            raise ValueError("The request is cut short")
        self._at += size
        return field

    def uint32(self) -> int:
        return int.from_bytes(self.take(4))

    def uint64(self) -> int:
        return int.from_bytes(self.take(8))

    def string(self) -> bytes:
        return self.take(self.uint32())

    def path(self) -> bytes:
        return self.string() or b"."


def string(value: bytes) -> bytes:
    return len(value).to_bytes(4) + value


def attributes(status: os.stat_result) -> bytes:
    times = (min(max(int(time), 0), 2**32 - 1) for time in (status.st_atime, status.st_mtime))
    return struct.pack(
        "!IQ5I",
        _SIZE | _OWNER | _MODE | _TIMES,
        *(status.st_size, status.st_uid, status.st_gid, status.st_mode, *times),
    )
