"""`python -m guest.ssh.scp`: the far end of `scp -O`, for an image with no scp of its own.

Each step is a line, answered by a zero byte, or by a one and a complaint.
"""

import errno
import getopt
import os
import stat
import sys

_PIECE = 256 * 1024
_MAX_LINE = 8192
_input, _output = sys.stdin.buffer, sys.stdout.buffer


class _Refused(Exception):
    """The client could not take this file, and has told its user."""


class _Transfer:
    def __init__(self, recursive: bool, preserve: bool) -> None:
        self.failed = False
        self._recursive = recursive
        self._preserve = preserve

    def complain(self, path: bytes, error: OSError) -> None:
        self.failed = True
        _say(b"\1scp: %s: %s\n" % (path.replace(b"\n", b"?"), str(error.strerror).encode()))

    def send(self, path: bytes) -> None:
        try:
            status = os.stat(path)
            if b"\n" in (name := os.path.basename(path.rstrip(b"/"))):
                raise OSError(errno.EINVAL, "a name with a line break needs scp without -O")
            if stat.S_ISDIR(status.st_mode) and self._recursive:
                children = os.listdir(path)
                self._announce(b"D", status, 0, name)
                for child in children:
                    self.send(os.path.join(path, child))
                _ask(b"E\n")
            elif stat.S_ISREG(status.st_mode):
                self._send_file(path, status, name)
            else:
                raise OSError(errno.EINVAL, "not a regular file")
        except OSError as error:
            self.complain(path, error)
        except _Refused:
            self.failed = True

    def _announce(self, kind: bytes, status: os.stat_result, size: int, name: bytes) -> None:
        if self._preserve:
            _ask(b"T%d 0 %d 0\n" % (max(status.st_mtime, 0), max(status.st_atime, 0)))
        _ask(b"%s%04o %d %s\n" % (kind, stat.S_IMODE(status.st_mode), size, name))

    def _send_file(self, path: bytes, status: os.stat_result, name: bytes) -> None:
        with open(path, "rb") as file:
            self._announce(b"C", status, left := status.st_size, name)
            while left and (piece := file.read(min(left, _PIECE))):
                left -= _output.write(piece)
        if not left:
            _ask(b"\0")
            return
        while left:  # The size is promised, so it is made up before the complaint.
            left -= _output.write(bytes(min(left, _PIECE)))
        self.complain(path, OSError(errno.EIO, "it shrank while it was read"))
        _await_answer()

    def receive(self, target: bytes) -> None:
        """Until the end of the input, or of this folder."""
        times = None
        _say(b"\0")
        while (line := _input.readline(_MAX_LINE)) and line[:1] != b"E":
            kind, fields = line[:1], line[1:-1]
            if kind in (b"\1", b"\2"):
                self.failed = True
            elif kind == b"T":
                modified, _, accessed, _ = map(int, fields.split())
                times = accessed, modified
                _say(b"\0")
            else:
                self._receive_entry(kind, fields, target, times)
                times = None

    def _receive_entry(
        self, kind: bytes, fields: bytes, target: bytes, times: tuple[int, int] | None
    ) -> None:
        digits, size, name = fields.split(b" ", 2)
        if kind not in (b"C", b"D") or b"/" in name or name == b"..":
            raise ValueError(fields)
        path = os.path.join(target, name) if os.path.isdir(target) else target
        mode = int(digits, 8) & 0o7777
        try:
            if kind == b"C":
                _receive_file(path, mode, int(size))
            else:
                if not os.path.isdir(path):
                    os.mkdir(path, mode | stat.S_IRWXU)
                self.receive(path)
            if self._preserve:
                os.chmod(path, mode)
            if times:
                os.utime(path, times)
            _say(b"\0")
        except OSError as error:
            self.complain(path, error)
        except _Refused:
            self.failed = True
            _say(b"\0")


def _receive_file(path: bytes, mode: int, left: int) -> None:
    failure = None
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb", 0) as file:
        _say(b"\0")
        while left > 0:
            if not (piece := _input.read(min(left, _PIECE))):
                sys.exit("scp: the connection was lost")
            left -= len(piece)
            try:
                while piece and not failure:
                    piece = piece[file.write(piece) :]
            except OSError as error:  # The rest must still be read.
                failure = error
    _await_answer()
    if failure:
        raise failure


def _say(data: bytes) -> None:
    _output.write(data)
    _output.flush()


def _ask(data: bytes) -> None:
    _say(data)
    _await_answer()


def _await_answer() -> None:
    if (answer := _input.read(1)) == b"\1":
        _input.readline(_MAX_LINE)
        raise _Refused
    if answer != b"\0":
        sys.exit(1)


def main() -> None:
    pairs, words = getopt.getopt(sys.argv[1:], "dfpqrtv")
    options, paths = {option for option, _ in pairs}, [os.fsencode(word) for word in words]
    transfer = _Transfer("-r" in options, "-p" in options)
    if "-f" in options:
        _await_answer()
        for path in paths:
            transfer.send(path)
    elif len(paths) != 1:
        transfer.complain(b" ".join(paths), OSError(errno.EINVAL, "ambiguous target"))
    elif "-d" in options and not os.path.isdir(paths[0]):
        transfer.complain(paths[0], OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR)))
    else:
        transfer.receive(paths[0])
    sys.exit(transfer.failed)


if __name__ == "__main__":
    try:
        main()
    except (ValueError, _Refused, getopt.GetoptError) as error:
        sys.exit(f"scp: the client broke the protocol: {error}")
