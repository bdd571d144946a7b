"""Runs in a sandbox: serves a form, and writes what is submitted to submitted.json."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

PAGE = b"""<!doctype html><meta charset=utf-8><title>Form</title>
<form method=post>
  <textarea name=story style="position: fixed; inset: 0 0 30%; width: 100%"></textarea>
  <input name=name><input name=agreed type=checkbox>
  <button style="position: fixed; inset: 70% 0 0; width: 100%">Send</button>
</form>"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Set-Cookie", "session=secret; Max-Age=3600")
        self.end_headers()
        self.wfile.write(PAGE)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        Path("draft").write_text(json.dumps(dict(parse_qsl(body.replace("%0D%0A", "%0A")))))
        Path("draft").rename("submitted.json")
        self.do_GET()


ThreadingHTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
