"""An unreliable network between a client and the test's server."""

import json
import select
import socket
import socketserver
import threading
from contextlib import suppress

LOSE_ANSWER = "lose the answer"


def refusal(retry_after):
    body = json.dumps({"code": "rate_limited", "detail": "Slow down."})
    head = f"HTTP/1.1 429 Slow\r\nRetry-After: {retry_after}\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n{body}".encode()


class Relay(socketserver.ThreadingTCPServer):
    """Each request takes the next of `faults`: LOSE_ANSWER, or bytes to answer with."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Link)
        self.upstream = ("127.0.0.1", port)
        self.url = f"http://localhost:{self.server_address[1]}"
        self.faults = []
        self.requests = []
        self.sockets = []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def cut(self):
        while self.sockets:
            with suppress(OSError):
                self.sockets.pop().shutdown(socket.SHUT_RDWR)

    def __exit__(self, *error):
        self.shutdown()
        self.cut()
        self.server_close()


class _Link(socketserver.BaseRequestHandler):
    def handle(self):
        relay, near, fault = self.server, self.request, None
        relay.sockets.append(near)
        with suppress(OSError), socket.create_connection(relay.upstream) as far:
            while True:
                source = select.select([near, far], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    return
                if source is far:
                    if fault == LOSE_ANSWER:
                        return
                    near.sendall(data)
                    continue
                if data.split(b"\r\n")[0].endswith(b" HTTP/1.1"):
                    relay.requests.append(data.split(b"\r\n\r\n")[0].decode())
                    if isinstance(fault := relay.faults.pop(0) if relay.faults else None, bytes):
                        near.sendall(fault)
                if not isinstance(fault, bytes):
                    far.sendall(data)
