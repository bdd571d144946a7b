"""`python -m workers ROLE` runs one of a host's background processes."""

import argparse
import gc
import os
import sys
import warnings

import django
from celery import signals
from celery.exceptions import SecurityWarning

from forkyard.config import config


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m workers")
    parser.add_argument("role", choices=["interactive", "bulk", "beat", "monitor"])
    role = parser.parse_args().role

    # The OCI runtime makes cgroups under this umask, and a guest must be able to read its own.
    os.umask(0o022)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "forkyard.settings")
    gc.disable()  # Loading makes many objects and little garbage.
    django.setup()
    from sandboxes.queues import app, bulk_queue, interactive_queue
    from workers import monitor, tasks  # noqa: F401 - Importing the tasks registers them.

    # Keeps the collector from touching, and so copying, what a worker's slots share.
    gc.freeze()
    gc.enable()
    # With a receiver here, Celery leaves Django's logging alone.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    host = config().host_name
    if role == "monitor":
        monitor.Monitor().run()
    elif role == "beat":
        # Not through Celery's command line, which loads an interactive shell's packages.
        app.Beat(scheduler="workers.beat:EachHost", quiet=True).run()
    else:
        # Most of an operation is spent waiting for the kernel, so slots outnumber cores.
        slots = min(4 + 2 * (os.cpu_count() or 1), 32)
        queue = interactive_queue(host)
        if role == "bulk":
            # Builds and clones each keep to a number, so slots are always left for the store.
            queue, slots = bulk_queue(host), 5 + 2 * config().max_builds
        # Mounts and namespaces need root, and the app accepts only JSON.
        warnings.simplefilter("ignore", SecurityWarning)
        worker = app.Worker(
            hostname=f"{role}@{host}",
            queues=[queue],
            concurrency=slots,
            prefetch_multiplier=1,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
            quiet=True,
        )
        worker.start()
        sys.exit(worker.exitcode)


main()
