from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import sandboxes.models.ids


def name_owners(apps: Any, schema_editor: Any) -> None:
    sandbox = apps.get_model("sandboxes", "Sandbox").objects.filter(
        pk=models.OuterRef("sandbox_id")
    )
    entries = apps.get_model("sandboxes", "AuditEntry").objects.exclude(sandbox_id="")
    entries.update(owner=models.Subquery(sandbox.values("owner")))


class Migration(migrations.Migration):
    dependencies = [
        ("sandboxes", "0006_sharing"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="auditentry",
            name="owner",
            field=models.ForeignKey(
                help_text="Of the sandbox",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="attempts_id",
            field=models.CharField(
                blank=True,
                db_default="",
                help_text="Of its fellows, until it is kept",
                max_length=12,
            ),
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=sandboxes.models.ids.new_id,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("url", models.TextField()),
                ("events", models.JSONField(help_text="Types, each of which may end in *")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="webhooks",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=sandboxes.models.ids.new_id,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "due_at",
                    models.DateTimeField(
                        db_index=True, help_text="Null once it has ended", null=True
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("delivered_at", models.DateTimeField(null=True)),
                ("status", models.PositiveIntegerField(help_text="Of the last answer", null=True)),
                ("error", models.TextField(blank=True)),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                (
                    "event",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="sandboxes.auditentry",
                    ),
                ),
                (
                    "webhook",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="sandboxes.webhook",
                    ),
                ),
            ],
        ),
        migrations.RunPython(name_owners, migrations.RunPython.noop),
    ]
