"""A client of the language socket, written from its page in the docs."""

import itertools
import json
from urllib.parse import urlencode

HOME = "/home/user"
CAPABILITIES = {
    "workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}},
    "textDocument": {"diagnostic": {}},
}


class Exited(Exception):
    """With the `exit` message."""


def write(box, folder, files):
    for name, content in files.items():
        assert box.put(f"{folder}/{name}", content).is_success


def find(box, path):
    return box.api.get(f"{box.url}/language", params={"path": path}).json()["server"]


class Editor:
    """One open file, and the server that the API names for it."""

    def __init__(self, box, path):
        found = find(box, path)
        self.socket = box.socket(f"/language/{found['name']}?{urlencode({'path': found['root']})}")
        assert json.loads(self.socket.recv(30)) == {"type": "started"}
        self._unread, self._ids = b"", itertools.count()
        self.document = {"uri": f"file://{HOME}/{path}"}
        root = f"file://{found['root']}"
        self.ask("initialize", processId=None, rootUri=root, capabilities=CAPABILITIES)
        self._send(method="initialized", params={})
        text = box.get(path).text
        opened = self.document | {"languageId": found["language"], "version": 0, "text": text}
        self._send(method="textDocument/didOpen", params={"textDocument": opened})

    def problems(self):
        report = self.ask("textDocument/diagnostic", textDocument=self.document)
        return [item["message"] for item in report["items"] if item["severity"] == 1]

    def at(self, method, line, character, **more):
        position = {"line": line, "character": character}
        method = f"textDocument/{method}"
        return self.ask(method, textDocument=self.document, position=position, **more)

    def ask(self, method, **params):
        self._send(id=(asked := next(self._ids)), method=method, params=params)
        while "method" in (message := self.receive()) or message["id"] != asked:
            if "id" in message:
                self._send(id=message["id"], result=None)
        if message.get("error", {}).get("code") in (-32801, -32802):  # The files changed meanwhile.
            return self.ask(method, **params)
        return message["result"]

    def receive(self):
        while True:
            head, found, rest = self._unread.partition(b"\r\n\r\n")
            if found and len(rest) >= (size := int(head.split()[1])):
                self._unread = rest[size:]
                return json.loads(rest[:size])
            if isinstance(frame := self.socket.recv(30), str):
                raise Exited(json.loads(frame))
            self._unread += frame

    def wait_for_exit(self):
        try:
            while True:
                self.receive()
        except Exited as exited:
            return exited.args[0]

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        data = b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
        for start in range(0, len(data), 65536):
            self.socket.send(data[start : start + 65536])
