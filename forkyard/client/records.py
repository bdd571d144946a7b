"""The server's answers, with types. `/docs/api` on the server explains each field.

These are not pydantic's models, whose import would double the time that a command takes to start.
"""

import base64
from collections.abc import Callable
from datetime import datetime
from functools import cache
from types import UnionType
from typing import Any, Literal, Self, get_args, get_origin, get_type_hints

from forkyard.client.errors import CommandFailed

State = Literal["starting", "running", "paused", "stopped", "archived", "failed"]
FileType = Literal["file", "directory", "symlink", "other"]


class Record:
    """`raw` is the JSON itself, with any field that is not declared here."""

    def __init__(self, raw: dict[str, Any]) -> None:
        self.raw = raw
        for name, kind in _fields(type(self)).items():
            setattr(self, name, _converted(kind, raw.get(name)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and other.raw == self.raw

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)!r}" for name in _fields(type(self)))
        return f"{type(self).__name__}({', '.join(shown)})"


_fields: Callable[[type], dict[str, Any]] = cache(get_type_hints)


def _converted(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(kind, UnionType):
        kind = get_args(kind)[0]
    if kind is datetime:
        return datetime.fromisoformat(value)
    if get_origin(kind) is list:
        return [_converted(get_args(kind)[0], item) for item in value]
    return kind(value) if isinstance(kind, type) and issubclass(kind, Record) else value


class User(Record):
    username: str
    email: str | None
    admin: bool


class Runtime(Record):
    name: str
    available: bool
    problem: str | None
    is_default: bool
    is_emulated: bool
    keeps_processes: bool
    isolation: int


class SandboxInfo(Record):
    id: str
    name: str
    state: State
    problem: dict[str, str] | None
    template: str
    runtime: str
    kept_processes: bool
    has_memory: bool
    parent_id: str | None
    checkpoint_id: str | None
    url: str
    cpus: float
    memory_mb: int
    disk_mb: int
    stored_bytes: int
    labels: dict[str, str]
    idle: dict[str, int | None]
    network: dict[str, Any]
    expires_at: datetime | None
    last_active_at: datetime
    created_at: datetime


class Checkpoint(Record):
    id: str
    name: str | None
    kind: Literal["named", "automatic", "before_restore"]
    has_memory: bool
    created_at: datetime


class Change(Record):
    path: str
    change: Literal["added", "modified", "deleted"]
    type: FileType


class Changes(Record):
    items: list[Change]
    truncated: bool


class FileDiff(Record):
    path: str
    change: Literal["added", "modified", "deleted"] | None
    kind: str
    diff: str | None


class Outcome(Record):
    exit_code: int
    timed_out: bool
    out_of_memory: bool

    def check(self) -> Self:
        """Raises CommandFailed unless the exit code is 0."""
        if self.exit_code == 0:
            return self
        why = " at its timeout" * self.timed_out + " for lack of memory" * self.out_of_memory
        said = (self.raw.get("stderr") or self.raw.get("stdout") or "")[-2000:]
        detail = f"The command exited with {self.exit_code}{why}.\n{said}".strip()
        raise CommandFailed("command_failed", detail, problem=self.raw)


class CommandResult(Outcome):
    stdout: str
    stderr: str
    truncated: bool


class CommandOutput(Record):
    type: Literal["stdout", "stderr"]
    data: str


class CommandExit(Outcome):
    type: Literal["exit"]


class CodeResult(Record):
    status: Literal["ok", "error", "died", "running"]
    outputs: list[dict[str, Any]]
    context: str | None
    timed_out: bool
    truncated: bool

    @property
    def text(self) -> str:
        """All that was printed, shown or raised, as plain text."""
        return "".join(map(_plain, self.outputs))

    @property
    def images(self) -> list[bytes]:
        """Each PNG, such as a chart."""
        bundles = (output.get("data", {}) for output in self.outputs)
        return [base64.b64decode(data["image/png"]) for data in bundles if "image/png" in data]


def _plain(output: dict[str, Any]) -> str:
    match output:
        case {"text": str(text)}:
            return text
        case {"data": {"text/plain": text}}:
            return f"{text}\n"
        case {"ename": name, "evalue": value}:
            return f"{name}: {value}\n"
    return ""


class CodeEvent(Record):
    type: Literal["output", "update_display", "clear_output", "result"]
    output: dict[str, Any] | None
    display_id: str | None
    status: str | None


class DirectoryEntry(Record):
    name: str
    type: FileType
    target_type: FileType | None
    size: int
    mode: int
    modified_at: datetime


class FileStatus(DirectoryEntry):
    path: str
    etag: str | None


class Paths(Record):
    folder: str
    items: list[str]
    truncated: bool


class Match(Record):
    line: int
    column: int
    before: str
    text: str
    after: str


class FileMatches(Record):
    path: str
    etag: str
    matches: list[Match]


class SearchResult(Record):
    items: list[FileMatches]
    cut: Literal["limit", "timeout"] | None
    too_large: int


class GitFile(Record):
    path: str
    old_path: str | None
    staged: str | None
    unstaged: str | None
    conflict: str | None


class GitStatus(Record):
    repo: str
    branch: str | None
    head: str | None
    ahead: int
    behind: int
    files: list[GitFile]
    truncated: bool


class GitPatch(Record):
    patch: str
    truncated: bool


class GitCommit(Record):
    id: str
    author: str
    email: str
    authored_at: datetime
    message: str


class Preview(Record):
    port: int
    url: str
    public: bool
    token: str


class ListeningPort(Record):
    port: int
    address: str
    program: str | None
    url: str | None


class UsageSample(Record):
    at: datetime
    cpus: float
    memory_bytes: int
    disk_bytes: int


class DesktopWindow(Record):
    id: int
    title: str
    app: str
    x: int
    y: int
    width: int
    height: int
    focused: bool


class ActionResult(Record):
    type: str
    x: int | None
    y: int | None
    window: DesktopWindow | None
    windows: list[DesktopWindow] | None
    png: str | None


class FileEvent(Record):
    type: Literal["created", "modified", "attributes", "deleted", "moved_away", "overflow"]
    path: str
    is_directory: bool


class Skipped(Record):
    path: str
    reason: str


class Unpacked(Record):
    files: int
    bytes: int
    skipped: list[Skipped]
    skipped_count: int


class Edited(FileStatus):
    replacements: int


class ProcessInfo(Record):
    id: str
    name: str | None
    pid: int
    command: str
    state: Literal["running", "exited"]
    exit_code: int | None
    timed_out: bool
    out_of_memory: bool
    started_at: datetime
    exited_at: datetime | None


class AttemptChange(Change):
    diff: str | None


class Attempt(Record):
    index: int
    sandbox_id: str | None
    result: CommandResult | None
    duration_s: float | None
    changes: list[AttemptChange]
    changes_truncated: bool
    error: dict[str, str] | None

    @property
    def succeeded(self) -> bool:
        return self.result is not None and self.result.exit_code == 0 and not self.result.timed_out


class Event(Record):
    id: int
    type: str
    at: datetime
    sandbox_id: str | None
    actor: str | None
    details: dict[str, Any]


class Webhook(Record):
    id: str
    url: str
    events: list[str]
    secret: str
