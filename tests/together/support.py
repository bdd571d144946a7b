"""A client of the document socket, written from its page in the docs."""

import itertools
import json
import time
from urllib.parse import urlencode

from pycrdt import Doc, Text


def document_socket(box, path):
    return box.socket(f"/document?{urlencode({'path': path})}", max_size=None)


class Editor:
    def __init__(self, box, path, content=None):
        if content is not None:
            assert box.put(path, content).is_success
        self.box, self.path, self.doc = box, path, Doc()
        self._text = self.doc.get("text", type=Text)
        self._ids = itertools.count()
        self.connect()

    def connect(self):
        self.socket = document_socket(self.box, self.path)
        self.last, self.sent, self._unfinished = {}, 0, b""
        self.until(lambda: "people" in self.last)

    @property
    def text(self):
        return str(self._text)

    @property
    def status(self):
        return self.last["status"]

    def until(self, condition, timeout=30):
        deadline = time.monotonic() + timeout
        while not condition():
            frame = self.socket.recv(deadline - time.monotonic())
            if isinstance(frame, str):
                message = json.loads(frame)
                assert message["type"] != "error", message
                self.last[message["type"]] = message
                continue
            self._unfinished += frame
            while len(self._unfinished) >= (end := 4 + int.from_bytes(self._unfinished[:4])):
                self.doc.apply_update(self._unfinished[4:end])
                self._unfinished = self._unfinished[end:]

    def change(self, after, insert="", delete=0):
        """Edits just after some text, and returns the update unsent."""
        at = self.text.encode().index(after.encode()) + len(after.encode())
        before = self.doc.get_state()
        del self._text[at : at + delete]
        self._text.insert(at, insert)
        return self.doc.get_update(before)

    def send(self, update):
        self.sent += 1
        data = len(update).to_bytes(4) + update
        for start in range(0, len(data), 100_000):
            self.socket.send(data[start : start + 100_000])

    def type(self, after, insert="", delete=0):
        self.send(self.change(after, insert, delete))

    def ask(self, kind, **fields):
        """The code of the error, if there is one."""
        request_id = next(self._ids)
        self.socket.send(json.dumps({"type": kind, "id": request_id, **fields}))
        self.until(lambda: self.last.get("reply", {}).get("id") == request_id)
        return self.last["reply"].get("error", {}).get("code")

    def saved(self):
        """Waits for the save that comes by itself."""
        self.until(lambda: self.status["received"] == self.sent and self.status["saved"])
        return self.box.get(self.path).content
