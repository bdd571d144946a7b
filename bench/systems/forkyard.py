"""A Forkyard server of our own, driven through its public REST API and WebSockets."""

import dataclasses
import json
import os
import shlex
import shutil
import sqlite3
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil

from bench import host
from bench.harness import BenchError, expect
from bench.systems.api import Api
from bench.systems.base import Output
from bench.systems.kernels import EMPTY_NOTEBOOK, NotebookKernel
from bench.systems.terminal import COLUMNS, ROWS, SHELL, Terminal, WebSocket
from forkyard.config import Config, config
from forkyard.privileges import python
from workers.linux import files
from workers.linux.cgroups import ROOT, Cgroup

_INHERITED_SETTINGS = ("FORKYARD_CACHE_DIR", "FORKYARD_DEBIAN_MIRROR")
_ACK_EVERY = 32 * 1024


@contextmanager
def running(folder: Path, variables: Mapping[str, str] | None = None) -> Iterator["Forkyard"]:
    """It has no warm pool, unless `variables` ask for one."""
    settings = dataclasses.replace(config(), data_dir=folder / "forkyard", port=host.free_port())
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("FORKYARD_") or name in _INHERITED_SETTINGS
    }
    env |= {"FORKYARD_DATA_DIR": str(settings.data_dir), "FORKYARD_WARM_SANDBOXES": "0"}
    env |= variables or {}
    command = [*python("forkyard"), "up", "--port", str(settings.port)]
    with host.service(command, env, folder / "forkyard.log") as server:
        server.wait_until(lambda: "Forkyard is ready" in server.log.read_text(), timeout_s=1800)
        key = host.run([*python("forkyard"), "token", "bench", "--create"], env)
        with closing(Api(settings.port, key)) as api:
            try:
                yield Forkyard(settings, api, env)
            except Exception:
                print(f"The end of its log:\n{server.log.read_text()[-4000:]}", file=sys.stderr)
                raise


def empty_host(settings: Config) -> None:
    """Leave a stopped server only its database."""
    (settings.data_dir / "pool.img").unlink(missing_ok=True)
    for folder in (settings.data_dir / "pool", settings.data_dir / "templates"):
        if folder.exists():
            shutil.rmtree(folder)


class Forkyard:
    def __init__(self, settings: Config, api: Api, env: Mapping[str, str]) -> None:
        self._env = env
        self.settings = settings
        self.api = api
        image = settings.data_dir / "pool.img"
        self._pool_image = image if image.exists() else None
        self._pool = (settings.run_dir if self._pool_image else settings.data_dir) / "pool"

    def call(self, method: str, path: str, body: object = None) -> Any:
        return self.api.call(method, path, None if body is None else json.dumps(body).encode())

    @contextmanager
    def another_client(self, key: str | None = None) -> Iterator["Forkyard"]:
        """With a connection of its own, and perhaps as another user."""
        key = key or self.api.authorization.removeprefix("Bearer ")
        with closing(Api(self.settings.port, key)) as api:
            yield Forkyard(self.settings, api, self._env)

    def new_keys(self, count: int) -> list[str]:
        """Of new users. One process makes them all, since each would take a second to start."""
        script = (
            "import sys; from forkyard.cli import main\n"
            "for name in sys.argv[1:]: sys.argv[1:] = ['token', name, '--create']; main()"
        )
        names = [f"user{number}" for number in range(count)]
        return host.run([sys.executable, "-B", "-c", script, *names], self._env).split()

    def holdings(self) -> dict[str, int]:
        """How many there are of each thing that a sandbox could leave behind."""
        time.sleep(3)  # For closed connections to be noticed.
        settings, pids = self.settings, self.settings.run_dir / "pids"
        with closing(sqlite3.connect(settings.sqlite_path, timeout=30)) as database:
            (rows,) = database.execute("SELECT count(*) FROM sandboxes_sandbox").fetchone()
        loops = Path("/sys/block").glob("loop*/loop/backing_file")
        cgroups = ROOT.glob(f"**/forkyard-{settings.instance}/*/cgroup.procs")
        gateway = psutil.Process(int((pids / "gateway").read_text()))
        web = psutil.Process(int((pids / "web").read_text()))
        return {
            "rows": rows,
            "mounts": Path("/proc/mounts").read_text().count(f" {settings.run_dir}/"),
            "loop devices": sum(loop.read_text().startswith(str(self._pool)) for loop in loops),
            "disks": len(list(self._pool.rglob("*.img"))),
            "cgroups": sum(each.parent.name != "holders" for each in cgroups),
            "guests' sockets": len(list(settings.guests_dir.glob("*.sock"))),
            "gateway's connections": len(gateway.net_connections("unix")),
            "web's connections": len(web.net_connections("tcp")),
        }

    def sign_in_link(self) -> str:
        link = host.run([*python("forkyard"), "login-link", "bench"], self._env)
        return f"http://localhost:{self.settings.port}{urlsplit(link).path}"

    def describe(self) -> str:
        release = version("forkyard")
        with suppress(BenchError, FileNotFoundError):
            commit = host.run(["git", "-C", Path(__file__).parent, "rev-parse", "--short", "HEAD"])
            release += f" at {commit}"
        pool = host.file_system_type(self._pool)
        if self._pool_image:
            pool += f" in an image on {host.file_system_type(self._pool_image)}"
        return f"{release}, {host.run(['runc', '--version']).splitlines()[0]}, pool on {pool}"

    @property
    def template_image(self) -> Path:
        templates = self.call("GET", "/templates")["items"]
        (base,) = (template for template in templates if template["name"] == "base")
        return self.settings.data_dir / "templates" / f"{base['version']}.img"

    def run_in_new(self, command: str) -> Output:
        with self.box() as sandbox:
            return sandbox.run(command)

    def prepare_qemu(self) -> bool:
        """Returns whether it is emulated."""
        host.run([*python("forkyard"), "prepare-microvms"], self._env)
        time.sleep(3)  # For the server to notice.
        (qemu,) = (
            each for each in self.call("GET", "/runtimes")["items"] if each["name"] == "qemu"
        )
        return bool(qemu["is_emulated"])

    def box(self, **options: object) -> AbstractContextManager["Sandbox"]:
        return self.deleting(self.call("POST", "/sandboxes", options)["id"])

    @contextmanager
    def deleting(self, sandbox_id: str) -> Iterator["Sandbox"]:
        # After an error the whole server goes, and the sandbox with it.
        yield Sandbox(self, sandbox_id)
        self.call("DELETE", f"/sandboxes/{sandbox_id}")

    def wait_for_warm_pool(self) -> None:
        """The API does not show the pool, so this reads the database."""
        wanted = int(self._env["FORKYARD_WARM_SANDBOXES"])
        ready = "SELECT 1 FROM sandboxes_sandbox WHERE purpose = 'warm' AND state = 'running'"
        deadline = time.monotonic() + 60
        with closing(sqlite3.connect(self.settings.sqlite_path, timeout=30)) as database:
            while len(database.execute(ready).fetchall()) < wanted:
                if time.monotonic() > deadline:
                    raise BenchError("The warm pool did not fill.")
                time.sleep(0.05)

    def collect_garbage(self) -> None:
        host.run([*python("forkyard"), "gc"], self._env)

    def bulk_slots(self) -> list[int]:
        """The processes that archive and restore."""
        worker = int((self.settings.run_dir / "pids/bulk-worker").read_text())
        return [slot.pid for slot in psutil.Process(worker).children()]

    def flush(self) -> None:
        files.sync_file_system(self._pool)
        files.sync_file_system(self.settings.data_dir)

    def disk_used(self) -> list[int]:
        image = [self._pool_image.stat().st_blocks * 512] if self._pool_image else []
        return [shutil.disk_usage(self._pool).used, *image]


class Sandbox:
    def __init__(self, server: Forkyard, sandbox_id: str) -> None:
        self._server = server
        self.id = sandbox_id
        self._path = f"/sandboxes/{sandbox_id}"

    def run(self, command: str) -> Output:
        body = {"command": command, "timeout_s": 500}
        result = self._server.call("POST", f"{self._path}/exec", body)
        now = time.perf_counter()
        expect(f"The exit code of `{command}` ({result['stderr']!r})", result["exit_code"], 0)
        return Output(result["stdout"], first_at=now, finished_at=now)

    def fork(self) -> AbstractContextManager["Sandbox"]:
        (fork,) = self.forks()
        return self._server.deleting(fork.id)

    def forks(self, **options: object) -> list["Sandbox"]:
        made = self._server.call("POST", f"{self._path}/fork", options)["items"]
        return [Sandbox(self._server, fork["id"]) for fork in made]

    def checkpoint(self) -> AbstractContextManager["_Checkpoint"]:
        # It goes with its sandbox.
        taken = self._server.call("POST", f"{self._path}/checkpoints", {})
        return nullcontext(_Checkpoint(self._server, self, taken["id"]))

    def stop(self) -> None:
        self._server.call("POST", f"{self._path}/stop")

    def boot(self) -> None:
        record = self._server.call("POST", f"{self._path}/restart")
        expect("Whether a restart kept processes", record["kept_processes"], False)

    def archive(self) -> None:
        state = self._server.call("POST", f"{self._path}/archive")["state"]
        expect("The state after an archive", state, "archived")

    @property
    def was_warm(self) -> bool:
        trail = self._server.call("GET", f"{self._path}/audit")["items"]
        return any(entry["details"].get("previous") == "warm" for entry in trail)

    def pids(self) -> list[int]:
        return Cgroup(f"forkyard-{self._server.settings.instance}/{self.id}").pids()

    def charged_bytes(self) -> int:
        """Its cgroup's memory, with the kernel's and the page cache."""
        name = f"forkyard-{self._server.settings.instance}/{self.id}"
        counters = (
            ROOT / name / "memory.current",
            ROOT / "memory" / name / "memory.usage_in_bytes",
        )
        return int(next(filter(Path.exists, counters)).read_text())

    @contextmanager
    def terminal(self) -> Iterator[Terminal]:
        body = {"cols": COLUMNS, "rows": ROWS, "command": f"exec {shlex.join(SHELL)}"}
        terminal_id = self._server.call("POST", f"{self._path}/terminals", body)["id"]
        with self._socket(f"/terminals/{terminal_id}?cols={COLUMNS}&rows={ROWS}") as websocket:
            yield _Terminal(websocket)

    def wait_for_prompt(self) -> None:
        """Of the user's own shell, opened as the workbench does. It keeps running."""
        terminal_id = self._server.call("POST", f"{self._path}/terminals", {})["id"]
        with self._socket(f"/terminals/{terminal_id}") as websocket:
            terminal, seen = _Terminal(websocket), b""
            while b"$ " not in seen:
                seen += terminal.read()

    @contextmanager
    def notebook(self) -> Iterator[NotebookKernel]:
        self._server.api.call("PUT", f"{self._path}/files?path=bench.ipynb", EMPTY_NOTEBOOK)
        with self._socket("/notebook?path=bench.ipynb") as websocket:
            yield NotebookKernel(websocket)

    def run_code(self, code: str) -> str:
        (output,) = self._server.call("POST", f"{self._path}/code", {"code": code})["outputs"]
        return str(output["data"]["text/plain"])

    def _socket(self, route: str) -> AbstractContextManager[WebSocket]:
        url = f"ws://127.0.0.1:{self._server.settings.port}/ws{self._path}{route}"
        return WebSocket.connect(url, self._server.api.authorization)


@dataclasses.dataclass(frozen=True)
class _Checkpoint:
    server: Forkyard
    source: Sandbox
    id: str

    def run(self, command: str) -> Output:
        (fork,) = self.source.forks(checkpoint=self.id)
        with self.server.deleting(fork.id):
            return fork.run(command)


class _Terminal(Terminal):
    _unacknowledged = 0

    def write(self, keys: bytes) -> None:
        self.websocket.send(keys)

    def read(self) -> bytes:
        while isinstance(message := self.websocket.receive(), str):
            if json.loads(message)["type"] in ("error", "exit"):
                raise BenchError(f"The terminal ended: {message}")
        self._unacknowledged += len(message)
        if self._unacknowledged >= _ACK_EVERY:
            self.websocket.send(json.dumps({"type": "ack", "bytes": self._unacknowledged}))
            self._unacknowledged = 0
        return message
