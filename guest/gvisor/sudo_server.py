"""Runs the sandbox's own sudo as root, for `guest.gvisor.sudo`.

gVisor will not even start a program whose real and effective users differ. So sudo cannot tell who
called it, and only those whom its rules allow everything are served.
"""

import asyncio
import gc
import os
import resource
import select
import signal
import socket
import struct
from contextlib import suppress
from itertools import takewhile
from typing import NoReturn

from guest import processes, users
from guest.gvisor import sudo

_REAL = "/usr/bin/sudo"
# The link comes before the real one on every PATH. Under another runtime it leads nowhere, and
# so is passed over. Covering the real one with a mount would break its package's upgrades.
_LINK, _SCRIPT = "/usr/local/bin/sudo", "/dev/forkyard-sudo"
_CREDENTIALS, _FDS = struct.Struct("3i"), struct.Struct("4i")
_EVERYTHING = (b"(ALL : ALL) NOPASSWD: ALL", b"(ALL) NOPASSWD: ALL", b"(root) NOPASSWD: ALL")
_OTHER_MODES = (
    b"--edit --help --list --remove-timestamp --reset-timestamp --validate --version".split()
)
# PAM closes every possible descriptor, one call each, and calls are slow here.
_OPEN_FILES = 4096
_REFUSAL = (
    b"sudo: this version of gVisor allows it only to an account that may run any command "
    b"with no password\n"
)


def listen(loop: asyncio.AbstractEventLoop) -> None:
    with open(os.open(_SCRIPT, os.O_WRONLY | os.O_CREAT, 0o755), "w") as script:
        script.write(f'#!/bin/sh\nexec {" ".join(processes.own_python(sudo.__name__))} "$@"\n')
    if not os.path.exists(_REAL):
        remove_link()
        return
    with suppress(OSError):
        os.symlink(_SCRIPT, _LINK)
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
    # Not SO_PEERCRED, which in gVisor names whoever asks.
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
    listener.bind(sudo.ADDRESS)
    listener.listen(128)
    loop.add_reader(listener, _accept, listener)


def remove_link() -> None:
    with suppress(OSError):
        if os.readlink(_LINK) == _SCRIPT:
            os.unlink(_LINK)


def _accept(listener: socket.socket) -> None:
    with suppress(OSError), listener.accept()[0] as caller:
        if os.fork() == 0:
            try:
                _serve(_leave_the_agent(caller))
            finally:
                os._exit(0)


def _leave_the_agent(caller: socket.socket) -> socket.socket:
    gc.freeze()  # Or collecting the agent's objects would close descriptors that are now ours.
    signal.set_wakeup_fd(-1)
    os.setsid()
    kept = os.dup2(caller.fileno(), 3, inheritable=False)
    os.closerange(kept + 1, os.sysconf("SC_OPEN_MAX"))
    processes.limit_self(processes.process_allowance())
    return socket.socket(fileno=kept)


def _serve(caller: socket.socket) -> None:
    caller.setblocking(True)
    caller.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
    room = socket.CMSG_SPACE(_CREDENTIALS.size) + socket.CMSG_SPACE(_FDS.size)
    length, extras, _, _ = caller.recvmsg(sudo.LENGTH_BYTES, room)
    sent = {kind: data for _, kind, data in extras}
    _, uid, gid = _CREDENTIALS.unpack(sent[socket.SCM_CREDENTIALS])
    *stdio, folder = fds = _FDS.unpack(sent[socket.SCM_RIGHTS])
    for target, fd in enumerate(stdio):
        os.dup2(fd, target)
    os.fchdir(folder)
    for fd in fds:
        os.close(fd)
    umask, count, *words = caller.recv(int.from_bytes(length), socket.MSG_WAITALL).split(b"\0")
    environment = dict(each.partition(b"=")[::2] for each in words[: int(count)])
    os.umask(int(umask))
    name = os.fsencode(users.with_id(uid).name)
    if uid != 0 and not _may_do_anything(name):
        os.write(2, _REFUSAL)
        return
    arguments = words[int(count) :]
    if _runs_a_command(arguments):
        arguments[:0] = b"SUDO_USER=" + name, b"SUDO_UID=%d" % uid, b"SUDO_GID=%d" % gid
    ended, wakeup = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wakeup)
    if (pid := os.fork()) == 0:
        _become_sudo(arguments, environment, _OPEN_FILES)
    while not (result := os.waitpid(pid, os.WNOHANG))[0]:
        if ended not in select.select([caller.fileno(), ended], [], [])[0]:
            _relay_signal(caller, pid)
        else:
            os.read(ended, 64)
    code = os.waitstatus_to_exitcode(result[1])
    caller.send(bytes([code if code >= 0 else 128 - code]))


def _may_do_anything(name: bytes) -> bool:
    """Of an account's rules, the last that matches decides."""
    output, writer = os.pipe()
    if (pid := os.fork()) == 0:
        # Not a terminal, to whose width it would wrap lines.
        for fd in (1, 2):
            os.dup2(writer, fd)
        os.chdir("/")
        _become_sudo([b"--list", b"--other-user", name], {}, open_files=64)
    os.close(writer)
    with open(output, "rb") as rules:
        last = rules.read().rstrip().rpartition(b"\n")[2].strip()
    return os.waitpid(pid, 0)[1] == 0 and last in _EVERYTHING


def _runs_a_command(arguments: list[bytes]) -> bool:
    """In its other modes, sudo takes no variables."""
    return not any(
        option in _OTHER_MODES if option.startswith(b"--") else set(option) & set(b"ehKklVv")
        for option in takewhile(lambda word: word.startswith(b"-"), arguments)
    )


def _become_sudo(
    arguments: list[bytes], environment: dict[bytes, bytes], open_files: int
) -> NoReturn:
    try:
        with suppress(ValueError):  # The limit is lower already.
            resource.setrlimit(resource.RLIMIT_NOFILE, (open_files, open_files))
        os.setpgid(0, 0)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execve(_REAL, [b"sudo", *arguments], environment)
    finally:
        os._exit(1)


def _relay_signal(caller: socket.socket, pid: int) -> None:
    if not (numbers := caller.recv(1)):  # It was killed.
        os.killpg(pid, signal.SIGKILL)
        os._exit(0)
    if numbers[0] not in sudo.RELAYED:
        return
    # As a terminal would, to the whole job. sudo passes signals on to its own child only.
    job = []
    for other in set(processes.list_pids()) - {pid}:
        with suppress(ProcessLookupError):
            if os.getpgid(other) == pid:
                job.append(other)
    for member in job or [pid]:
        with suppress(ProcessLookupError):
            os.kill(member, numbers[0])
