"""Templates, their versions, and the builds that make them."""

from django.contrib.auth.models import User
from django.db import models

from sandboxes.models.ids import new_id


class Template(models.Model):
    public_id = models.CharField(max_length=12, unique=True, default=new_id)
    owner = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="templates", help_text="Null if built in"
    )
    name = models.CharField(max_length=64)
    description = models.TextField()
    current = models.ForeignKey("TemplateVersion", models.PROTECT, null=True, related_name="+")
    is_shared = models.BooleanField(default=False, help_text="With everyone on the server")
    is_listed = models.BooleanField(default=True, help_text="If not, only other code can use it")
    last_number = models.PositiveIntegerField(default=0)
    used_at = models.DateTimeField(null=True, help_text="For a new sandbox, to the minute")
    # Hidden from then on. The row goes with the last of its versions.
    deleted_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["owner", "name"], condition=models.Q(deleted_at=None), name="one_template"
            ),
            models.UniqueConstraint(
                fields=["name"], condition=models.Q(owner=None), name="one_built_in"
            ),
        ]

    def __str__(self) -> str:
        return self.name


class TemplateVersion(models.Model):
    """An immutable root file system. A sandbox keeps the version that it was created on."""

    id = models.CharField(primary_key=True, max_length=64, help_text="Names its image")
    template = models.ForeignKey(Template, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField(default=1)
    parent = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        related_name="children",
        help_text="If set, its image holds only what differs from this version",
    )
    recipe_hash = models.CharField(max_length=64)
    manifest = models.CharField(max_length=128, blank=True, help_text="Of its archive")
    size_bytes = models.PositiveBigIntegerField(default=0)
    env = models.JSONField(default=dict)
    services = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)
    # No new sandbox gets it from then on. It goes once nothing depends on it.
    retired_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.id

    def layers(self) -> list["TemplateVersion"]:
        """Itself and those beneath it, topmost first."""
        return [self, *(self.parent.layers() if self.parent else [])]


class Build(models.Model):
    """Makes a template's next version in a throwaway sandbox, or prepares a user's new sandbox."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        SUCCEEDED = "succeeded"
        FAILED = "failed"

    id = models.CharField(primary_key=True, max_length=12, default=new_id)
    owner = models.ForeignKey(User, models.CASCADE, null=True, related_name="builds")
    template = models.ForeignKey(Template, models.CASCADE, null=True, related_name="builds")
    sandbox = models.ForeignKey("Sandbox", models.SET_NULL, null=True, related_name="builds")
    source = models.JSONField(help_text="One of `sandboxes.templates.sources`")
    waits_for = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    version = models.ForeignKey(TemplateVersion, models.SET_NULL, null=True, related_name="builds")

    state = models.CharField(max_length=16, choices=State, default=State.QUEUED)
    step = models.CharField(max_length=200, blank=True)
    attempts = models.PositiveIntegerField(default=0)
    is_cancelled = models.BooleanField(default=False)
    log = models.TextField(blank=True)
    left_out = models.JSONField(null=True)
    failure = models.JSONField(null=True, help_text="The code, detail and status of a Problem")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.id
