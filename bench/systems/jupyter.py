"""A JupyterLab of our own, which reads and writes nobody's settings."""

import json
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from bench import host
from bench.harness import BenchError, expect
from bench.systems.kernels import JupyterKernel
from bench.systems.terminal import COLUMNS, ROWS, SHELL, Terminal, WebSocket
from forkyard.privileges import python


@contextmanager
def running(folder: Path) -> Iterator["Jupyter"]:
    port, token = host.free_port(), secrets.token_hex(24)
    settings = {
        "ServerApp": {
            "ip": "127.0.0.1",
            "port": port,
            "port_retries": 0,
            "allow_root": True,
            "root_dir": str(folder),
            "terminado_settings": {"shell_command": SHELL},
        },
        # The usual extension manager talks to PyPI.
        "LabApp": {
            "open_browser": False,
            "extension_manager": "readonly",
            # And its page has the server look for news and updates.
            "news_url": None,
            "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        },
    }
    settings_path = folder / "settings.json"
    settings_path.write_text(json.dumps(settings))
    # Its kernel is whichever `python` comes first.
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    # Its configuration, data and runtime folders all follow HOME.
    env = {"HOME": str(folder), "PATH": path, "JUPYTER_TOKEN": token}
    command = [*python("jupyterlab"), f"--config={settings_path}"]
    with (
        host.service(command, env, folder / "jupyterlab.log") as server,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}/api",
            headers={"Authorization": f"token {token}"},
            timeout=60,
            trust_env=False,
        ) as api,
    ):
        jupyter = Jupyter(server.process.pid, api)
        server.wait_until(jupyter.is_ready, timeout_s=120)
        yield jupyter


@dataclass(frozen=True)
class Jupyter:
    pid: int
    api: httpx.Client

    def is_ready(self) -> bool:
        try:
            return self.api.get("/status").is_success
        except httpx.TransportError:
            return False

    @contextmanager
    def terminal(self) -> Iterator[Terminal]:
        """It lasts as long as the server."""
        response = self.api.post("/terminals")
        expect("JupyterLab's answer to opening a terminal", response.status_code, 200)
        name = response.json()["name"]
        url = f"ws://127.0.0.1:{self.api.base_url.port}/terminals/websocket/{name}"
        with WebSocket.connect(url, self.api.headers["Authorization"]) as websocket:
            websocket.send(json.dumps(["set_size", ROWS, COLUMNS]))
            yield _Terminal(websocket)

    @contextmanager
    def kernel(self) -> Iterator[JupyterKernel]:
        response = self.api.post("/kernels")
        expect("JupyterLab's answer to starting a kernel", response.status_code, 201)
        path = f"/kernels/{response.json()['id']}"
        url = f"ws://127.0.0.1:{self.api.base_url.port}/api{path}/channels?session_id=bench"
        with WebSocket.connect(url, self.api.headers["Authorization"]) as websocket:
            yield JupyterKernel(websocket)
        self.api.delete(path)


class _Terminal(Terminal):
    def write(self, keys: bytes) -> None:
        self.websocket.send(json.dumps(["stdin", keys.decode()]))

    def read(self) -> bytes:
        while True:
            match json.loads(self.websocket.receive()):
                case ["stdout", str(text)]:
                    return text.encode()
                case ["disconnect", *_]:
                    raise BenchError("JupyterLab's shell exited.")
