"""A sandbox with a desktop, and a VNC client that sends whatever a test wants."""

import json
import struct
import zlib
from contextlib import contextmanager
from pathlib import Path

from websockets.sync.client import connect

from tests.support import rest
from tests.support.server import eventually

FORM = "http://127.0.0.1:8000/"


def new_desk(server, account, api):
    """The first on a machine builds the template."""
    wanted = {"template": "desktop", "env": {"OF_THE_SANDBOX": "1"}}
    sandbox = api.post("/sandboxes?wait=false", json=wanted).json()
    eventually(lambda: rest.read(api, sandbox)["state"] != "starting", 800)
    assert rest.read(api, sandbox)["problem"] is None
    desk = Desk(server, account, api, sandbox)
    for name in ("recorder.py", "form.py"):
        content = Path(__file__).with_name(name).read_bytes()
        api.put(f"{desk.path}/files", params={"path": name}, content=content).raise_for_status()
    return desk


class Desk:
    def __init__(self, server, account, api, sandbox):
        self.server, self.account, self.api, self.sandbox = server, account, api, sandbox
        self.path = f"/sandboxes/{sandbox['id']}"

    def sh(self, command):
        return rest.sh(self.api, self.sandbox, command)

    def read(self, path):
        answer = self.api.get(f"{self.path}/files", params={"path": path})
        return answer.content.decode() if answer.is_success else ""

    def get(self, route="", **params):
        return self.api.get(f"{self.path}/desktop{route}", params=params)

    def post(self, *actions, headers=None, **options):
        body = {"actions": actions, **options}
        return self.api.post(f"{self.path}/desktop/actions", json=body, headers=headers)

    def act(self, *actions, **options):
        response = self.post(*actions, **options)
        assert response.status_code == 200, response.text
        return response.json()["results"]

    def size(self):
        status = self.get().json()
        return status["width"], status["height"]

    def window(self, title):
        listed = self.get("/windows").json()["items"]
        return next((window for window in listed if title in window["title"]), None)

    def serve_form(self):
        self.sh(f"python form.py &>/dev/null & until curl -so /dev/null {FORM}; do sleep .05; done")

    @contextmanager
    def recorder(self):
        """Its window, and a function that lists its events."""
        command = "rm -f events; exec python recorder.py events"
        (launched,) = self.act({"type": "launch", "command": command})
        try:
            yield launched["window"], lambda: self.read("events").splitlines()
        finally:
            self.sh(f"kill {launched['pid']}")
            eventually(lambda: not self.window("Recorder"))

    def socket(self, route=""):
        headers = {"Authorization": f"Bearer {self.account.key}"}
        url = f"{self.server.ws_url}/ws{self.path}/desktop{route}"
        return connect(url, additional_headers=headers, proxy=None, max_size=None)

    @contextmanager
    def viewer(self, query=""):
        with self.socket(query) as socket:
            yield Viewer(socket)


class Viewer:
    def __init__(self, socket):
        self.socket = socket
        self.control = None
        self.unread = b""
        self.take(12)
        socket.send(b"RFB 003.008\n")
        self.take(2)
        socket.send(b"\x01")
        self.take(4)
        socket.send(b"\x00")  # Asks for the desktop to itself.
        *self.size, name_length = struct.unpack(">HH16xI", self.take(24))
        self.take(name_length)

    def receive(self):
        if isinstance(frame := self.socket.recv(30), bytes):
            self.unread += frame
        else:
            self.control = json.loads(frame)

    def take(self, size):
        while len(self.unread) < size:
            self.receive()
        taken, self.unread = self.unread[:size], self.unread[size:]
        return taken

    def until(self, **expected):
        while not expected.items() <= self.control.items():
            self.receive()
        return self.control

    def say(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def settle(self):
        """Returns what came before the answer to a fence, by when all that was sent is handled."""
        self.socket.send(struct.pack(">BxHii", 2, 2, -308, -312))
        self.socket.send(struct.pack(">B3xIB8s", 248, 1 << 31, 8, b"settled."))
        while b"settled." not in self.unread:
            self.receive()
        before, _, self.unread = self.unread.partition(b"settled.")
        return before


def key(keysym, downs=(1, 0)):
    return b"".join(struct.pack(">BBxxI", 4, down, keysym) for down in downs)


def pointer(x, y, buttons=0):
    return struct.pack(">BBHH", 5, buttons, x, y)


def pixels(png):
    """The rows of a screenshot, each a list of colours."""
    assert png[:8] == b"\x89PNG\r\n\x1a\n"
    width, height = struct.unpack_from(">II", png, 16)
    data = zlib.decompress(png[41 : 41 + int.from_bytes(png[33:37])])
    stride = 1 + 3 * width
    assert (len(data), set(data[::stride])) == (stride * height, {0})
    rows = (data[start + 1 : start + stride] for start in range(0, len(data), stride))
    return [list(struct.iter_unpack("BBB", row)) for row in rows]
