"""The Celery app, and each host's queues."""

import logging
from socket import TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_USER_TIMEOUT
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from celery import Celery
from kombu.exceptions import OperationalError

from forkyard.config import config
from forkyard.logs import request_id

logger = logging.getLogger(__name__)

ADVANCE = "forkyard.advance"
PING = "forkyard.ping"
# By the sender's clock. It is the same for all, or a backlog of one task would starve another.
EXPIRES_S = 60


def broker_url(redis_url: str) -> str:
    """Kombu spells redis-py's URL differently, and by default checks no certificate."""
    url = urlsplit(redis_url)
    given = dict(parse_qsl(url.query))
    user, password = (
        quote(unquote(getattr(url, part) or "") or given.get(part, ""), safe="")
        for part in ("username", "password")
    )
    credentials = f"{user}:{password}@" if password else ""
    if url.scheme == "unix":
        return f"redis+socket://{credentials}{url.path}?virtual_host={given.get('db', 0)}"
    database = given.get("db") or url.path.strip("/") or 0
    plain = f"{url.scheme}://{credentials}{url.netloc.rpartition('@')[2]}/{database}"
    tls = {name: value for name, value in given.items() if name.startswith("ssl_")}
    checked = urlencode({"ssl_cert_reqs": "required"} | tls)
    return f"{plain}?{checked}" if url.scheme == "rediss" else plain


app = Celery("forkyard", fixups=[])
app.conf.update(
    broker_url=broker_url(config().redis_url),
    # Workers are root. They must never unpickle what the web process sends.
    accept_content=["json"],
    task_ignore_result=True,
    task_publish_retry=False,
    broker_transport_options={
        "max_retries": 0,
        "socket_timeout": 5,
        "socket_connect_timeout": 5,
        # A worker that was cut off would otherwise wait for ever on a connection that has ended.
        "socket_keepalive": True,
        "socket_keepalive_options": {TCP_KEEPIDLE: 5, TCP_KEEPINTVL: 2, TCP_USER_TIMEOUT: 10_000},
    },
    broker_connection_max_retries=None,
    worker_enable_remote_control=False,
)


def interactive_queue(host_name: str) -> str:
    """For work that somebody is waiting on."""
    return f"{host_name}.interactive"


def bulk_queue(host_name: str) -> str:
    """For work that may take long. It has its own slots, so it never delays a fork."""
    return f"{host_name}.bulk"


def ring(host_name: str, sandbox_id: str, *, bulk: bool = False) -> None:
    """Tell a host that a sandbox has operations waiting.

    The message holds no work of its own, so losing or repeating it does no harm.
    """
    queue = bulk_queue(host_name) if bulk else interactive_queue(host_name)
    try:
        app.send_task(ADVANCE, [sandbox_id, bulk, request_id.get()], queue=queue, expires=EXPIRES_S)
    except OperationalError as error:
        logger.warning("Redis is away, so work on %s must wait: %s", sandbox_id, error)
