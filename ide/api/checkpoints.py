"""REST: checkpoints."""

from datetime import datetime
from typing import Literal, Self

from ninja import Router, Status
from pydantic import BaseModel, Field

from ide.api import sandbox_schemas as schemas
from ide.api.base import ApiRequest, Body, undoable_sandbox, visible_sandbox
from ide.api.idempotency import idempotent
from ide.api.paging import Cursor, Limit, Page, newest_first
from ide.api.sandboxes import DONE_OR_ACCEPTED, Wait, settle
from sandboxes import actions, models, waiting
from sandboxes.access import checkpoints_of, get_checkpoint
from sandboxes.db import in_db
from sandboxes.models import Role

router = Router(tags=["Checkpoints"])

ALL = "/sandboxes/{sandbox_id}/checkpoints"
ONE = ALL + "/{checkpoint_id}"


class NewCheckpoint(Body):
    name: schemas.Name | None = Field(None, examples=["before the upgrade"])
    memory: schemas.WithMemory = True


class CheckpointChanges(Body):
    name: schemas.Name


class Restore(Body):
    checkpoint: schemas.CheckpointId


class Checkpoint(BaseModel):
    id: str
    sandbox_id: str
    name: str | None
    kind: Literal["named", "automatic", "before_restore"] = Field(
        description="A `named` one is kept until you delete it. The others are thinned with age."
    )
    has_memory: bool = Field(description="A restore or a fork of it resumes its processes.")
    created_at: datetime

    @classmethod
    def of(cls, row: models.Checkpoint) -> Self:
        return cls.model_validate(vars(row) | {"name": row.name or None})


UNNAMED = NewCheckpoint.model_validate({})


@router.post(ALL, response={201: Checkpoint, 202: Checkpoint}, summary="Take a checkpoint")
@idempotent
async def create_checkpoint(
    request: ApiRequest, sandbox_id: str, body: NewCheckpoint = UNNAMED, wait: Wait = True
) -> Status[Checkpoint]:
    """Of the whole disk, and a microVM's memory, at one instant. It stays awake or asleep."""
    sandbox = await visible_sandbox(request, sandbox_id, Role.EDITOR)
    operation = await in_db(
        actions.checkpoint, request.auth, sandbox, body.name or "", memory=body.memory
    )
    assert operation.checkpoint is not None
    if not wait:
        return Status(202, Checkpoint.of(operation.checkpoint))
    await waiting.finished([operation])
    return Status(201, Checkpoint.of(await in_db(get_checkpoint, sandbox, operation.checkpoint.id)))


@router.get(ALL, response=Page[Checkpoint], summary="List checkpoints")
async def list_checkpoints(
    request: ApiRequest, sandbox_id: str, cursor: Cursor = None, limit: Limit = 100
) -> Page[Checkpoint]:
    """Newest first. This does not wake the sandbox."""
    rows = checkpoints_of(await visible_sandbox(request, sandbox_id, Role.EDITOR))
    return await in_db(newest_first, rows, "created_at", cursor, limit, Checkpoint.of)


@router.patch(ONE, response=Checkpoint, summary="Name a checkpoint")
async def rename_checkpoint(
    request: ApiRequest, sandbox_id: str, checkpoint_id: str, body: CheckpointChanges
) -> Checkpoint:
    """An automatic one is kept from then on."""
    sandbox = await visible_sandbox(request, sandbox_id)
    row = await in_db(actions.rename_checkpoint, request.auth, sandbox, checkpoint_id, body.name)
    return Checkpoint.of(row)


@router.delete(ONE, response={204: None, 202: None}, summary="Delete a checkpoint")
async def delete_checkpoint(
    request: ApiRequest, sandbox_id: str, checkpoint_id: str, wait: Wait = True
) -> Status[None]:
    """Forks that were made from it are not affected."""
    sandbox = await visible_sandbox(request, sandbox_id)
    operation = await in_db(actions.delete_checkpoint, request.auth, sandbox, checkpoint_id)
    if wait:
        await waiting.finished([operation])
    return Status(204 if wait else 202, None)


@router.post(
    "/sandboxes/{sandbox_id}/restore", response=DONE_OR_ACCEPTED, summary="Restore a checkpoint"
)
@idempotent
async def restore_checkpoint(
    request: ApiRequest, sandbox_id: str, body: Restore, wait: Wait = True
) -> Status[schemas.Sandbox]:
    """Ends the sandbox's processes and puts the checkpoint in place of its disk.

    The present becomes a `before_restore` checkpoint first: restore that to undo. A sandbox that
    was awake starts again, with the checkpoint's processes if that `has_memory`.
    """
    sandbox = await undoable_sandbox(request, sandbox_id)
    steps = await in_db(actions.restore, request.auth, sandbox, body.checkpoint)
    return await settle(request, sandbox_id, steps, wait)
