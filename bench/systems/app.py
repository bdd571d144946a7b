"""`python3 app.py PORT`: a web server on loopback that answers `/N` with N zero bytes."""

import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_PIECE = memoryview(bytes(2**20))


class Zeros(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        size = int(self.path[1:])
        self.send_response_only(200)
        self.send_header("Content-Length", str(size))
        self.end_headers()
        for start in range(0, size, len(_PIECE)):
            self.wfile.write(_PIECE[: size - start])


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Zeros)
    print("listening", flush=True)
    server.serve_forever()
