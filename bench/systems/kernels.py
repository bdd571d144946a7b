"""Running a cell over the WebSocket that each system's own notebook page uses."""

import itertools
import json
from typing import Protocol

from bench.harness import BenchError
from bench.systems.terminal import WebSocket

CELL = "cell"
EMPTY_NOTEBOOK = json.dumps(
    {
        "cells": [{"id": CELL, "cell_type": "code", "source": "", "metadata": {}, "outputs": []}],
        "metadata": {},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
).encode()


class Kernel(Protocol):
    def run(self, code: str) -> str:
        """The text of the cell's value, once the kernel is idle again."""


class NotebookKernel:
    def __init__(self, websocket: WebSocket) -> None:
        self._websocket = websocket
        self._source = ""
        self._unfinished = b""

    def run(self, code: str) -> str:
        edit = {"type": "edit", "id": 0, "cell": CELL, "base": self._source, "source": code}
        run = {"type": "run", "id": 1, "cells": [CELL]}
        self._websocket.send(f"{json.dumps(edit)}\n{json.dumps(run)}\n".encode())
        self._source, value, is_queued, is_idle = code, "", False, False
        while not (is_queued and is_idle):
            if isinstance(frame := self._websocket.receive(), str):
                raise BenchError(f"The notebook closed: {frame}")
            *lines, self._unfinished = (self._unfinished + frame).split(b"\n")
            for message in map(json.loads, lines):
                match message:
                    case {"type": "reply", "id": 1}:
                        is_queued = True
                    case {"type": "status", "kernel": {"state": state}}:
                        is_idle = state in ("idle", "dead")
                    case {"outputs": {"set": {"0": {"data": {"text/plain": str(text)}}}}}:
                        value = text
        return value


class JupyterKernel:
    def __init__(self, websocket: WebSocket) -> None:
        self._websocket = websocket
        self._ids = map(str, itertools.count())

    def run(self, code: str) -> str:
        request_id = next(self._ids)
        header = {"msg_id": request_id, "msg_type": "execute_request", "version": "5.3"}
        request = {
            "channel": "shell",
            "header": header | {"session": "bench", "username": ""},
            "parent_header": {},
            "metadata": {},
            "content": {"code": code, "silent": False, "allow_stdin": True},
        }
        self._websocket.send(json.dumps(request))
        value, awaited = "", {"execute_reply", "idle"}
        while awaited:
            # Jupyter's server holds small messages back until the last is acknowledged, and Linux
            # delays that by 40 ms. That would flatter us.
            self._websocket.acknowledge_at_once()
            message = json.loads(self._websocket.receive())
            if message["parent_header"].get("msg_id") == request_id:
                content = message["content"]
                awaited -= {message["msg_type"], content.get("execution_state")}
                value = content.get("data", {}).get("text/plain", value)
        return value
