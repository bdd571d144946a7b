import secrets

from django.db import models
from django.db.models.functions import Now


def new_token() -> str:
    return secrets.token_hex(6)


class Installation(models.Model):
    """One row. Its name starts every key, so servers that share a store never meet in it."""

    name = models.CharField(max_length=12, default=new_token)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def current(cls) -> "Installation":
        return cls.objects.get_or_create(pk=1)[0]


class Blob(models.Model):
    """A chunk or a manifest. The row exists before its object does, and goes before it goes."""

    digest = models.CharField(primary_key=True, max_length=64, help_text="SHA-256 of the content")
    # Content that is saved again after it was collected gets a new key, so the deletion of the
    # old object cannot hit it.
    generation = models.CharField(max_length=12, default=new_token)
    size = models.PositiveIntegerField(default=0, help_text="Of the object")
    stamp = models.CharField(max_length=255, blank=True, help_text="Empty until it is uploaded")
    used_at = models.DateTimeField(db_default=Now(), help_text="When a save last relied on it")
    checked_at = models.DateTimeField(null=True, help_text="When a manifest's chunks were all seen")

    def __str__(self) -> str:
        return self.digest
