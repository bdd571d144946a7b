"""The Celery tasks, and when beat runs them."""

from datetime import timedelta
from functools import partial

from django.core.management import call_command
from django.utils import timezone

from forkyard.config import config
from sandboxes import health
from sandboxes.db import reconnecting
from sandboxes.models import Operation
from sandboxes.queues import ADVANCE, PING, app, bulk_queue
from workers import reconciler


@app.task(name=ADVANCE)
def advance(sandbox_id: str) -> None:
    """Provision, fork, pause, stop or delete a sandbox, as its operations say."""
    reconnecting(partial(reconciler.advance, sandbox_id))


@app.task(name=PING)
def ping(token: str) -> None:
    health.answer_ping(token)


@app.task(name="forkyard.tidy")
def tidy() -> None:
    def remove_expired_rows() -> None:
        Operation.objects.filter(finished_at__lt=timezone.now() - timedelta(hours=1)).delete()
        call_command("clearsessions")

    reconnecting(remove_expired_rows)


app.conf.beat_schedule = {
    "tidy": {
        "task": tidy.name,
        "schedule": timedelta(minutes=10),
        "options": {"queue": bulk_queue(config().host_name), "expires": 600},
    },
}
