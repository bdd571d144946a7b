import django.db.models.deletion
import django.db.models.functions.datetime
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import sandboxes.models


class Migration(migrations.Migration):
    dependencies = [
        ("sandboxes", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="UsageSample",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_index=True)),
                ("cpus", models.FloatField()),
                ("memory_bytes", models.PositiveBigIntegerField()),
                ("disk_bytes", models.PositiveBigIntegerField()),
                ("is_lasting", models.BooleanField(help_text="One a minute outlasts the rest")),
            ],
        ),
        migrations.AddField(
            model_name="host",
            name="has_free_memory",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="operation",
            name="if_idle_since",
            field=models.DateTimeField(help_text="Later activity calls it off", null=True),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="checkpointed_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="checkpointed_writes",
            field=models.PositiveBigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="disk_is_archived",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="expires_at",
            field=models.DateTimeField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="family",
            field=models.CharField(db_index=True, default=sandboxes.models.new_id, max_length=12),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="idle",
            field=models.JSONField(default=dict, help_text="Overrides of the server's idle times"),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="last_active_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="last_activity",
            field=models.CharField(
                choices=[("api", "Api"), ("typing", "Typing"), ("cpu", "Cpu")],
                default="api",
                max_length=8,
            ),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="manifest",
            field=models.CharField(blank=True, max_length=128),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="progress",
            field=models.JSONField(help_text="Of a transfer to or from the store", null=True),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="purpose",
            field=models.CharField(
                choices=[("user", "User"), ("warm", "Warm"), ("reader", "Reader")],
                default="user",
                max_length=8,
            ),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="queued_at",
            field=models.DateTimeField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="stored_bytes",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="templateversion",
            name="manifest",
            field=models.CharField(blank=True, help_text="Of its archive", max_length=128),
        ),
        migrations.AlterField(
            model_name="operation",
            name="after",
            field=models.ForeignKey(
                help_text="An operation, perhaps another sandbox's, that must finish first",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="dependents",
                to="sandboxes.operation",
            ),
        ),
        migrations.AlterField(
            model_name="operation",
            name="created_at",
            field=models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
        ),
        migrations.AlterField(
            model_name="operation",
            name="kind",
            field=models.CharField(
                choices=[
                    ("start", "Start"),
                    ("pause", "Pause"),
                    ("stop", "Stop"),
                    ("fork", "Fork"),
                    ("delete", "Delete"),
                    ("archive", "Archive"),
                    ("checkpoint", "Checkpoint"),
                    ("restore", "Restore"),
                    ("delete_checkpoint", "Delete Checkpoint"),
                ],
                max_length=24,
            ),
        ),
        migrations.AlterField(
            model_name="sandbox",
            name="owner",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="sandboxes",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AlterField(
            model_name="sandbox",
            name="state",
            field=models.CharField(
                choices=[
                    ("starting", "Starting"),
                    ("running", "Running"),
                    ("paused", "Paused"),
                    ("stopped", "Stopped"),
                    ("archived", "Archived"),
                    ("failed", "Failed"),
                ],
                default="starting",
                max_length=16,
            ),
        ),
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=sandboxes.models.new_id,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("named", "Named"),
                            ("automatic", "Automatic"),
                            ("before_restore", "Before Restore"),
                        ],
                        max_length=16,
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=80)),
                ("is_ready", models.BooleanField(default=False)),
                (
                    "manifest",
                    models.CharField(blank=True, help_text="Of its archive", max_length=128),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("deleted_at", models.DateTimeField(null=True)),
                (
                    "sandbox",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="checkpoints",
                        to="sandboxes.sandbox",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="operation",
            name="checkpoint",
            field=models.ForeignKey(
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="sandboxes.checkpoint",
            ),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="from_checkpoint",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="sandboxes.checkpoint",
            ),
        ),
        migrations.AddIndex(
            model_name="sandbox",
            index=models.Index(fields=["host", "state"], name="sandboxes_s_host_id_5b6330_idx"),
        ),
        migrations.AddField(
            model_name="usagesample",
            name="sandbox",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                to="sandboxes.sandbox",
            ),
        ),
        migrations.AddIndex(
            model_name="usagesample",
            index=models.Index(fields=["sandbox", "-at"], name="sandboxes_u_sandbox_37b302_idx"),
        ),
    ]
