"""Addresses that are told of events, and each telling."""

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from sandboxes.models.ids import new_id
from sandboxes.models.records import AuditEntry


class Webhook(models.Model):
    id = models.CharField(primary_key=True, max_length=12, default=new_id)
    owner = models.ForeignKey(User, models.CASCADE, related_name="webhooks")
    url = models.TextField()
    events = models.JSONField(help_text="Types, each of which may end in *")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.id


class Delivery(models.Model):
    """Written in the transaction of its event, so that none is lost."""

    id = models.CharField(primary_key=True, max_length=12, default=new_id)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    event = models.ForeignKey(AuditEntry, models.CASCADE, related_name="+")
    due_at = models.DateTimeField(null=True, db_index=True, help_text="Null once it has ended")
    attempts = models.PositiveIntegerField(default=0)
    delivered_at = models.DateTimeField(null=True)
    status = models.PositiveIntegerField(null=True, help_text="Of the last answer")
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.id
