"""A kernel's process: starting it, ending it, and saying why it died."""

import asyncio
import json
import os
import re
import signal
import socket
from contextlib import ExitStack, suppress

from guest import cgroup, pipes, processes, users
from guest.notebooks import CONNECTION_FILES, USER
from guest.notebooks.specs import Spec
from guest.protocol import CHUNK, StreamError
from guest.tasks import run_in_background

_CHANNELS = ("shell", "iopub", "stdin", "control", "hb")
# Above the range that Linux hands out, so none is taken before the kernel binds it.
_PORTS = range(61_000, 65_000)
_LAST_WORDS = 600

_promised: set[int] = set()


class KernelProcess:
    process: processes.Process

    def __init__(self) -> None:
        self.key = os.urandom(16).hex()
        self.ports: dict[str, int] = {}
        self._file = f"{CONNECTION_FILES}{os.urandom(8).hex()}.json"
        self._output = b""
        self._oom_kills = cgroup.oom_kills()

    async def start(self, spec: Spec, cwd: str | None, env: dict[str, str], as_root: bool) -> None:
        user = users.look_up(USER)
        if as_root:  # It must still find the programs and packages that the user installed.
            env = {
                "PATH": user.environment()["PATH"],
                "PYTHONUSERBASE": f"{user.home}/.local",
            } | env
            user = users.look_up("root")
        # With this, ipykernel exits when this process does.
        env = user.environment() | env | {"JPY_PARENT_PID": str(os.getpid())}
        env |= {name: _expand(value, env) for name, value in spec.env.items()}
        self.ports = {channel: _promise_port() for channel in _CHANNELS}
        self._write_connection_file(spec, user)
        argv = [word.replace("{connection_file}", self._file) for word in spec.argv]
        argv[0] = _find_program(argv[0], env["PATH"])
        with ExitStack() as theirs, ExitStack() as ours:
            reading, writing = os.pipe()
            ours.callback(os.close, reading)
            theirs.callback(os.close, writing)
            os.fchown(writing, user.uid, user.gid)
            nothing = os.open(os.devnull, os.O_RDONLY)
            theirs.callback(os.close, nothing)
            self.process = await processes.spawn(argv, user, cwd, env, (nothing, writing, writing))
            ours.pop_all()
        os.set_blocking(reading, False)
        self._reading = run_in_background(self._keep_last_words(reading))

    def interrupt(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGINT)

    def note_alive(self) -> None:
        """What it printed, and what was killed, until now will not explain its death."""
        self._output, self._oom_kills = b"", cgroup.oom_kills()

    async def cause_of_death(self) -> str:
        code = self.process.exited.result()
        if code == 128 + signal.SIGKILL and cgroup.oom_kills() > self._oom_kills:
            return "The kernel ran out of memory. Use less, or give the sandbox more."
        await asyncio.wait([self._reading], timeout=0.2)
        cause = f"The kernel exited with code {code}."
        if code - 128 in set(signal.Signals):
            killer = signal.Signals(code - 128)
            cause = f"The kernel was ended by {killer.name} ({signal.strsignal(killer)})."
        words = self._output.decode(errors="replace").strip()
        return f"{cause} It last wrote:\n{words}" if words else cause

    async def end(self) -> None:
        """With whatever it started."""
        if hasattr(self, "process"):
            await self.process.end_session(signal.SIGTERM)
        _promised.difference_update(self.ports.values())
        with suppress(FileNotFoundError):
            os.unlink(self._file)

    def _write_connection_file(self, spec: Spec, user: users.User) -> None:
        fields = {
            **{f"{channel}_port": port for channel, port in self.ports.items()},
            "transport": "tcp",
            "ip": "127.0.0.1",
            "kernel_name": spec.name,
            "signature_scheme": "hmac-sha256",
            "key": self.key,
        }
        with open(os.open(self._file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            os.fchown(file.fileno(), user.uid, user.gid)
            json.dump(fields, file)

    async def _keep_last_words(self, fd: int) -> None:
        try:
            while data := await pipes.read(fd, CHUNK):
                self._output = (self._output + data)[-_LAST_WORDS:]
                await asyncio.sleep(0)
        finally:
            os.close(fd)


def _expand(value: str, env: dict[str, str]) -> str:
    return re.sub(r"\$\{(\w+)\}|\$(\w+)", lambda it: env.get(it[1] or it[2], it[0]), value)


def _find_program(name: str, path: str) -> str:
    for folder in [""] if "/" in name else path.split(":"):
        if os.path.isfile(program := os.path.join(folder, name)) and os.access(program, os.X_OK):
            return program
    raise StreamError("cannot_start", f"The kernel's program, {name[:200]}, is not installed.")


def _promise_port() -> int:
    for port in _PORTS:
        if port not in _promised:
            with suppress(OSError), socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
                _promised.add(port)
                return port
    raise StreamError("cannot_start", "No port is free for the kernel.")
