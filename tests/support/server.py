"""A real `forkyard up`, for tests to use as its users would."""

import dataclasses
import os
import secrets
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import httpx

from forkyard import data_folder
from forkyard.config import config
from tests.support import services
from tests.support.services import CHECKOUT as CHECKOUT
from tests.support.services import free_port as free_port
from workers.images import cache as machine_cache

FORKYARD = [sys.executable, "-m", "forkyard"]
# For httpx, which would otherwise load every certificate authority for each client.
PLAIN_HTTP = {"trust_env": False, "verify": False}
OF_THE_MACHINE = (
    *("CACHE_DIR", "DEBIAN_MIRROR", "EGRESS_ALLOW_PRIVATE"),
    *("FIRECRACKER", "JAILER", "MICROVM_TIMEOUT_S", "RUNSC"),
)
RUN_COMMANDS = """
import sys
from forkyard.cli import main
for line in sys.stdin:
    sys.argv[1:] = line.split()
    main()
"""


@dataclass(frozen=True)
class Account:
    name: str
    key: str


def eventually(condition, timeout_s=30):
    """Wait until `condition()` is true, and return what it returned."""
    began = time.monotonic()
    while not (result := condition()):
        waited_s = time.monotonic() - began
        assert waited_s < timeout_s, f"Still not true after {timeout_s} s"
        # Asking takes CPU from what is awaited, so a long wait asks less often.
        time.sleep(min(0.05 + waited_s / 20, 1))
    return result


@cache
def _migrated_folder():
    """Kept in the machine's cache until a migration or a dependency changes."""

    def migrate(folder):
        services.migrate(folder / "data")

    name = f"test-database-{services.schema_key()}"
    return machine_cache.built(name, migrate, lambda *_: None) / "data"


class Server:
    def __init__(self, data_dir, port=None, **settings):
        self.data_dir = Path(data_dir).resolve()
        self.port = port or free_port()
        self.url = f"http://localhost:{self.port}"
        self.ws_url = f"ws://localhost:{self.port}"
        self.config = dataclasses.replace(config(), data_dir=self.data_dir, port=self.port)
        self._postgresql = None if "database_url" in settings else services.shared_postgresql()
        self._database_name = f"server_{self.config.instance}"
        if self._postgresql:
            settings["database_url"] = self._postgresql.database(self._database_name)
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("FORKYARD_") or name.removeprefix("FORKYARD_") in OF_THE_MACHINE
        }
        given = {f"FORKYARD_{name.upper()}": str(value) for name, value in settings.items()}
        self.env = inherited | given | {"FORKYARD_DATA_DIR": str(self.data_dir)}
        self.log_path = self.data_dir.with_suffix(".log")
        self.command = FORKYARD
        self.process = None
        self._commands = None

    def copy_empty_database(self):
        self.config.app_dir.mkdir(parents=True)
        self.data_dir.chmod(0o711)
        if self.env.get("FORKYARD_DATABASE_URL"):
            (self.data_dir / "format").write_text(f"{data_folder.FORMAT}\n")
            return
        shutil.copy(_migrated_folder() / "format", self.data_dir)
        for file in (_migrated_folder() / "app").glob("forkyard.sqlite3*"):
            shutil.copy(file, self.config.app_dir)

    def start(self, prefix=(), from_nothing=False):
        """Migrating takes seconds, so only a test of the first start does that itself."""
        if not (from_nothing or self.data_dir.exists()):
            self.copy_empty_database()
        if from_nothing and self._postgresql:
            self._postgresql.drop(self._database_name)
            self._postgresql.database(self._database_name, migrated=False)
        self.log_path.write_text("")
        with self.log_path.open("a") as log:
            command = [*prefix, *self.command, "up", "--port", str(self.port)]
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)

        def is_ready():
            assert self.process.poll() is None, self.log()
            return "Forkyard is ready" in self.log()

        try:
            # The first start on a machine builds the base template.
            eventually(is_ready, timeout_s=900)
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self, stop_signal=signal.SIGTERM):
        if self._commands:
            self._commands.communicate()
            self._commands = None
        self.process.send_signal(stop_signal)
        return self.process.wait(120)

    @contextmanager
    def second_web_process(self):
        """On another port, with the same database, Redis and gateway."""
        other = Server(self.data_dir)
        env = self.env | {"FORKYARD_PORT": str(other.port)}
        env.pop("DJANGO_SETTINGS_MODULE", None)
        command = [
            sys.executable,
            "-B",
            "-m",
            "forkyard.confine",
            sys.executable,
            "-m",
            "ide.server",
        ]
        with subprocess.Popen(command, env=env) as process:
            try:
                eventually(other.is_healthy, timeout_s=120)
                yield other
            finally:
                process.terminate()

    def log(self):
        return self.log_path.read_text()

    def pid_of(self, name):
        return int((self.config.run_dir / "pids" / name).read_text())

    def is_healthy(self):
        try:
            return httpx.get(f"{self.url}/healthz", timeout=10, **PLAIN_HTTP).status_code == 200
        except httpx.TransportError:
            return False

    def run(self, *arguments):
        command = [*self.command, *arguments]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=360)

    def forkyard(self, *arguments):
        result = self.run(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def new_user(self, admin=False):
        name = f"user-{secrets.token_hex(4)}"
        return Account(name, self.quickly("token", name, "--create", *["--admin"] * admin))

    def login_link(self, account):
        return self.quickly("login-link", account.name)

    def quickly(self, *arguments):
        """Like `forkyard`, for commands that print one line, without a second of start-up each."""
        if self._commands is None:
            self._commands = subprocess.Popen(
                [sys.executable, "-u", "-c", RUN_COMMANDS],
                env=self.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        print(*arguments, file=self._commands.stdin, flush=True)
        answer = self._commands.stdout.readline().strip()
        assert answer, f"forkyard {arguments} failed"
        return answer

    def client(self, account):
        return httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {account.key}"},
            timeout=300,
            **PLAIN_HTTP,
        )
