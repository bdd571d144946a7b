"""Forkyard's REST API on one kept-alive connection.

A richer client would add a millisecond of its own to each call, which podman's side does not pay.
"""

import json
import select
from http.client import HTTPConnection, HTTPException
from typing import Any

from bench.harness import BenchError


class Api:
    def __init__(self, port: int, key: str) -> None:
        self.authorization = f"Bearer {key}"
        self._connection = HTTPConnection("127.0.0.1", port, timeout=600)

    def call(self, method: str, path: str, body: bytes | None) -> Any:
        content = self.fetch(method, path, body)
        return json.loads(content) if content else None

    def fetch(self, method: str, path: str, body: bytes | None) -> bytes:
        connection = self._connection
        # The server closes a connection that stays idle.
        if connection.sock and select.select([connection.sock], [], [], 0)[0]:
            connection.close()
        try:
            connection.request(
                method, f"/api/v1{path}", body, {"Authorization": self.authorization}
            )
            response = connection.getresponse()
            content = response.read()
        except (OSError, HTTPException) as error:
            connection.close()
            raise BenchError(f"{method} {path} failed: {error!r}") from error
        if response.status >= 300:
            raise BenchError(f"{method} {path} gave {response.status}: {content[:500]!r}")
        return content

    def close(self) -> None:
        self._connection.close()
