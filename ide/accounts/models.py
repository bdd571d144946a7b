"""Credentials other than passwords. A row is deleted when it is used up or revoked."""

from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from ide.accounts import tokens
from sandboxes.models import Sandbox

NAME_LENGTH = 80


class Credential(models.Model):
    id = models.CharField(primary_key=True, max_length=12, default=tokens.new_id)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.id


class ApiKey(Credential):
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="api_keys")
    name = models.CharField(max_length=NAME_LENGTH)
    prefix = models.CharField(max_length=12, help_text="Enough of the key to recognise it by.")
    last_used_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    is_read_only = models.BooleanField(default=False)
    sandbox = models.ForeignKey(
        Sandbox, models.CASCADE, null=True, related_name="+", help_text="The only one it reaches"
    )


class SshKey(Credential):
    """A public key. Its digest is its fingerprint, so a key names one user."""

    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="ssh_keys")
    name = models.CharField(max_length=NAME_LENGTH)
    public_key = models.TextField(help_text="Its type and its base64, as in authorized_keys.")
    last_used_at = models.DateTimeField(null=True)


class Identity(models.Model):
    """Who a user is at an OpenID Connect provider."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="identity")
    issuer = models.TextField()
    subject = models.TextField()
    is_by_rule = models.BooleanField(
        default=False, help_text="Nobody invited them, so the rules must hold at each sign-in"
    )
    made_admin = models.BooleanField(default=False, help_text="By a group that they are in")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_identity")]

    def __str__(self) -> str:
        return self.subject


class OneTimeLink(Credential):
    expires_at = models.DateTimeField()

    class Meta:
        abstract = True

    @classmethod
    def unexpired(cls) -> models.QuerySet[Self]:
        return cls._default_manager.filter(expires_at__gt=timezone.now())

    @classmethod
    def find(cls, token: str) -> Self | None:
        return cls.unexpired().filter(digest=tokens.digest(token)).first()

    def use_up(self) -> bool:
        """Delete the link. Of several callers at once, the database tells only one that it did."""
        deleted, _ = self.unexpired().filter(pk=self.pk).delete()
        return deleted > 0


class SignInLink(OneTimeLink):
    user = models.ForeignKey(
        User,
        null=True,
        on_delete=models.CASCADE,
        related_name="+",
        help_text="Empty for the first admin, who may not exist yet.",
    )
    created_by = models.ForeignKey(
        User,
        null=True,
        on_delete=models.CASCADE,
        related_name="+",
        help_text="Empty if it came from the command line.",
    )


class Invitation(OneTimeLink):
    created_by = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    note = models.CharField(max_length=NAME_LENGTH, blank=True)
    admin = models.BooleanField(default=False)
