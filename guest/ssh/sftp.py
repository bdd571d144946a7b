"""`python -m guest.ssh.sftp`: SFTP version 3 and OpenSSH's extensions, on standard I/O."""

import errno
import itertools
import os
import stat
import struct
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache

from guest.ssh.packets import NO_ATTRIBUTES, Attributes, Packet, attributes, string

MAX_PACKET = 256 * 1024
MAX_DATA = MAX_PACKET - 1024
MAX_HANDLES = 512
_NAMES_AT_ONCE = 100
_HALF_A_YEAR_S = 182 * 86_400

_INIT, _VERSION, _EXTENDED = 1, 2, 200
_STATUS, _HANDLE, _DATA, _NAME, _ATTRIBUTES, _EXTENDED_REPLY = 101, 102, 103, 104, 105, 201
_OK, _EOF, _NO_SUCH_FILE, _DENIED, _FAILURE, _BAD_MESSAGE, _UNSUPPORTED = 0, 1, 2, 3, 4, 5, 8
_STATUS_OF = {
    **dict.fromkeys((errno.ENOENT, errno.ENOTDIR, errno.ELOOP), _NO_SUCH_FILE),
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), _DENIED),
}
_ACCESS = {1: os.O_RDONLY, 2: os.O_WRONLY, 3: os.O_RDWR}
_OPEN_FLAGS = {4: os.O_APPEND, 8: os.O_CREAT, 16: os.O_TRUNC, 32: os.O_EXCL}

# A kind and its fields, or None for success.
Reply = tuple[int, bytes] | None

_numbers = itertools.count()
_descriptors: dict[bytes, int] = {}
_listings: dict[int, Iterator[bytes]] = {}


def _status(code: int, text: str) -> tuple[int, bytes]:
    return _STATUS, code.to_bytes(4) + string(text.encode(errors="replace")) + string(b"en")


def _new_handle(path: bytes, flags: int, mode: int = 0) -> tuple[int, bytes]:
    if len(_descriptors) >= MAX_HANDLES:
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))
    handle = next(_numbers).to_bytes(8)
    # Without O_NONBLOCK, a named pipe would hold up every later request.
    _descriptors[handle] = os.open(path, flags | os.O_NONBLOCK | os.O_NOCTTY, mode)
    return _HANDLE, string(handle)


def _descriptor(packet: Packet, take: Callable[[bytes], int] = _descriptors.__getitem__) -> int:
    try:
        return take(packet.string())
    except KeyError:
        raise OSError(errno.EBADF, "No such handle") from None


def _open(packet: Packet) -> Reply:
    path, wanted, mode = packet.path(), packet.uint32(), Attributes(packet).mode
    flags = sum(flag for bit, flag in _OPEN_FLAGS.items() if wanted & bit)
    return _new_handle(path, flags | _ACCESS.get(wanted & 3, 0), 0o666 if mode is None else mode)


def _close(packet: Packet) -> None:
    fd = _descriptor(packet, _descriptors.pop)
    _listings.pop(fd, None)
    os.close(fd)


def _read(packet: Packet) -> Reply:
    fd, offset, size = _descriptor(packet), packet.uint64(), packet.uint32()
    data = os.pread(fd, min(size, MAX_DATA), offset)
    return (_DATA, string(data)) if data or not size else _status(_EOF, "End of file")


def _write(packet: Packet) -> None:
    fd, offset, data = _descriptor(packet), packet.uint64(), packet.string()
    while data:
        written = os.pwrite(fd, data, offset)
        data, offset = data[written:], offset + written


def _read_folder(packet: Packet) -> Reply:
    if (fd := _descriptor(packet)) not in _listings:
        _listings[fd] = _entries(fd, [".", "..", *os.listdir(fd)])
    if entries := list(itertools.islice(_listings[fd], _NAMES_AT_ONCE)):
        return _NAME, len(entries).to_bytes(4) + b"".join(entries)
    return _status(_EOF, "End of folder")


def _entries(fd: int, names: list[str]) -> Iterator[bytes]:
    for name in names:
        with suppress(OSError):
            status = os.lstat(name, dir_fd=fd)
            line = os.fsencode(_as_ls_shows(name, status))
            yield string(os.fsencode(name)) + string(line) + attributes(status)


def _as_ls_shows(name: str, status: os.stat_result) -> str:
    is_recent = 0 <= time.time() - status.st_mtime < _HALF_A_YEAR_S
    when = time.strftime("%b %e %H:%M" if is_recent else "%b %e  %Y", time.gmtime(status.st_mtime))
    user = _names("/etc/passwd").get(str(status.st_uid), status.st_uid)
    group = _names("/etc/group").get(str(status.st_gid), status.st_gid)
    return (
        f"{stat.filemode(status.st_mode)} {status.st_nlink:4} {user:<8} {group:<8} "
        f"{status.st_size:8} {when} {name}"
    )


@cache
def _names(table: str) -> dict[str, str]:
    """By id. The sandbox's NSS modules suit only its own libc, so the file is read directly."""
    with suppress(OSError), open(table, errors="replace") as lines:
        return {row[2]: row[0] for line in lines if len(row := line.split(":")) > 2}
    return {}


def _one_name(path: bytes) -> Reply:
    return _NAME, (1).to_bytes(4) + string(path) * 2 + NO_ATTRIBUTES


def _real_path(path: bytes) -> Reply:
    """Only the last part may be missing: clients ask about a folder that they mean to make."""
    resolved = os.path.realpath(path)
    os.stat(os.path.dirname(resolved) + b"/")
    return _one_name(resolved)


def _make_folder(packet: Packet) -> None:
    path, mode = packet.path(), Attributes(packet).mode
    os.mkdir(path, 0o777 if mode is None else mode)


def _rename(packet: Packet) -> None:
    """Unlike POSIX's, it never replaces a file."""
    source, target = packet.path(), packet.path()
    if os.path.lexists(target):
        raise OSError(errno.EEXIST, os.strerror(errno.EEXIST))
    os.rename(source, target)


def _set_attributes(target: bytes | int, packet: Packet, follow_symlinks: bool = True) -> None:
    Attributes(packet).apply(target, follow_symlinks)


def _space(target: bytes | int) -> Reply:
    found = os.statvfs(target)
    flags = found.f_flag & (os.ST_RDONLY | os.ST_NOSUID)
    return _EXTENDED_REPLY, struct.pack("!11Q", *found[:8], found.f_fsid, flags, found.f_namemax)


def _limits(packet: Packet) -> Reply:
    return _EXTENDED_REPLY, struct.pack("!4Q", MAX_PACKET, MAX_DATA, MAX_DATA, MAX_HANDLES)


_REQUESTS: dict[int, Callable[[Packet], Reply]] = {
    3: _open,
    4: _close,
    5: _read,
    6: _write,
    7: lambda packet: (_ATTRIBUTES, attributes(os.lstat(packet.path()))),
    8: lambda packet: (_ATTRIBUTES, attributes(os.fstat(_descriptor(packet)))),
    9: lambda packet: _set_attributes(packet.path(), packet),
    10: lambda packet: _set_attributes(_descriptor(packet), packet),
    11: lambda packet: _new_handle(packet.path(), os.O_DIRECTORY),
    12: _read_folder,
    13: lambda packet: os.unlink(packet.path()),
    14: _make_folder,
    15: lambda packet: os.rmdir(packet.path()),
    16: lambda packet: _real_path(packet.path()),
    17: lambda packet: (_ATTRIBUTES, attributes(os.stat(packet.path()))),
    18: _rename,
    19: lambda packet: _one_name(os.readlink(packet.path())),
    # The target comes first. That is OpenSSH's order and not the draft's, and clients follow it.
    20: lambda packet: os.symlink(packet.string(), packet.path()),
}
# Each with its version.
_EXTENSIONS: dict[bytes, tuple[bytes, Callable[[Packet], Reply]]] = {
    b"posix-rename@openssh.com": (b"1", lambda packet: os.rename(packet.path(), packet.path())),
    b"hardlink@openssh.com": (b"1", lambda packet: os.link(packet.path(), packet.path())),
    b"fsync@openssh.com": (b"1", lambda packet: os.fsync(_descriptor(packet))),
    b"statvfs@openssh.com": (b"2", lambda packet: _space(packet.path())),
    b"fstatvfs@openssh.com": (b"2", lambda packet: _space(_descriptor(packet))),
    b"lsetstat@openssh.com": (b"1", lambda packet: _set_attributes(packet.path(), packet, False)),
    b"limits@openssh.com": (b"1", _limits),
    b"expand-path@openssh.com": (
        b"1",
        lambda packet: _real_path(os.path.expanduser(packet.path())),
    ),
}


def _answer(kind: int, packet: Packet) -> tuple[int, bytes]:
    try:
        if kind == _EXTENDED:
            _, handler = _EXTENSIONS.get(packet.string(), (None, None))
        else:
            handler = _REQUESTS.get(kind)
        if not handler:
            return _status(_UNSUPPORTED, "Operation unsupported")
        return handler(packet) or _status(_OK, "Success")
    except OSError as error:
        return _status(_STATUS_OF.get(error.errno or 0, _FAILURE), error.strerror or "Failure")
    except NotImplementedError:
        return _status(_UNSUPPORTED, "A symbolic link has no mode")
    except (ValueError, OverflowError) as error:
        return _status(_BAD_MESSAGE, str(error))


def main() -> None:
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    while header := requests.read(4):
        size = int.from_bytes(header)
        if not 5 <= size <= MAX_PACKET or len(data := requests.read(size)) < size:
            sys.exit(f"sftp: a request was cut short, or was longer than {MAX_PACKET} bytes.")
        packet = Packet(data)
        (kind,), request_id = packet.take(1), packet.take(4)
        if kind == _INIT:
            offers = (string(name) + string(version) for name, (version, _) in _EXTENSIONS.items())
            reply = bytes([_VERSION]) + (3).to_bytes(4) + b"".join(offers)
        else:
            kind, fields = _answer(kind, packet)
            reply = bytes([kind]) + request_id + fields
        replies.write(string(reply))
        replies.flush()


if __name__ == "__main__":
    main()
