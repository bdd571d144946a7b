"""The bodies and answers of the sandbox routes."""

import posixpath
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, Self

from django.utils import timezone
from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from guest.paths import HOME
from ide.api.base import Body
from ide.api.network_schemas import (
    DeclaredService,
    Network,
    NetworkChanges,
    NewServices,
    SecretNames,
)
from sandboxes import admission, models, sleep
from sandboxes.models import Role
from sandboxes.network import peers, policy
from sandboxes.templates import setups, sources

MAX_ENV_BYTES = 64 * 1024


def one_line(name: str) -> str:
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


def _project_folder(path: str) -> str:
    folder = posixpath.normpath(posixpath.join(HOME, path))
    if posixpath.commonpath([folder, HOME]) != HOME:
        raise ValueError(f"must be {HOME} or a folder in it")
    return folder


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=models.MAX_NAME_LENGTH),
    AfterValidator(one_line),
]
Labels = Annotated[
    dict[
        Annotated[str, StringConstraints(min_length=1, max_length=128)],
        Annotated[str, StringConstraints(max_length=1024)],
    ],
    Field(max_length=64),
]
Env = Annotated[dict[str, str], AfterValidator(_usable_env)]
Seconds = Annotated[int, Field(ge=1, le=10 * 365 * 86_400)]
CheckpointId = Annotated[str, Field(max_length=64, description="The id of one of its checkpoints.")]
RuntimeName = Annotated[str, Field(max_length=64, examples=["container"])]
WithMemory = Annotated[
    bool, Field(description="False takes only the disk, without a microVM's running processes.")
]


class IdleChanges(Body):
    """Seconds from the last activity. Null is never. One that you leave out stays as it is."""

    pause_after_s: Seconds | None = None
    stop_after_s: Seconds | None = None
    archive_after_s: Seconds | None = None


class Repository(Body):
    url: Annotated[str, Field(max_length=2000), AfterValidator(sources.checked_git_url)]
    ref: Annotated[str, Field(max_length=250), AfterValidator(sources.checked_ref)] | None = Field(
        None, description="A branch, a tag or a commit."
    )


class NewSandbox(Body):
    template: str = Field(
        "base", max_length=250, description="`name`, or `owner/name`. Add `@3` for that version."
    )
    git: Repository | None = Field(None, description="Cloned into the home, and set up.")
    runtime: RuntimeName | None = Field(None, description="See `/runtimes`, which has the default.")
    name: Name | None = Field(None, description="Made up if you give none.", examples=["demo"])
    env: Env | None = Field(None, description="Given to every command and terminal.")
    labels: Labels | None = Field(None, description="Your own notes, which lists can filter by.")
    cpus: float | None = Field(None, description="See `/limits` for the defaults and bounds.")
    memory_mb: int | None = None
    disk_mb: int | None = Field(None, description="Room for changes, on top of the template.")
    idle: IdleChanges | None = Field(None, description="See `/limits` for the server's times.")
    lifetime_s: Seconds | None = Field(
        None, description="It is deleted after this long, and sleeps only as its own `idle` says."
    )
    network: NetworkChanges | None = None
    secrets: SecretNames | None = Field(None, description="Without this, your default secrets.")
    services: NewServices | None = Field(None, description="Started whenever the sandbox is.")


class SandboxChanges(Body):
    name: Name | None = None
    folder: Annotated[str, Field(max_length=4096), AfterValidator(_project_folder)] | None = Field(
        None, description="The project's folder, which is all that viewers can read."
    )
    labels: Labels | None = Field(None, description="Replaces all labels.")
    env: Env | None = Field(None, description="Replaces all variables, for new processes.")
    idle: IdleChanges | None = Field(None, description="Null goes back to the server's times.")
    lifetime_s: Seconds | None = Field(None, description="Counted from now. Null removes it.")
    network: NetworkChanges | None = Field(None, description="Holds for open connections too.")
    secrets: SecretNames | None = Field(None, description="Replaces the list, for new processes.")

    def as_fields(self) -> dict[str, Any]:
        given = self.model_dump(exclude_unset=True)
        fields = {
            name: value for name, value in given.items() if value is not None or name == "idle"
        }
        if self.network:
            fields["network"] = self.network.as_fields()
        if "secrets" in fields:
            fields["secret_names"] = fields.pop("secrets")
        if "lifetime_s" in given:
            lifetime_s = fields.pop("lifetime_s", None)
            fields["expires_at"] = lifetime_s and timezone.now() + timedelta(seconds=lifetime_s)
        return fields


class NewForks(Body):
    count: int = Field(1, ge=1, le=100)
    name: Name | None = Field(None, description="Numbered when there are several forks.")
    checkpoint: CheckpointId | None = Field(None, description="Fork this instead of the present.")
    memory: WithMemory = True
    runtime: RuntimeName | None = Field(
        None, description="In place of the source's. It must isolate at least as much."
    )


class Idle(BaseModel):
    """Seconds from the last activity. Null is never."""

    pause_after_s: int | None
    stop_after_s: int | None
    archive_after_s: int | None


class SleepStep(BaseModel):
    state: Literal["paused", "stopped", "archived"]
    at: datetime


class Progress(BaseModel):
    doing: Literal["archiving", "restoring", "preparing"]
    done: float = Field(description="From 0 to 1.")
    step: str | None = Field(None, description="While it is preparing.")


class Setup(BaseModel):
    build_id: str = Field(description="Its log is at `/builds/{id}/log`.")
    is_done: bool
    git_url: str | None
    folder: str | None = Field(description="Where the repository is.")
    ports: list[int] = Field(description="The `forwardPorts` of its devcontainer.json.")
    notes: list[str] = Field(description="What of its devcontainer.json was not honoured.")


class SandboxProblem(BaseModel):
    code: str
    detail: str


class Sandbox(BaseModel):
    id: str
    name: str
    state: Literal["starting", "running", "paused", "stopped", "archived", "failed"]
    problem: SandboxProblem | None = Field(
        description="Why it failed, why it paused or stopped though nobody asked, or why it runs "
        "without its saved processes (`memory_not_restored`)."
    )
    queue_position: int | None = Field(description="While it waits on a full host. 1 is next.")
    progress: Progress | None = Field(description="While it is set up, archived or restored.")
    setup: Setup | None = Field(description="If it came from Git, or waited for its template.")
    template: str
    template_version: str
    runtime: str
    kept_processes: bool = Field(
        description="Its latest start carried on saved processes, as a microVM's fork does."
    )
    has_memory: bool = Field(description="It is asleep, and its next start resumes its processes.")
    parent_id: str | None = Field(description="The sandbox it was forked from, while that exists.")
    checkpoint_id: str | None = Field(description="The parent's checkpoint that it came from.")
    url: str = Field(description="Its workbench.")
    folder: str = Field(description="The project's: its repository, or else the home.")
    role: Literal["owner", "editor", "viewer", "fork"] = Field(description="Your strongest.")
    can_fork: bool
    can_undo: bool = Field(description="Whether you may compare with and restore checkpoints.")
    is_supervised: bool = Field(description="A classroom sets its rules. Its student is an editor.")
    owner: str | None = Field(description="A user's name, if it is not yours.")
    cpus: float
    memory_mb: int
    disk_mb: int
    stored_bytes: int = Field(
        description="What its disk and checkpoints take on the host, beyond its older relatives."
    )
    idle: Idle
    last_active_at: datetime
    last_activity: Literal["api", "typing", "cpu", "preview"]
    sleep_schedule: list[SleepStep] = Field(description="What follows if nothing uses it.")
    expires_at: datetime | None = Field(description="When it will be deleted.")
    labels: dict[str, str]
    env_names: list[str] = Field(description="The values are never sent back.")
    template_env_names: list[str] = Field(
        description="From its template or devcontainer.json. A template saved from it keeps these."
    )
    secrets: list[str] = Field(description="The names of those that its processes get.")
    network: Network
    services: list[DeclaredService]
    created_at: datetime
    updated_at: datetime

    @classmethod
    def of(cls, row: models.Sandbox) -> Self:
        """Call this on a database thread."""
        problem = {"code": row.problem_code, "detail": row.problem_detail}
        derived = {
            "problem": problem if row.problem_code else None,
            "template": setups.template_name(row),
            "template_version": row.template_version_id,
            "url": row.url,
            "queue_position": admission.position(row),
            "checkpoint_id": row.from_checkpoint_id,
            "idle": sleep.policy(row),
            "sleep_schedule": [{"state": s.value, "at": at} for s, at in sleep.schedule(row)],
            "env_names": sorted(row.env),
            "template_env_names": sorted(row.template_env),
            "secrets": row.secret_names,
            "network": policy.DEFAULTS | row.network | {"host_name": peers.host_name(row)},
        }
        is_own = (row.is_reached_by_limited_key or row.is_supervised) and row.guest_id is None
        mine: dict[str, Any] = {
            "folder": row.project_folder,
            "role": row.role.value,
            "can_fork": Role.FORK in row.roles,
            "can_undo": row.can_undo,
            "owner": None,
        }
        if row.role != Role.OWNER and row.owner and not is_own:
            mine |= {"owner": row.owner.username, "labels": {}, "setup": None}
        if Role.EDITOR not in row.roles:
            hidden = ("env_names", "template_env_names", "secrets", "services")
            mine |= {field: [] for field in hidden}
            mine["progress"] = row.progress and row.progress | {"step": None}
            if row.problem_code:  # Its own words may quote a log.
                mine["problem"] = problem | {"detail": "Its owner can see what went wrong."}
            mine["network"] = policy.DEFAULTS | {"host_name": ""}
        return cls.model_validate(vars(row) | derived | mine)


class AuditEntry(BaseModel):
    at: datetime
    action: str = Field(examples=["sandbox.created", "sandbox.running", "sandbox.forked"])
    actor: str | None = Field(description="A user's name, or null for the server.")
    details: dict[str, Any]

    @classmethod
    def of(cls, row: models.AuditEntry) -> Self:
        return cls(at=row.at, action=row.action, actor=row.actor_name or None, details=row.details)
