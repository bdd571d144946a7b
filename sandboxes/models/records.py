"""What happened."""

from django.contrib.auth.models import User
from django.db import models

from sandboxes.models.sandbox import Sandbox


class UsageSample(models.Model):
    # No constraint, so that a sandbox deleted in mid-sample cannot fail the others' rows.
    sandbox = models.ForeignKey(Sandbox, models.CASCADE, db_constraint=False, db_index=False)
    at = models.DateTimeField(db_index=True)
    cpus = models.FloatField()
    memory_bytes = models.PositiveBigIntegerField()
    disk_bytes = models.PositiveBigIntegerField()
    is_lasting = models.BooleanField(help_text="One a minute outlasts the rest")

    class Meta:
        indexes = [models.Index(fields=["sandbox", "-at"])]

    def __str__(self) -> str:
        return f"{self.sandbox_id} at {self.at}"


class Contact(models.Model):
    """All of a sandbox's attempts on one host and port that ended the same way."""

    class Outcome(models.TextChoices):
        ALLOWED = "allowed"
        REFUSED = "refused"
        FAILED = "failed"

    # No constraint, for the same reason as a usage sample's.
    sandbox = models.ForeignKey(
        Sandbox, models.CASCADE, db_constraint=False, db_index=False, related_name="contacts"
    )
    host = models.CharField(max_length=253)
    port = models.PositiveIntegerField()
    outcome = models.CharField(max_length=8, choices=Outcome)
    reason = models.CharField(max_length=32, blank=True)
    count = models.PositiveBigIntegerField()
    sent_bytes = models.PositiveBigIntegerField()
    received_bytes = models.PositiveBigIntegerField()
    last_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["sandbox", "host"])]

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


class AuditEntry(models.Model):
    """One change. Names are copied, so that an entry outlives what it is about."""

    at = models.DateTimeField(auto_now_add=True)
    action = models.CharField(max_length=64)
    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    actor_name = models.CharField(max_length=150, blank=True)
    sandbox_id = models.CharField(max_length=12, blank=True, db_index=True)
    details = models.JSONField(default=dict)
    owner = models.ForeignKey(
        User, models.SET_NULL, null=True, related_name="+", help_text="Of the sandbox"
    )

    class Meta:
        indexes = [models.Index(fields=["-at", "-id"])]

    def __str__(self) -> str:
        return self.action
