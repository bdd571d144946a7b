"""What lets people into a sandbox, and what a sandbox is trusted with."""

from django.contrib.auth.models import User
from django.db import models

from sandboxes.models.ids import new_id
from sandboxes.models.sandbox import Role, Sandbox


class ShareLink(models.Model):
    id = models.CharField(primary_key=True, max_length=12, default=new_id)
    sandbox = models.ForeignKey(Sandbox, models.CASCADE, related_name="share_links")
    role = models.CharField(max_length=8, choices=Role)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.id


class Share(models.Model):
    """One way in which a person has a role in somebody else's sandbox."""

    id = models.CharField(primary_key=True, max_length=12, default=new_id)
    sandbox = models.ForeignKey(Sandbox, models.CASCADE, related_name="shares")
    user = models.ForeignKey(User, models.CASCADE, related_name="shares")
    role = models.CharField(max_length=8, choices=Role)
    link = models.ForeignKey(ShareLink, models.CASCADE, null=True, related_name="shares")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.role} of {self.sandbox_id}"


class Preview(models.Model):
    """Opens a port to holders of its token, or to all. The owner needs none."""

    id = models.CharField(primary_key=True, max_length=12, default=new_id)
    sandbox = models.ForeignKey(Sandbox, models.CASCADE, related_name="previews")
    port = models.PositiveIntegerField()
    is_public = models.BooleanField(default=False)
    keeps_host = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sandbox", "port"], name="one_preview")]

    def __str__(self) -> str:
        return f"{self.port}-{self.sandbox_id}"


class Secret(models.Model):
    owner = models.ForeignKey(User, models.CASCADE, related_name="secrets")
    name = models.CharField(max_length=128)
    sealed_value = models.TextField(help_text="The format's version, a colon and a Fernet token")
    size = models.PositiveIntegerField()
    hosts = models.JSONField(default=list, help_text="If any, sandboxes get only the placeholder")
    placeholder = models.CharField(max_length=64)
    is_default = models.BooleanField(default=False)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_secret")]

    def __str__(self) -> str:
        return self.name


class Supervision(models.Model):
    """Marks an account that has only the sandboxes that are made for it, such as a pupil's."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="supervision")

    def __str__(self) -> str:
        return str(self.user_id)
