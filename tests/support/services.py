"""Real PostgreSQL and Redis servers of a test's own.

with services.postgresql("192.0.2.1") as postgresql, services.redis("192.0.2.1") as redis_url:
    settings = {"database_url": postgresql.database("mine"), "redis_url": redis_url}
"""

import atexit
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import quote

import psycopg
from redis import Redis, RedisError

from bench import host
from forkyard import system_packages
from forkyard.config import PACKAGE_DIR
from workers.images import cache as machine_cache

CHECKOUT = PACKAGE_DIR.parent
DATABASE = os.environ.get("FORKYARD_TEST_DATABASE") or "sqlite"
assert DATABASE in ("sqlite", "postgresql"), "FORKYARD_TEST_DATABASE is sqlite or postgresql"
# PostgreSQL refuses to be root, and its programs may lie below a private home.
AS_NOBODY = [
    *("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig=QUIT"),
    *("--securebits=+no_setuid_fixup", "--inh-caps=+dac_read_search"),
    *("--ambient-caps=+dac_read_search", "--"),
]
MIGRATE = "from forkyard.data_folder import open_data_folder; open_data_folder()"


def free_port(address="127.0.0.1"):
    with socket.create_server((address, 0)) as probe:
        return probe.getsockname()[1]


def schema_key():
    """Changes when a migration or a dependency does."""
    inputs = [CHECKOUT / "uv.lock", *(PACKAGE_DIR / f"{n}.py" for n in ("settings", "data_folder"))]
    for package in ("ide", "sandboxes", "workers"):
        inputs += sorted((CHECKOUT / package).glob("**/migrations/*.py"))
    return machine_cache.key(*(path.name + path.read_text() for path in inputs))


def migrate(data_dir, database_url=""):
    env = {name: value for name, value in os.environ.items() if not name.startswith("FORKYARD_")}
    env |= {"FORKYARD_DATA_DIR": str(data_dir), "FORKYARD_DATABASE_URL": database_url}
    env["DJANGO_SETTINGS_MODULE"] = "forkyard.settings"
    subprocess.run([sys.executable, "-c", MIGRATE], env=env, check=True)


@cache
def _programs():
    roots = Path("/"), CHECKOUT / ".tools/debs"
    found = [path for root in roots for path in root.glob("usr/lib/postgresql/*/bin/initdb")]
    assert found, "PostgreSQL is not installed. scripts/test installs it."
    return found[0].parent


class PostgreSQL:
    """With no address it has only a unix socket, which every network namespace can reach."""

    def __init__(self, folder, address=None):
        self.folder, self.address = folder, address
        self.port = free_port(address) if address else 5432
        self._password = secrets.token_hex(8)
        self._process = None

    def start(self):
        settings = {
            "listen_addresses": self.address or "",
            "port": self.port,
            "unix_socket_directories": self.folder,
            "max_connections": 300,
            "shared_buffers": "32MB",
            **dict.fromkeys(("fsync", "synchronous_commit", "full_page_writes", "jit"), "off"),
        }
        command = [*AS_NOBODY, _programs() / "postgres", "-D", self.folder / "data"]
        command += [f"--{name}={value}" for name, value in settings.items()]
        log = self.folder / "log"
        with log.open("a") as output:
            self._process = subprocess.Popen(command, stderr=output, start_new_session=True)
        host.Service(self._process, log).wait_until(self._set_password, timeout_s=120)

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        self._process.wait(120)

    def url(self, name):
        where = self.address or quote(str(self.folder), safe="")
        return f"postgresql://forkyard:{self._password}@{where}:{self.port}/{name}"

    def database(self, name, migrated=True):
        """Its URL. It is made if it is not there."""
        if not self.run("SELECT 1 FROM pg_database WHERE datname = %s", name):
            self.run(f"CREATE DATABASE {name} TEMPLATE {'migrated' if migrated else 'template0'}")
        return self.url(name)

    def drop(self, name):
        self.run(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")

    def run(self, sql, *parameters):
        place = {"host": str(self.folder), "port": self.port, "dbname": "postgres"}
        with psycopg.connect(user="forkyard", autocommit=True, **place) as connection:
            cursor = connection.execute(sql, parameters or None)
            return cursor.fetchall() if cursor.description else []

    def _set_password(self):
        try:
            self.run(f"ALTER USER forkyard PASSWORD '{self._password}'")
        except psycopg.OperationalError:
            return False
        return True


@contextmanager
def _folder():
    """Not one of pytest's: the service user must reach it, and a socket's path must be short."""
    with tempfile.TemporaryDirectory(prefix="forkyard-service-", dir="/tmp") as name:
        os.chown(name, 65534, 65534)
        Path(name).chmod(0o711)
        yield Path(name)


def _make_cluster(kept):
    with _folder() as folder:
        data = folder / "data"
        options = ["--username=forkyard", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        host.run([*AS_NOBODY, _programs() / "initdb", *options, "--wal-segsize=1", data])
        (data / "pg_hba.conf").write_text("local all all trust\nhost all all all scram-sha-256\n")
        server = PostgreSQL(folder)
        server.start()
        try:
            migrate(folder / "forkyard", server.database("migrated", migrated=False))
        finally:
            server.stop()
        host.run(["cp", "-a", data, kept])


@contextmanager
def postgresql(address=None):
    """Migrating takes seconds, so the machine's cache keeps a migrated database to copy."""
    name = f"test-postgresql-{machine_cache.key(schema_key(), str(_programs().parent.name))}"
    kept = machine_cache.built(name, _make_cluster, lambda *_: None)
    with _folder() as folder:
        host.run(["cp", "-a", kept / "data", folder])
        server = PostgreSQL(folder, address)
        server.start()
        try:
            yield server
        finally:
            server.stop()


@cache
def shared_postgresql():
    """The one for this whole run, if FORKYARD_TEST_DATABASE asks for it."""
    if DATABASE != "postgresql":
        return None
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(postgresql())


@contextmanager
def redis(address="127.0.0.1"):
    """Yields its URL."""
    port, password = free_port(address), secrets.token_hex(8)
    url = f"redis://:{password}@{address}:{port}/0"

    def answers():
        try:
            with Redis.from_url(url) as client:
                return client.ping()
        except RedisError:
            return False

    with _folder() as folder:
        (folder / "redis-server").symlink_to(system_packages.redis_program())
        command = [folder / "redis-server", "--bind", address, "--port", str(port), "--save", ""]
        command += ["--dir", folder, "--requirepass", password]
        with host.service(command, {"PATH": os.environ["PATH"]}, folder / "log") as server:
            server.wait_until(answers, timeout_s=120)
            yield url
