import secrets
import string

from django.contrib.auth.models import User
from django.db import models

from forkyard.config import config

MAX_NAME_LENGTH = 80


def new_id() -> str:
    """An id that also serves as a host name and a DNS label."""
    rest = (secrets.choice(string.ascii_lowercase + string.digits) for _ in range(11))
    return secrets.choice(string.ascii_lowercase) + "".join(rest)


class Host(models.Model):
    """A machine that runs sandboxes. Its monitor keeps this row up to date."""

    name = models.CharField(primary_key=True, max_length=64)
    gateway_url = models.CharField(max_length=255)
    pool_has_room = models.BooleanField(default=True)

    def __str__(self) -> str:
        return self.name


class Template(models.Model):
    name = models.CharField(max_length=64, unique=True)
    description = models.TextField()
    current = models.ForeignKey("TemplateVersion", models.PROTECT, null=True, related_name="+")

    def __str__(self) -> str:
        return self.name


class TemplateVersion(models.Model):
    """An immutable root file system. A sandbox keeps the version that it was created on."""

    id = models.CharField(primary_key=True, max_length=64, help_text="Start of the image's SHA-256")
    template = models.ForeignKey(Template, models.PROTECT, related_name="versions")
    recipe_hash = models.CharField(max_length=64)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.id


class State(models.TextChoices):
    STARTING = "starting"
    RUNNING = "running"
    PAUSED = "paused"
    STOPPED = "stopped"
    FAILED = "failed"


class Sandbox(models.Model):
    id = models.CharField(primary_key=True, max_length=12, default=new_id)
    owner = models.ForeignKey(User, models.PROTECT, related_name="sandboxes")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    labels = models.JSONField(default=dict)
    env = models.JSONField(default=dict)

    template_version = models.ForeignKey(TemplateVersion, models.PROTECT, related_name="+")
    runtime = models.CharField(max_length=16)
    cpus = models.FloatField()
    memory_mb = models.PositiveIntegerField()
    disk_mb = models.PositiveIntegerField()
    host = models.ForeignKey(Host, models.PROTECT, related_name="sandboxes")

    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="forks")
    # Unlike `parent`, this outlasts the source, so that a fork is never given a blank disk.
    is_fork = models.BooleanField(default=False)
    has_disk = models.BooleanField(default=False)

    state = models.CharField(max_length=16, choices=State, default=State.STARTING)
    problem_code = models.CharField(max_length=64, blank=True)
    problem_detail = models.TextField(blank=True)

    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)
    # Hidden from then on. The row goes once its host has removed the disk.
    deleted_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["owner", "-created_at", "-id"])]

    def __str__(self) -> str:
        return self.id

    @property
    def url(self) -> str:
        return f"{config().url}/s/{self.id}"


class Operation(models.Model):
    """Work that a sandbox's host owes. A host does one sandbox's operations in order of id."""

    class Kind(models.TextChoices):
        START = "start"
        PAUSE = "pause"
        STOP = "stop"
        FORK = "fork"
        DELETE = "delete"

    # No constraint, because a caller may ask for the outcome after the sandbox has gone.
    sandbox = models.ForeignKey(
        Sandbox, models.DO_NOTHING, db_constraint=False, related_name="operations"
    )
    kind = models.CharField(max_length=16, choices=Kind)
    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    after = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        related_name="dependents",
        help_text="Another sandbox's operation that must finish first",
    )
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True, db_index=True)
    failure = models.JSONField(null=True, help_text="The code, detail and status of a Problem")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.kind} {self.sandbox_id}"


class AuditEntry(models.Model):
    """One change. Names are copied, so that an entry outlives what it is about."""

    at = models.DateTimeField(auto_now_add=True)
    action = models.CharField(max_length=64)
    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    actor_name = models.CharField(max_length=150, blank=True)
    sandbox_id = models.CharField(max_length=12, blank=True, db_index=True)
    details = models.JSONField(default=dict)

    def __str__(self) -> str:
        return self.action
