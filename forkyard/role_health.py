"""`forkyard health ROLE`: whether that role works here. It runs often, so it loads no Django."""

import http.client
import json
import secrets
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from forkyard.config import SetupError, config

_PATIENCE_S = 8


def check(role: str) -> None:
    """Raises SetupError, with the reason, if it does not."""
    {"web": _web, "worker": _worker, "gateway": _gateway, "beat": _beat}[role]()


def ask_web() -> tuple[int, bytes]:
    """The status and body of /healthz. Raises OSError."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(config().bind, config().bind)
    with closing(http.client.HTTPConnection(host, config().port, timeout=10)) as connection:
        try:
            connection.request("GET", "/healthz", headers={"Host": "localhost"})
            response = connection.getresponse()
            return response.status, response.read()
        except http.client.HTTPException as error:
            raise OSError(f"The answer is not HTTP: {error!r}") from error


def pid_of(name: str) -> int | None:
    """Of a running `python -m workers` process. A stale number may be anybody's by now."""
    argument = {"worker": "interactive", "bulk-worker": "bulk"}.get(name, name)
    # Root's supervisors write to the first folder, and an ordinary user's to the second.
    for folder in (config().run_dir / "pids", config().sockets_dir):
        with suppress(OSError, ValueError):
            pid = int((folder / name).read_text())
            if f"\0workers\0{argument}\0".encode() in Path(f"/proc/{pid}/cmdline").read_bytes():
                return pid
    return None


def _web() -> None:
    """A host's trouble is no reason to take a web process out of service."""
    try:
        status, body = ask_web()
        answer = json.loads(body)
    except (OSError, ValueError) as error:
        raise SetupError(f"No web process answers on port {config().port}: {error}.") from error
    if status == 500 or answer.get("code") in ("database_down", "redis_down"):
        raise SetupError(answer["detail"])


def _worker() -> None:
    _require_processes("worker", "bulk-worker", "monitor")
    from kombu.exceptions import OperationalError
    from redis import Redis

    from sandboxes import queues

    token, queue = secrets.token_hex(8), queues.interactive_queue(config().host_name)
    with _needing_redis(OperationalError), Redis.from_url(config().redis_url) as redis:
        queues.app.send_task(queues.PING, [token], queue=queue, expires=_PATIENCE_S)
        # Where `sandboxes.health` answers. Each wait is shorter than the client's own timeout.
        if not any(redis.blpop([f"forkyard.ping.{token}"], 1) for _ in range(_PATIENCE_S)):
            raise SetupError(f"The worker took no task in {_PATIENCE_S} s.")


def _gateway() -> None:
    for path in (config().gateway_socket, config().documents_socket):
        try:
            with socket.socket(socket.AF_UNIX) as link:
                link.settimeout(_PATIENCE_S)
                link.connect(str(path))
                # Each greets whoever connects.
                if not link.recv(1024):
                    raise ConnectionError("it hung up")
        except OSError as error:
            raise SetupError(f"Nothing answers at {path}: {error.strerror or error}.") from error


def _beat() -> None:
    _require_processes("beat")
    from redis import Redis

    with _needing_redis(), Redis.from_url(config().redis_url, socket_timeout=_PATIENCE_S) as redis:
        redis.ping()


def _require_processes(*names: str) -> None:
    for name in names:
        if not pid_of(name):
            raise SetupError(f"The {name} process is not running.")


@contextmanager
def _needing_redis(*more_errors: type[Exception]) -> Iterator[None]:
    from redis import RedisError

    errors: tuple[type[Exception], ...] = (RedisError, *more_errors)
    try:
        yield
    except errors as error:
        raise SetupError(f"Redis is not answering: {error}") from error
