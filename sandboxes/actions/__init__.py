"""What can be done to a sandbox. Each action is one transaction.

An action that needs the host returns the operations to wait for. No user means the server.
"""

from forkyard.config import RUNTIMES
from sandboxes.actions.checkpoints import (
    checkpoint,
    delete_checkpoint,
    rename_checkpoint,
    restore,
)
from sandboxes.actions.creating import create, fork, open_reader
from sandboxes.actions.lifecycle import archive, delete, pause, restart, start, stop, update, use
from sandboxes.actions.network import allow, clear_contacts
from sandboxes.actions.services import declare_service, remove_service

__all__ = [
    "RUNTIMES",
    "allow",
    "archive",
    "checkpoint",
    "clear_contacts",
    "create",
    "declare_service",
    "delete",
    "delete_checkpoint",
    "fork",
    "open_reader",
    "pause",
    "remove_service",
    "rename_checkpoint",
    "restart",
    "restore",
    "start",
    "stop",
    "update",
    "use",
]
