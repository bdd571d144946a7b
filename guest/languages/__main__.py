"""`python -m guest.languages NAME ROOT COMMAND...` runs a server, and tells it of changes on disk.

The server writes straight to this process's output. Only its input passes through here.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from urllib.parse import quote

from guest.languages import PACKAGES_CHANGED
from guest.languages.servers import SERVERS
from guest.languages.survey import Survey

PAUSE_S = 1.0
# Of one core. It is far below what keeps a sandbox awake.
CPU_SHARE = 0.01
# An answer to these from stale files would miss some.
_NEEDS_FRESH = (b'"textDocument/rename"', b'"textDocument/references"')


class Minder:
    def __init__(self, name: str, root: str, command: list[str]) -> None:
        self._look = partial(Survey, SERVERS[name], root)
        self._first = self._last = self._look()
        self._lock = threading.RLock()
        self._initialized = threading.Event()
        self.is_stale = False
        env = os.environ | self._first.variables
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, env=env)

    def pass_input(self) -> None:
        with suppress(ValueError), open(0, "rb", closefd=False) as source:
            size = 0
            while line := source.readline(1024):
                if line.lower().startswith(b"content-length:"):
                    size = int(line.partition(b":")[2])
                elif not line.strip():
                    body = source.read(size)
                    if any(method in body[:200] for method in _NEEDS_FRESH):
                        self._report_changes()
                    self._send(body)
                    if b'"initialized"' in body[:200]:
                        self._initialized.set()
            return
        print("The input is not the Language Server Protocol.", file=sys.stderr, flush=True)
        self.process.kill()

    def follow_disk(self) -> None:
        self._initialized.wait()
        while True:
            before, started = self._last, time.thread_time()
            self._report_changes()
            # No server follows an install reliably, and they start in a moment.
            if self._first.packages != self._last.packages == before.packages:
                self.is_stale = True
                self.process.kill()
            time.sleep(max(PAUSE_S, (time.thread_time() - started) / CPU_SHARE))

    def _report_changes(self) -> None:
        with self._lock:
            before, self._last = self._last, self._look()
            changes = [
                {"uri": f"file://{quote(os.fsencode(path))}", "type": kind}
                for path, kind in self._last.changes_since(before)
            ]
            if changes:
                method = "workspace/didChangeWatchedFiles"
                message = {"jsonrpc": "2.0", "method": method, "params": {"changes": changes}}
                self._send(json.dumps(message).encode())

    def _send(self, body: bytes) -> None:
        assert self.process.stdin
        with self._lock, suppress(BrokenPipeError):
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.process.stdin.flush()


def main() -> None:
    # A server that is stuck must end with its socket too.
    signal.signal(signal.SIGHUP, lambda *_: os.killpg(0, signal.SIGKILL))
    name, root, *command = sys.argv[1:]
    try:
        minder = Minder(name, root, command)
    except OSError as error:
        sys.exit(f"{command[0]} cannot be run: {error.strerror}.")
    for job in (minder.pass_input, minder.follow_disk):
        threading.Thread(target=job, daemon=True).start()
    code = minder.process.wait()
    os._exit(PACKAGES_CHANGED if minder.is_stale else code if code >= 0 else 128 - code)


main()
