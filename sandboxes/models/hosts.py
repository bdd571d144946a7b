"""The machines that run sandboxes."""

from django.db import models


class Host(models.Model):
    """It registers itself, and its monitor keeps this row up to date."""

    name = models.CharField(primary_key=True, max_length=64)
    identity = models.CharField(
        max_length=32, blank=True, db_default="", help_text="Of the data folder that has the name"
    )
    gateway_url = models.CharField(max_length=255)
    pool_has_room = models.BooleanField(default=True)
    has_free_memory = models.BooleanField(default=True)
    has_spare = models.BooleanField(
        db_default=True, default=True, help_text="Memory and disk that anonymous forks may have"
    )
    runtimes = models.JSONField(default=dict, help_text="By name, its `problem` and `is_emulated`")
    max_running = models.PositiveIntegerField(db_default=0, default=0)
    memory_mb = models.PositiveIntegerField(db_default=0, default=0)
    free_memory_mb = models.PositiveIntegerField(db_default=0, default=0)
    free_disk_mb = models.PositiveBigIntegerField(db_default=0, default=0)

    # These times are by the database's clock, so that hosts' own need not agree.
    heartbeat_at = models.DateTimeField(null=True)
    lost_at = models.DateTimeField(null=True, help_text="Until its next heartbeat")
    saving_since = models.DateTimeField(null=True, help_text="While it writes a backup")
    backed_up_at = models.DateTimeField(null=True, help_text="When it last ended a round of them")
    is_draining = models.BooleanField(db_default=False, default=False)
    is_given_up = models.BooleanField(
        db_default=False, default=False, help_text="Drained while down, and not heard from since"
    )

    def __str__(self) -> str:
        return self.name

    def offers(self, runtime: str) -> bool:
        report = self.runtimes.get(runtime, {"problem": runtime != "container"})
        return not report["problem"]
