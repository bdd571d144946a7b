"""A client of the notebook socket, written from its page in the docs."""

import itertools
import json
import time
from urllib.parse import urlencode

import nbformat


def notebook_of(*sources, **fields):
    cells = [nbformat.v4.new_code_cell(text, id=f"c{at}") for at, text in enumerate(sources)]
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells, **fields)) + "\n"


def printed(outputs):
    return "".join("".join(each["text"]) for each in outputs if each["output_type"] == "stream")


def socket_to(box, path):
    return box.socket(f"/notebook?{urlencode({'path': path})}", max_size=None)


class Tab:
    def __init__(self, box, path, content=None):
        if content is not None:
            assert box.put(path, content).is_success
        self.box, self.path = box, path
        self.socket = socket_to(box, path)
        self.cells, self.status = {}, None
        self._replies, self._unfinished, self._ids = {}, b"", itertools.count()
        self.until(lambda: self.status)

    def until(self, condition, timeout=60):
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            frame = self.socket.recv(deadline - time.monotonic())
            assert isinstance(frame, bytes), frame
            *lines, self._unfinished = (self._unfinished + frame).split(b"\n")
            for line in lines:
                self._apply(json.loads(line, parse_constant=self._not_json))
        return result

    def ask(self, kind, **fields):
        request_id = next(self._ids)
        line = json.dumps({"type": kind, "id": request_id, **fields}).encode() + b"\n"
        for start in range(0, len(line), 100_000):
            self.socket.send(line[start : start + 100_000])
        return self.until(lambda: self._replies.pop(request_id, None))

    def do(self, kind, **fields):
        reply = self.ask(kind, **fields)
        assert "error" not in reply, reply
        return reply

    def refusal(self, kind, **fields):
        return self.ask(kind, **fields)["error"]["code"]

    def edit(self, cell, source):
        self.do("edit", cell=cell, base=self.cells[cell]["source"], source=source)

    def settle(self):
        self.until(lambda: self.status["kernel"]["state"] not in ("starting", "busy"))

    def run(self, *cells):
        """The outputs of the last."""
        cells = cells or list(self.cells)
        self.do("run", cells=cells)
        self.settle()
        return self.cells[cells[-1]]["outputs"]

    def run_code(self, source):
        cell = next(iter(self.cells))
        self.edit(cell, source)
        return self.run(cell)

    def sources(self):
        return [cell["source"] for cell in self.cells.values()]

    def saved(self):
        self.do("save")
        return self.box.get(self.status["path"]).content

    def close(self):
        self.do("shut_down")
        self.socket.close()

    def _not_json(self, constant):
        raise AssertionError(f"A browser could not parse {constant}")

    def _apply(self, message):
        kind = message.pop("type")
        if kind == "reply":
            self._replies[message["id"]] = message
        elif kind == "status":
            self.status = message
        elif kind == "cells":
            known = self.cells | {cell["id"]: cell for cell in message["cells"]}
            self.cells = {cell_id: known[cell_id] for cell_id in message["order"]}
        else:
            cell = self.cells[message["id"]]
            if change := message.pop("outputs", None):
                outputs = dict(enumerate(cell["outputs"]))
                outputs |= {int(index): output for index, output in change["set"].items()}
                for index, tail in change["tails"].items():
                    text = outputs[int(index)]["text"]
                    outputs[int(index)]["text"] = text[: text.rfind("\n") + 1] + tail
                cell["outputs"] = [outputs[index] for index in range(change["length"])]
            cell |= message
