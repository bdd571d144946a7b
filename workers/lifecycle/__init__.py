"""What a host does for each kind of operation.

The caller holds the sandbox's lease. Any handler may be cut short and run again.
"""

from collections.abc import Callable

from sandboxes.models import Operation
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
}
