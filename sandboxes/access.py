"""Who may use which sandbox. Every surface fetches sandboxes through these functions."""

import re

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, QuerySet

from sandboxes.errors import NotFound
from sandboxes.models import Checkpoint, Operation, Sandbox
from sandboxes.prepared import Prepared

_ID = re.compile(r"[a-z0-9]{12}")


def sandboxes_of(user: User) -> QuerySet[Sandbox]:
    return Sandbox.objects.filter(owner=user, deleted_at=None).select_related(
        "host", "template_version__template__owner"
    )


def for_use(sandboxes: QuerySet[Sandbox]) -> QuerySet[Sandbox]:
    """Fills in `may_be_leaving`, which saves a use of a running sandbox a transaction."""
    leaving = Operation.objects.filter(
        sandbox=OuterRef("pk"), finished_at=None, kind__in=Operation.ENDS_RUNNING
    )
    return sandboxes.annotate(may_be_leaving=Exists(leaving))  # type: ignore[no-redef]


_sandbox = Prepared(lambda owner, pk: for_use(sandboxes_of(User(pk=owner)).filter(pk=pk)), -1, "id")


def get_sandbox(user: User, sandbox_id: str) -> Sandbox:
    """Missing and forbidden look the same."""
    if _ID.fullmatch(sandbox_id):
        for sandbox in _sandbox(user.pk, sandbox_id):
            return sandbox
    raise no_such_sandbox()


def no_such_sandbox() -> NotFound:
    return NotFound("sandbox_not_found", "You have no sandbox with this id. It may be deleted.")


def checkpoints_of(sandbox: Sandbox) -> QuerySet[Checkpoint]:
    return sandbox.checkpoints.filter(is_ready=True, deleted_at=None)


def get_checkpoint(sandbox: Sandbox, checkpoint_id: str) -> Checkpoint:
    if _ID.fullmatch(checkpoint_id):
        for checkpoint in checkpoints_of(sandbox).filter(pk=checkpoint_id):
            return checkpoint
    raise NotFound("checkpoint_not_found", "This sandbox has no checkpoint with that id.")
