"""`python -m ide.server`."""

import gc
import os
import sys
from typing import Any, cast

from forkyard.config import config


def main() -> None:
    gc.disable()  # Loading makes many objects and little garbage.
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "forkyard.settings")
    from ide.asgi import application
    from ide.e2b.lifecycle import pause_when_due
    from ide.server.bounded import BoundedServer

    # After Daphne, which chooses the reactor.
    from twisted.internet import reactor  # isort: skip

    from ide.classrooms import clock  # isort: skip
    from ide.embeds import tidying  # isort: skip

    cast(Any, reactor).callLater(0, clock.start)
    cast(Any, reactor).callLater(0, tidying.start)
    gc.freeze()  # Full collections would otherwise walk all of Django, and stall every terminal.
    gc.enable()
    server = BoundedServer(application, config().bind, config().port)
    server.run_beside(pause_when_due())
    # Without waiting for threads: one may be in a query that is waiting for a lock.
    sys.stderr.flush()
    os._exit(0 if server.listening_addresses else 1)


if __name__ == "__main__":
    main()
