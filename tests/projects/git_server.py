"""`git http-backend` on a sandbox's own loopback. It runs inside the sandbox.

Every request needs the token. Each Authorization header is noted in `seen-PORT`.
"""

import base64
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

TOKEN = "token-for-pushing"
ROOT = Path("/tmp/served")


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        login = base64.b64decode(self.headers.get("Authorization", "")[6:]).decode()
        with (ROOT / f"seen-{self.server.server_port}").open("a") as seen:
            seen.write(login)
        if self.path.startswith("/moved"):
            target = f"http://127.0.0.1:{sys.argv[2]}{self.path.removeprefix('/moved')}"
            self.wfile.write(f"HTTP/1.0 302 Moved\r\nLocation: {target}\r\n\r\n".encode())
        elif login != f"x-access-token:{TOKEN}":
            self.wfile.write(b"HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm=git\r\n\r\n")
        else:
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + self.backend())

    def backend(self):
        names = ("PATH_INFO", "QUERY_STRING")
        env = os.environ | dict(zip(names, self.path.split("?"), strict=False))
        env |= {"GIT_PROJECT_ROOT": str(ROOT), "GIT_HTTP_EXPORT_ALL": "", "REMOTE_USER": "tester"}
        env |= {"REQUEST_METHOD": self.command, "CONTENT_TYPE": self.headers.get_content_type()}
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        return subprocess.check_output(["git", "http-backend"], input=body, env=env)

    do_GET = do_POST = answer  # noqa: N815


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
