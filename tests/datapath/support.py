"""Clients for one sandbox, as a program that uses the public API would write them."""

import json
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

import psutil
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support import rest
from tests.support.host import cgroup

MIB = 1024 * 1024


def problem(response):
    assert response.headers["Content-Type"] == "application/problem+json", response.text
    return response.status_code, response.json()["code"]


def open_socket(server, path, key=None, **options):
    if key:
        options["additional_headers"] = {"Authorization": f"Bearer {key}"}
    return connect(server.ws_url + path, proxy=None, close_timeout=1, **options)


def closing_words(socket):
    """Read to the end, and return the close code and the error's code."""
    last = None
    with pytest.raises(ConnectionClosed) as closed:  # noqa: PT012
        while True:
            if isinstance(frame := socket.recv(30), str):
                last = json.loads(frame)
    return closed.value.rcvd.code, last.get("code")


class Box:
    def __init__(self, server, account, api, sandbox_id):
        self.server, self.account, self.api, self.id = server, account, api, sandbox_id
        self.record = {"id": sandbox_id}
        self.url = f"/sandboxes/{sandbox_id}"
        self._sockets = ExitStack()

    @classmethod
    @contextmanager
    def created(cls, server, account, **options):
        with server.client(account) as api:
            box = cls(server, account, api, rest.create(api, **options)["id"])
            try:
                yield box
            finally:
                box.close_sockets()
                api.delete(box.url)

    def post(self, route, **body):
        return self.api.post(self.url + route, json=body)

    def run(self, command, **options):
        return rest.execute(self.api, self.record, command, **options)

    def sh(self, command, **options):
        result = self.run(command, **options)
        assert result["exit_code"] == 0, result
        return result["stdout"]

    def count(self, command_line):
        """How many processes have exactly this command line."""
        lines = self.sh(r"for p in /proc/[0-9]*; do tr '\0' ' ' <$p/cmdline; echo; done")
        return [line.strip() for line in lines.splitlines()].count(command_line)

    def agent_has_open(self, prefix):
        """Seen from the host, because nothing in a sandbox may inspect its agent."""
        with suppress(FileNotFoundError):  # A descriptor was closed just now.
            open_files = [fd.readlink() for fd in Path(f"/proc/{self.agent().pid}/fd").iterdir()]
            return any(str(path).startswith(prefix) for path in open_files)
        return None

    def agent(self):
        processes = map(psutil.Process, cgroup(self.server, self.record).pids())
        return min(processes, key=psutil.Process.create_time)

    def get(self, path, route="/files", headers=None, **params):
        return self.api.get(self.url + route, params={"path": path, **params}, headers=headers)

    def put(self, path, content, headers=None, **params):
        params["path"] = path
        return self.api.put(f"{self.url}/files", params=params, content=content, headers=headers)

    def delete(self, path, **params):
        return self.api.delete(f"{self.url}/files", params={"path": path, **params})

    def socket(self, route, **options):
        socket = open_socket(self.server, f"/ws{self.url}{route}", self.account.key, **options)
        return self._sockets.enter_context(socket)

    def terminal(self, command=None, **options):
        response = self.post("/terminals", command=command, **options)
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def view(self, terminal_id, **query):
        return Viewer(self.socket(f"/terminals/{terminal_id}?{urlencode(query)}"))

    def close_sockets(self):
        self._sockets.close()

    def close_terminals(self):
        self.close_sockets()
        for terminal in self.api.get(f"{self.url}/terminals").json()["items"]:
            self.api.delete(f"{self.url}/terminals/{terminal['id']}")


class Viewer:
    """Follows the terminal socket's rules, and keeps what it was sent."""

    def __init__(self, socket):
        self.socket = socket
        self.output = bytearray()
        self.notices = []
        self.position = 0
        self.input_acknowledged = 0

    def read(self, timeout=30, ack=True):
        frame = self.socket.recv(timeout)
        if isinstance(frame, bytes):
            self.output += frame
            self.position += len(frame)
            if ack:
                self.tell(type="ack", bytes=len(frame))
            return frame
        notice = json.loads(frame)
        self.notices.append(notice)
        if notice["type"] == "replay":
            self.position = notice["offset"] - notice["length"]
        elif notice["type"] == "input_ack":
            self.input_acknowledged += notice["bytes"]
        return b""

    def tell(self, **message):
        with suppress(ConnectionClosed):  # What came before the close can still be read.
            self.socket.send(json.dumps(message))

    def until(self, text, timeout=30):
        wanted, deadline, searched = text.encode(), time.monotonic() + timeout, 0
        while self.output.find(wanted, searched) < 0:
            searched = max(len(self.output) - len(wanted), 0)
            assert time.monotonic() < deadline, bytes(self.output[-500:])
            self.read(timeout)
        return self

    def until_notice(self, kind):
        seen = len(self.notices)
        while not (found := [n for n in self.notices[seen:] if n["type"] == kind]):
            self.read()
        return found[0]

    def type(self, text):
        self.socket.send(text.encode())
        return self


@contextmanager
def flat_memory(server, limit_mib=40):
    """Fail if the web process or the gateway ever grows by more than the limit."""
    processes = {name: psutil.Process(server.pid_of(name)) for name in ("web", "gateway")}
    before = {name: process.memory_info().rss for name, process in processes.items()}
    growth = dict.fromkeys(processes, 0)
    done = threading.Event()

    def sample():
        finished = False
        while not finished:
            finished = done.wait(0.02)
            for name, process in processes.items():
                growth[name] = max(growth[name], (process.memory_info().rss - before[name]) // MIB)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield
    finally:
        done.set()
        sampler.join()
    assert max(growth.values()) <= limit_mib, growth
