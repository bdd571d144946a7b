"""What can be done to a sandbox. Each action is one transaction.

An action that needs the host returns the operations to wait for. No user means the server.
"""

from sandboxes.actions.checkpoints import (
    checkpoint,
    delete_checkpoint,
    rename_checkpoint,
    restore,
)
from sandboxes.actions.creating import RUNTIMES, create, fork, open_reader
from sandboxes.actions.lifecycle import archive, delete, pause, restart, start, stop, update, use

__all__ = [
    "RUNTIMES",
    "archive",
    "checkpoint",
    "create",
    "delete",
    "delete_checkpoint",
    "fork",
    "open_reader",
    "pause",
    "rename_checkpoint",
    "restart",
    "restore",
    "start",
    "stop",
    "update",
    "use",
]
