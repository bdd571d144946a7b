from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from forkyard.config import config
from sandboxes.models import MAX_NAME_LENGTH, Sandbox, Template, new_id


class Disk(models.Model):
    """A published disk, with what a page shows of it while no sandbox runs."""

    id = models.CharField(primary_key=True, max_length=12, default=new_id)
    template = models.OneToOneField(Template, models.PROTECT, related_name="+")
    source = models.ForeignKey(Sandbox, models.SET_NULL, null=True, related_name="+")
    folder = models.TextField()
    exclude = models.JSONField(default=list)
    keep = models.JSONField(default=list)
    paths = models.JSONField(default=list, help_text="Of the files in its home, up to a limit")
    has_more_paths = models.BooleanField(default=False)
    left_out = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.id


class ShownFile(models.Model):
    disk = models.ForeignKey(Disk, models.CASCADE, related_name="shown_files")
    path = models.TextField(help_text="Relative to the disk's folder")
    format = models.PositiveSmallIntegerField(default=1)
    is_notebook = models.BooleanField(default=False)
    parts = models.JSONField(help_text="The HTML of each line, or of each cell")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["disk", "path"], name="one_shown_file")]

    def __str__(self) -> str:
        return self.path


class Embed(models.Model):
    id = models.CharField(primary_key=True, max_length=12, default=new_id)
    owner = models.ForeignKey(User, models.PROTECT, related_name="embeds")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    disk = models.ForeignKey(Disk, models.PROTECT, related_name="embeds")
    options = models.JSONField(default=dict, help_text="Of `options.Options`")
    origins = models.JSONField(default=list)
    max_forks = models.PositiveIntegerField()
    daily_forks = models.PositiveIntegerField()
    is_enabled = models.BooleanField(default=True)
    is_draft = models.BooleanField(
        default=False, help_text="Only the app frames it, and it expires"
    )
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.id

    @property
    def url(self) -> str:
        return f"{config().url}/e/{self.id}"

    @property
    def framed_by(self) -> list[str]:
        """Besides the app's own pages."""
        return [] if self.is_draft else list(self.origins)


class Fork(models.Model):
    """One reader's. It outlasts its sandbox, for as long as it counts against its address."""

    id = models.CharField(
        primary_key=True, max_length=12, default=new_id, help_text="Secret: it names the previews"
    )
    embed = models.ForeignKey(Embed, models.SET_NULL, null=True, related_name="forks")
    sandbox = models.OneToOneField(Sandbox, models.SET_NULL, null=True, related_name="+")
    address = models.CharField(max_length=32, db_index=True, help_text="A keyed hash")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return str(self.sandbox_id)


class Day(models.Model):
    """An embed's use on one day, in UTC."""

    embed = models.ForeignKey(Embed, models.CASCADE, related_name="days")
    date = models.DateField()
    forks = models.PositiveIntegerField(default=0)
    refused = models.PositiveIntegerField(default=0)
    copies = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["embed", "date"], name="one_embed_day")]

    def __str__(self) -> str:
        return f"{self.embed_id} {self.date}"
