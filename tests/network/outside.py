"""The world outside the sandboxes: DNS, HTTP, TLS and raw TCP servers, all on loopback."""

import json
import random
import socket
import socketserver
import ssl
import struct
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import dns.message
import dns.rcode
import dns.rdatatype
import dns.rrset

ZONE = {
    **{f"{name}.": {"A": "127.0.0.1"} for name in ("api.ok.test", "other.ok.test", "sneaky.test")},
    "six.ok.test.": {"AAAA": "::1"},
    "mapped.test.": {"AAAA": "::ffff:127.0.0.1"},
    "_db._tcp.ok.test.": {"SRV": "1 2 5432 api.ok.test."},
}


class Names(socketserver.BaseRequestHandler):
    def handle(self):
        data, connection = self.request
        query = dns.message.from_wire(data)
        name, kind = str(query.question[0].name), dns.rdatatype.to_text(query.question[0].rdtype)
        self.server.asked.append(name)
        answer = dns.message.make_response(query, recursion_available=True)
        if name not in ZONE:
            answer.set_rcode(dns.rcode.NXDOMAIN)
        elif record := ZONE[name].get(kind):
            answer.answer.append(dns.rrset.from_text(name, 0, "IN", kind, record))
        connection.sendto(answer.to_wire(), self.client_address)


class Web(BaseHTTPRequestHandler):
    """Keeps each request. Answers `ok`, N MiB for `/zeros/N`, or capitals after an upgrade."""

    protocol_version = "HTTP/1.1"

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.seen.append({"path": self.path, "body": body, **self.headers})
        if self.path.startswith("/private") and "Authorization" not in self.headers:
            self.wfile.write(
                b"HTTP/1.1 401 No\r\nWWW-Authenticate: Basic\r\nContent-Length: 0\r\n\r\n"
            )
            return
        if "Upgrade" in self.headers:
            self.wfile.write(b"HTTP/1.1 101 OK\r\n\r\n")
            for line in self.rfile:
                self.wfile.write(line.upper())
            return
        is_large = self.path.startswith("/zeros/")
        pieces = [bytes(2**20)] * int(self.path[7:]) if is_large else [b"ok"]
        self.send_response(200)
        self.send_header("Content-Length", str(sum(map(len, pieces))))
        self.end_headers()
        with suppress(OSError):
            self.wfile.writelines(pieces)

    do_GET = do_POST = answer  # noqa: N815

    def log_message(self, *_):
        pass


class Raw(socketserver.BaseRequestHandler):
    """Greets, reads to the end, and says how much came. `reset` gets a reset instead."""

    def handle(self):
        with suppress(OSError):
            self.request.sendall(b"hello\n")
            received = b"".join(iter(lambda: self.request.recv(2**16), b""))
            if received == b"reset":
                self.request.setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
                )
                self.request.close()
            else:
                self.request.sendall(json.dumps(len(received)).encode())


class Listener(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, handler, address="127.0.0.1", certificate=None):
        self.address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        super().__init__((address, 0), handler)
        self.port, self.seen = self.server_address[1], []
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def handle_error(self, *_):
        pass


def self_signed(path, *names):
    subprocess.run(
        [
            *("openssl", "req", "-x509", "-nodes", "-days", "2", "-subj", f"/CN={path.stem}"),
            *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
            *("-addext", f"subjectAltName={','.join(f'DNS:{name}' for name in names)}"),
            *("-out", path, "-keyout", path.with_suffix(".key")),
        ],
        check=True,
        capture_output=True,
    )
    return path


class Outside:
    def __init__(self, folder):
        both = ("api.ok.test", "other.ok.test")
        trusted = self_signed(folder / "trusted.crt", *both)
        misnamed = self_signed(folder / "misnamed.crt", "elsewhere.test")
        self.bundle = folder / "bundle.crt"
        self.bundle.write_text(trusted.read_text() + misnamed.read_text())
        self.http, self.http6, self.raw = Listener(Web), Listener(Web, "::1"), Listener(Raw)
        self.https = Listener(Web, certificate=trusted)
        self.misnamed = Listener(Web, certificate=misnamed)
        self.untrusted = Listener(Web, certificate=self_signed(folder / "stranger.crt", *both))
        # resolv.conf cannot name a port, so the server gets a loopback address to itself.
        address = ".".join(map(str, [127, *random.SystemRandom().sample(range(1, 255), 3)]))
        self.dns = socketserver.ThreadingUDPServer((address, 53), Names)
        self.dns.asked = []
        resolv_conf = folder / "resolv.conf"
        resolv_conf.write_text(f"nameserver {address}\n")
        # Runs a command with that file in place of the machine's, in a namespace of its own.
        self.prefix = [
            *("unshare", "--mount", "--propagation", "slave", "sh", "-c"),
            *('mount --bind "$0" /etc/resolv.conf && exec "$@"', str(resolv_conf)),
        ]


@contextmanager
def running(folder):
    outside = Outside(folder)
    with ExitStack() as servers:
        for server in vars(outside).values():
            if isinstance(server, socketserver.BaseServer):
                servers.enter_context(server)
                threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
                servers.callback(server.shutdown)
        yield outside
