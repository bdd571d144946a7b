from django.db import models


class IdempotencyRecord(models.Model):
    """The answer to a call that carried an Idempotency-Key, or the claim of one under way."""

    id = models.CharField(primary_key=True, max_length=64, help_text="Hash of the user and key")
    fingerprint = models.CharField(max_length=64, help_text="Hash of the request")
    status = models.PositiveSmallIntegerField(null=True)
    sealed_body = models.BinaryField(default=b"")
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return self.id
