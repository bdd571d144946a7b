"""A real S3 server behind a link that a test can cut.

with s3.running(tmp_path / "s3") as store:
    server.env |= store.env
"""

import socket
import threading
from contextlib import contextmanager, suppress

from bench.systems import s3


@contextmanager
def running(folder, address="127.0.0.1"):
    with s3.running(folder) as direct, socket.create_server((address, 0)) as listener:
        store = CuttableS3(direct, listener)
        try:
            yield store
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            store.cut()


class CuttableS3:
    """`env` points Forkyard at a relay. `direct` is the server itself, which stays reachable."""

    def __init__(self, direct, listener):
        self.direct = direct
        address, port = listener.getsockname()
        self.env = {k: v.replace("127.0.0.1", address) for k, v in s3.S3(port).env.items()}
        self.relayed_bytes = 0
        self._is_cut = False
        self._stall_at = None
        self._sockets = set()
        self._changed = threading.Condition()
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def cut(self):
        """Drop every connection, now and until `restore`, as a stopped server would."""
        with self._changed:
            self._is_cut = True
            _shut(*self._sockets)
            self._changed.notify_all()

    def stall(self, after_bytes=0):
        """Relay this much more, and then keep connections open but silent."""
        with self._changed:
            self._stall_at = self.relayed_bytes + after_bytes

    @property
    def is_stalled(self):
        return self._stall_at is not None and self.relayed_bytes >= self._stall_at

    def restore(self):
        with self._changed:
            self._is_cut, self._stall_at = False, None
            self._changed.notify_all()

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        address = ("127.0.0.1", self.direct.port)
        with suppress(OSError), client, socket.create_connection(address) as server:
            with self._changed:
                if self._is_cut:
                    return
                self._sockets |= {client, server}
            answers = threading.Thread(target=self._relay, args=[server, client], daemon=True)
            answers.start()
            self._relay(client, server)
            answers.join()
            with self._changed:
                self._sockets -= {client, server}

    def _relay(self, source, target):
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(2**18):
                with self._changed:
                    self._changed.wait_for(lambda: self._is_cut or not self.is_stalled)
                    self.relayed_bytes += len(data)
                target.sendall(data)
        _shut(source, target)


def _shut(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
