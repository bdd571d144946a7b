"""REST: try many, keep one."""

from dataclasses import replace
from typing import Annotated, Self

from ninja import Router
from pydantic import BaseModel, Field, model_validator

from ide.api import sandbox_schemas as schemas
from ide.api.base import ApiRequest, Body, visible_sandbox
from ide.api.changes import absolute
from ide.api.commands import NewCommand, ShellText
from ide.api.idempotency import idempotent
from ide.api.paging import Page
from sandboxes import access, attempts, waiting
from sandboxes.actions.attempts import keep
from sandboxes.client.commands import Command
from sandboxes.db import in_db

router = Router(tags=["Attempts"])

MAX_ATTEMPTS = 100


class NewAttempts(NewCommand):
    command: ShellText = Field("", description="Run in each of `count` forks.")
    count: int | None = Field(None, ge=1, le=MAX_ATTEMPTS)
    commands: list[ShellText] | None = Field(
        None, min_length=1, max_length=MAX_ATTEMPTS, description="Instead: one fork for each."
    )
    keep: attempts.Keep = Field(
        "none",
        description="A success is exit code 0, and the first has the lowest index. With `choose` "
        "all stay until you call `/attempts/keep`, or for `choose_within_s`.",
    )
    choose_within_s: int = Field(600, ge=1, le=86_400)
    checkpoint: schemas.CheckpointId | None = Field(None, description="Start from this, not now.")
    memory: schemas.WithMemory = True
    path: str = Field(".", max_length=4096, description="Where to look for changes.")
    diffs: bool = False
    max_output_bytes: int = Field(
        65_536, ge=100, le=1024 * 1024, description="Of each output. Its start and end are kept."
    )

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.command) == bool(self.commands):
            raise ValueError("give either command, with count, or commands")
        if self.commands and self.count not in (None, len(self.commands)):
            raise ValueError("count differs from the number of commands: leave it out")
        return self

    def each(self) -> list[Command]:
        texts = self.commands or [self.command] * (self.count or 1)
        common = self.to_command()
        return [replace(common, command=text) for text in texts]


class Attempts(BaseModel):
    checkpoint_id: str = Field(description="The source's checkpoint that they all started from.")
    items: list[attempts.Attempt]


class Choice(Body):
    sandboxes: list[Annotated[str, Field(max_length=64)]] = Field(
        min_length=1, max_length=MAX_ATTEMPTS, description="The ids of the attempts to keep."
    )


@router.post("/sandboxes/{sandbox_id}/attempts", response=Attempts, summary="Try many")
@idempotent
async def run_attempts(request: ApiRequest, sandbox_id: str, body: NewAttempts) -> Attempts:
    """Forks the sandbox, runs a command in each fork, and deletes those that are not kept.

    A command gets `FORKYARD_ATTEMPT`, its index from 0, and `FORKYARD_ATTEMPTS`. One that fails
    does not stop the rest. The source stays as it is.
    """
    source = await visible_sandbox(request, sandbox_id)
    plan = attempts.Plan(
        commands=body.each(),
        keep=body.keep,
        choose_within_s=body.choose_within_s,
        checkpoint_id=body.checkpoint,
        folder=absolute(body.path),
        diffs=body.diffs,
        max_output_bytes=body.max_output_bytes,
        memory=body.memory,
    )
    checkpoint_id, items = await attempts.run(request.auth, source, plan)
    return Attempts(checkpoint_id=checkpoint_id, items=items)


@router.post("/attempts/keep", response=Page[schemas.Sandbox], summary="Keep some attempts")
@idempotent
async def keep_attempts(request: ApiRequest, body: Choice) -> Page[schemas.Sandbox]:
    """They become ordinary forks, and the others from the same call are deleted."""
    await waiting.finished(await in_db(keep, request.auth, body.sandboxes))
    rows = access.sandboxes_of(request.auth).filter(pk__in=body.sandboxes).order_by("created_at")
    items = await in_db(lambda: [schemas.Sandbox.of(row) for row in rows])
    return Page(items=items, next_cursor=None)
