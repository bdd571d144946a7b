"""The handler of each kind of operation."""

from collections.abc import Callable

from sandboxes.models import Operation
from workers.builds import making
from workers.lifecycle import archiving, copies, power
from workers.lifecycle.job import Job

HANDLERS: dict[str, Callable[[Job], None]] = {
    Operation.Kind.START: power.start,
    Operation.Kind.PAUSE: power.pause,
    Operation.Kind.STOP: power.stop,
    Operation.Kind.DELETE: power.delete,
    Operation.Kind.FORK: copies.fork,
    Operation.Kind.CHECKPOINT: copies.checkpoint,
    Operation.Kind.RESTORE: copies.restore,
    Operation.Kind.DELETE_CHECKPOINT: copies.delete_checkpoint,
    Operation.Kind.ARCHIVE: archiving.archive_sandbox,
    Operation.Kind.BUILD: making.build,
}
