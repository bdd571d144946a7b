"""The Celery tasks, and when beat runs them."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

from django.core.management import call_command
from django.db import OperationalError
from django.utils import timezone

from forkyard.config import config
from forkyard.logs import request_id
from sandboxes import health, webhooks
from sandboxes.db import reconnecting
from sandboxes.models import Operation
from sandboxes.queues import ADVANCE, EXPIRES_S, PING, app, bulk_queue, interactive_queue
from workers import archive, reconciler, sweep, usage
from workers.builds import clearing
from workers.cluster import backups, leftovers, saving_all
from workers.disks import accounting
from workers.leases import lease

logger = logging.getLogger(__name__)


@app.task(name=ADVANCE)
def advance(sandbox_id: str, in_bulk_slot: bool, request: str = "") -> None:
    """Provision, fork, checkpoint, stop, archive or delete a sandbox, as its operations say."""
    before = request_id.set(request)
    try:
        _try(partial(reconciler.advance, sandbox_id, in_bulk_slot))
    finally:
        request_id.reset(before)


@app.task(name=PING)
def ping(token: str) -> None:
    health.answer_ping(token)


def _try(work: Callable[[], object]) -> None:
    """Beat or the monitor will ask again."""
    try:
        reconnecting(work)
    except OperationalError as error:
        logger.warning("The database is away: %s", error)


@app.task(name=saving_all.TASK)
def save_all(key: str, only_new: bool) -> None:
    reconnecting(partial(saving_all.answer, key, only_new))


def tidy() -> None:
    Operation.objects.filter(finished_at__lt=timezone.now() - timedelta(hours=1)).delete()
    usage.thin_samples()
    webhooks.forget_old_deliveries()
    call_command("clearsessions")


def tidy_host() -> None:
    sweep.thin_checkpoints()
    leftovers.clear()


def back_up() -> None:
    with suppress(backups.Postponed):
        backups.back_up()


def _schedule(
    work: Callable[[], object], every: timedelta, queue: Callable[[str], str], once: bool = False
) -> None:
    """On every host, or `once` for all."""
    name = f"forkyard.{work.__name__}"

    @app.task(name=name)
    def one_at_a_time() -> None:
        with lease(name) as held:
            if held:
                _try(work)

    options = {"queue": queue("{}"), "once": once, "expires": max(every.total_seconds(), EXPIRES_S)}
    app.conf.beat_schedule[name] = {"task": name, "schedule": every, "options": options}


_schedule(sweep.sweep, timedelta(seconds=1), interactive_queue)
_schedule(accounting.measure_changed, accounting.MEASURE_EVERY, bulk_queue)
_schedule(clearing.clear_templates, timedelta(seconds=5), bulk_queue)
_schedule(tidy, timedelta(minutes=1), bulk_queue, once=True)
_schedule(tidy_host, timedelta(minutes=1), bulk_queue)
if config().archive_url or config().backup_every_s:
    _schedule(back_up, timedelta(seconds=3), bulk_queue)
_schedule(archive.collect_garbage, timedelta(minutes=30), bulk_queue, once=True)
