"""Keyword arguments that go to the server as they are. What is left out has its default there."""

from typing import Any, Literal, TypedDict


class Idle(TypedDict, total=False):
    pause_after_s: int | None
    stop_after_s: int | None
    archive_after_s: int | None


class Network(TypedDict, total=False):
    egress: Literal["public", "none", "allowlist"]
    allow: list[str]
    private: str | None


class Settings(TypedDict, total=False):
    name: str | None
    labels: dict[str, str] | None
    env: dict[str, str] | None
    idle: Idle | None
    lifetime_s: int | None
    network: Network | None
    secrets: list[str] | None


class NewSandbox(Settings, total=False):
    template: str
    runtime: str | None
    git: dict[str, str] | None
    cpus: float | None
    memory_mb: int | None
    disk_mb: int | None
    services: list[dict[str, Any]] | None


class Fork(TypedDict, total=False):
    memory: bool
    runtime: str | None


class AsUser(TypedDict, total=False):
    user: str


class Launch(AsUser, total=False):
    cwd: str | None
    env: dict[str, str] | None


class Command(Launch, total=False):
    stdin: str | None
    timeout_s: float


class Attempts(Command, total=False):
    count: int
    keep: Literal["none", "first_success", "successes", "all", "choose"]
    choose_within_s: int
    path: str
    diffs: bool
    memory: bool
    max_output_bytes: int


class Size(TypedDict):
    cols: int
    rows: int


class Process(Launch, total=False):
    name: str | None
    stdin: bool
    pty: Size | None
    timeout_s: float | None
    lossless: bool


class Code(TypedDict, total=False):
    context: str | None
    kernel: str | None
    notebook: str | None
    timeout_s: float


class Scope(AsUser, total=False):
    path: str
    exclude: list[str]
    ignored: bool
    limit: int


class Search(Scope, total=False):
    include: list[str]
    regex: bool
    case: bool
    word: bool
    timeout_s: float
