"""A sandbox, its checkpoints, and the work that it waits for."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.db.models.functions import Now
from django.utils import timezone

from forkyard.config import config
from guest.paths import HOME
from sandboxes.models.hosts import Host
from sandboxes.models.ids import new_id
from sandboxes.models.templates import TemplateVersion

MAX_NAME_LENGTH = 80


class TakenOver(BaseException):
    """A worker finds that the sandbox in its hands is another host's now, and drops it."""


class State(models.TextChoices):
    STARTING = "starting"
    RUNNING = "running"
    PAUSED = "paused"
    STOPPED = "stopped"
    ARCHIVED = "archived"
    FAILED = "failed"


# The states in which a sandbox takes a place on its host, and counts against memory quotas.
AWAKE = (State.STARTING, State.RUNNING, State.PAUSED)


class Purpose(models.TextChoices):
    USER = "user"
    WARM = "warm"  # Started ahead of time, and nobody's yet.
    READER = "reader"  # A throwaway fork through which a checkpoint is read.
    BUILDER = "builder"  # A throwaway sandbox in which a template is built.
    SCRATCH = "scratch"  # A throwaway sandbox on a published disk, such as one that grades work.
    EMBED = "embed"  # An anonymous reader's, on an embed's published disk.


class Activity(models.TextChoices):
    API = "api"
    TYPING = "typing"
    CPU = "cpu"
    PREVIEW = "preview"


class Role(models.TextChoices):
    """Strongest first. `access` says what each includes."""

    OWNER = "owner"
    EDITOR = "editor"
    VIEWER = "viewer"
    FORK = "fork"


class Sandbox(models.Model):
    id = models.CharField(primary_key=True, max_length=12, default=new_id)
    purpose = models.CharField(max_length=8, choices=Purpose, default=Purpose.USER)
    # Only a user's sandbox has an owner, so no other kind can be reached with a key or a session.
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="sandboxes")
    is_supervised = models.BooleanField(
        db_default=False, default=False, help_text="Somebody else sets its rules: see `access`"
    )
    is_withheld = models.BooleanField(
        db_default=False, default=False, help_text="From its owner, by whoever supervises it"
    )
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    labels = models.JSONField(default=dict)
    env = models.JSONField(default=dict)
    folder = models.TextField(blank=True, help_text="Of its project. See `project_folder`")
    secret_names = models.JSONField(default=list)
    network = models.JSONField(default=dict, help_text="Overrides of `network.policy.DEFAULTS`")
    services = models.JSONField(default=list, help_text="Each a name, command, cwd, user and port")

    template_version = models.ForeignKey(TemplateVersion, models.PROTECT, related_name="+")
    template_env = models.JSONField(default=dict, help_text="Its template's and devcontainer's")
    setup = models.JSONField(null=True, help_text="What `templates.setups` does at its first start")
    runtime = models.CharField(max_length=16)
    cpus = models.FloatField()
    memory_mb = models.PositiveIntegerField()
    disk_mb = models.PositiveIntegerField()
    host = models.ForeignKey(Host, models.PROTECT, related_name="sandboxes")
    moves_to = models.CharField(
        max_length=64, blank=True, db_default="", help_text="A host with a place for its start"
    )

    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="forks")
    # Unlike `parent`, this outlasts the source, so that a fork is never given a blank disk.
    is_fork = models.BooleanField(default=False)
    from_checkpoint = models.ForeignKey("Checkpoint", models.SET_NULL, null=True, related_name="+")
    attempts_id = models.CharField(
        max_length=12, blank=True, db_default="", help_text="Of its fellows, until it is kept"
    )
    # Forks inherit this. Disks of one family share blocks.
    family = models.CharField(max_length=12, default=new_id, db_index=True)

    has_disk = models.BooleanField(default=False)
    # While this is set the disk is what `manifest` describes. At other times that is its backup,
    # or its last archive, as of `backed_up_at`.
    disk_is_archived = models.BooleanField(default=False)
    manifest = models.CharField(max_length=128, blank=True)
    backed_up_at = models.DateTimeField(null=True)
    is_recovered = models.BooleanField(
        db_default=False, default=False, help_text="From its backup, and not started since"
    )
    has_memory = models.BooleanField(
        db_default=False, default=False, help_text="Its next start resumes its processes"
    )
    memory_manifest = models.CharField(max_length=128, blank=True, db_default="")
    kept_processes = models.BooleanField(
        db_default=False, default=False, help_text="Its latest start resumed them"
    )
    stored_bytes = models.PositiveBigIntegerField(default=0)
    checkpointed_at = models.DateTimeField(default=timezone.now)
    checkpointed_writes = models.PositiveBigIntegerField(null=True)

    state = models.CharField(max_length=16, choices=State, default=State.STARTING)
    problem_code = models.CharField(max_length=64, blank=True)
    problem_detail = models.TextField(blank=True)
    queued_at = models.DateTimeField(null=True, db_index=True)
    progress = models.JSONField(null=True, help_text="Of a transfer to or from the store")

    idle = models.JSONField(default=dict, help_text="Overrides of the server's idle times")
    expires_at = models.DateTimeField(null=True, db_index=True)
    last_active_at = models.DateTimeField(default=timezone.now)
    last_activity = models.CharField(max_length=8, choices=Activity, default=Activity.API)

    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)
    # Hidden from then on. The row goes once its host has removed the disk.
    deleted_at = models.DateTimeField(null=True)

    # Whether a pause, stop or archive is on its way. Only `access.for_use` finds out.
    may_be_leaving = True
    # What the user who fetched it may do. Only `access.find_sandbox` narrows this.
    roles = frozenset(Role)
    guest_id: int | None = None
    is_reached_by_limited_key = False
    # Set by a worker, whose changes count only while its host has the sandbox.
    held_by: str | None = None
    key_holds: Callable[[], bool] | None = None

    class Meta:
        indexes = [
            models.Index(fields=["owner", "-created_at", "-id"]),
            models.Index(fields=["host", "state"]),
        ]

    def __str__(self) -> str:
        return self.id

    @property
    def url(self) -> str:
        return f"{config().url}/s/{self.id}"

    @property
    def role(self) -> Role:
        return next(role for role in Role if role in self.roles)

    @property
    def can_undo(self) -> bool:
        """Whether the user who fetched it may read and restore its checkpoints."""
        is_own = self.is_supervised and self.guest_id is None
        return Role.OWNER in self.roles or (is_own and not self.is_reached_by_limited_key)

    @property
    def lasting_expiry(self) -> datetime | None:
        """What forks inherit. An attempt's own `expires_at` is only the end of its trial."""
        if self.attempts_id:
            return self.parent.lasting_expiry if self.parent else None
        return self.expires_at

    @property
    def project_folder(self) -> str:
        return self.folder or (self.setup and self.setup["folder"]) or HOME

    @property
    def copy_name(self) -> str:
        """Of the unlisted template through which others fork it. No user can choose this name."""
        return f"copy:{self.id}"

    @property
    def needs_setup(self) -> bool:
        return self.setup is not None and not self.setup["is_done"]

    def change(self, **fields: Any) -> None:
        """Save these fields and no others, which another process may have changed."""
        for field, value in fields.items():
            setattr(self, field, value)
        if self.held_by is None:
            self.save(update_fields=[*fields, "updated_at"])
            return
        self.updated_at = timezone.now()
        row = Sandbox.objects.filter(pk=self.pk, host=self.held_by)
        if not row.update(**fields, updated_at=self.updated_at):
            raise TakenOver


class Checkpoint(models.Model):
    """A sandbox's whole disk at one instant, and a microVM's memory. It never changes."""

    class Kind(models.TextChoices):
        NAMED = "named"
        AUTOMATIC = "automatic"
        BEFORE_RESTORE = "before_restore"

    id = models.CharField(primary_key=True, max_length=12, default=new_id)
    sandbox = models.ForeignKey(Sandbox, models.CASCADE, related_name="checkpoints")
    kind = models.CharField(max_length=16, choices=Kind)
    name = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    is_ready = models.BooleanField(default=False)
    manifest = models.CharField(max_length=128, blank=True, help_text="Of its archive")
    has_memory = models.BooleanField(db_default=False, default=False)
    memory_manifest = models.CharField(max_length=128, blank=True, db_default="")
    created_at = models.DateTimeField(default=timezone.now)
    deleted_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.id


class Operation(models.Model):
    """Work that a sandbox's host owes. A host does one sandbox's operations in order of id."""

    class Kind(models.TextChoices):
        START = "start"
        PAUSE = "pause"
        STOP = "stop"
        FORK = "fork"
        DELETE = "delete"
        ARCHIVE = "archive"
        CHECKPOINT = "checkpoint"
        RESTORE = "restore"
        DELETE_CHECKPOINT = "delete_checkpoint"
        BUILD = "build"

    ENDS_RUNNING = (Kind.PAUSE, Kind.STOP, Kind.ARCHIVE)

    # No constraint, because a caller may ask for the outcome after the sandbox has gone.
    sandbox = models.ForeignKey(
        Sandbox, models.DO_NOTHING, db_constraint=False, related_name="operations"
    )
    kind = models.CharField(max_length=24, choices=Kind)
    checkpoint = models.ForeignKey(
        Checkpoint, models.DO_NOTHING, null=True, db_constraint=False, related_name="+"
    )
    if_idle_since = models.DateTimeField(null=True, help_text="Later activity calls it off")
    is_cold = models.BooleanField(
        db_default=False, default=False, help_text="It leaves a microVM's memory behind"
    )
    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    after = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        related_name="dependents",
        help_text="An operation, perhaps another sandbox's, that must finish first",
    )
    # By the database's clock, which garbage collection compares with.
    created_at = models.DateTimeField(db_default=Now())
    finished_at = models.DateTimeField(null=True, db_index=True)
    failure = models.JSONField(null=True, help_text="The code, detail and status of a Problem")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.kind} {self.sandbox_id}"
