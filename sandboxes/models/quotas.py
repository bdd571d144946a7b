"""What an admin has allowed one user."""

from django.contrib.auth.models import User
from django.db import models


class Quota(models.Model):
    """Where a field is empty, the server's setting holds."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="quota")
    sandboxes = models.PositiveIntegerField(null=True)
    memory_mb = models.PositiveIntegerField(null=True)
    disk_mb = models.PositiveIntegerField(null=True)

    def __str__(self) -> str:
        return str(self.user_id)
