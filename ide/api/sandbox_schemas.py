"""The bodies and answers of the sandbox routes."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from ide.api.base import Body
from sandboxes import models
from sandboxes.limits import Size

MAX_ENV_BYTES = 64 * 1024


def _one_line(name: str) -> str:
    if any(character < " " or "\x7f" <= character <= "\x9f" for character in name):
        raise ValueError("must be one line with no control characters")
    return name


def _usable_env(env: dict[str, str]) -> dict[str, str]:
    for name in env:
        if not (name.isascii() and name.isidentifier()):
            raise ValueError(f"{name[:80]!a} is not a variable name: use letters, digits and _")
    if sum(len(f"{k}={v}".encode(errors="replace")) for k, v in env.items()) > MAX_ENV_BYTES:
        raise ValueError(f"must hold at most {MAX_ENV_BYTES} bytes in all")
    return env


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=models.MAX_NAME_LENGTH),
    AfterValidator(_one_line),
]
Labels = Annotated[
    dict[
        Annotated[str, StringConstraints(min_length=1, max_length=128)],
        Annotated[str, StringConstraints(max_length=1024)],
    ],
    Field(max_length=64),
]
Env = Annotated[dict[str, str], AfterValidator(_usable_env)]


class NewSandbox(Body):
    template: str = Field("base", max_length=64)
    runtime: str = Field("container", max_length=64)
    name: Name | None = Field(None, description="Made up if you give none.", examples=["demo"])
    env: Env | None = Field(None, description="Given to every command and terminal.")
    labels: Labels | None = Field(None, description="Your own notes about the sandbox.")
    cpus: float | None = Field(None, description="See `/limits` for the defaults and bounds.")
    memory_mb: int | None = None
    disk_mb: int | None = Field(None, description="Room for changes, on top of the template.")


class SandboxChanges(Body):
    name: Name | None = None
    labels: Labels | None = Field(None, description="Replaces all labels.")
    env: Env | None = Field(None, description="Replaces all variables, for new processes.")


class NewForks(Body):
    count: int = Field(1, ge=1, le=100)
    name: Name | None = Field(None, description="Numbered when there are several forks.")


class SandboxProblem(BaseModel):
    code: str
    detail: str


class Sandbox(BaseModel):
    id: str
    name: str
    state: Literal["starting", "running", "paused", "stopped", "archived", "failed"]
    problem: SandboxProblem | None = Field(
        description="Why it failed, or why it paused or stopped though nobody asked."
    )
    template: str
    template_version: str
    runtime: str
    parent_id: str | None = Field(description="The sandbox it was forked from, while that exists.")
    url: str = Field(description="Its workbench.")
    cpus: float
    memory_mb: int
    disk_mb: int
    labels: dict[str, str]
    env_names: list[str] = Field(description="The values are never sent back.")
    created_at: datetime
    updated_at: datetime

    @classmethod
    def of(cls, row: models.Sandbox) -> Self:
        problem = {"code": row.problem_code, "detail": row.problem_detail}
        derived = {
            "problem": problem if row.problem_code else None,
            "template": row.template_version.template.name,
            "template_version": row.template_version_id,
            "url": row.url,
            "env_names": sorted(row.env),
        }
        return cls.model_validate(vars(row) | derived)


class AuditEntry(BaseModel):
    at: datetime
    action: str = Field(examples=["sandbox.created", "sandbox.running", "sandbox.forked"])
    actor: str | None = Field(description="A user's name, or null for the server.")
    details: dict[str, Any]

    @classmethod
    def of(cls, row: models.AuditEntry) -> Self:
        return cls(at=row.at, action=row.action, actor=row.actor_name or None, details=row.details)


class Template(BaseModel):
    name: str
    description: str
    version: str


class Limits(BaseModel):
    defaults: Size
    min: Size
    max: Size
    max_sandboxes: int
