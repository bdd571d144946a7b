from django.db import models

from sandboxes.models import Sandbox, Template


class Profile(models.Model):
    """What E2B knows about a sandbox and Forkyard otherwise does not."""

    class Ending(models.TextChoices):
        KILL = "kill"
        PAUSE = "pause"
        STOP = "stop"  # A pause that keeps only the disk.

    sandbox = models.OneToOneField(Sandbox, models.CASCADE, primary_key=True, related_name="+")
    # Made some other way and only connected to, so E2B's defaults must not expose or delete it.
    is_adopted = models.BooleanField(default=False)
    template = models.CharField(max_length=250, help_text="As its creator named it")
    timeout_s = models.PositiveIntegerField(default=0, help_text="For a wake by traffic")
    on_timeout = models.CharField(max_length=8, choices=Ending, default=Ending.KILL)
    pauses_at = models.DateTimeField(null=True, db_index=True)
    is_paused = models.BooleanField(default=False, help_text="Rather than just asleep")
    auto_resume = models.BooleanField(default=False)
    retention_s = models.PositiveBigIntegerField(null=True, help_text="How long a pause may last")
    network = models.JSONField(default=dict, help_text="In E2B's form")
    allows_internet = models.BooleanField(null=True)
    key_ids = models.JSONField(default=list, help_text="Of the API keys that got tokens for it")
    request_id = models.CharField(max_length=64, blank=True, db_index=True)
    request_digest = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return self.sandbox_id


class Snapshot(models.Model):
    """Marks a template as made by `create_snapshot`."""

    template = models.OneToOneField(Template, models.CASCADE, primary_key=True, related_name="+")
    source_id = models.CharField(max_length=12)
    env = models.JSONField(default=dict, help_text="Kept apart, so that only its owner gets it")
    taken_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return str(self.template_id)
