import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import sandboxes.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Host",
            fields=[
                ("name", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("gateway_url", models.CharField(max_length=255)),
                ("pool_has_room", models.BooleanField(default=True)),
            ],
        ),
        migrations.CreateModel(
            name="Template",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64, unique=True)),
                ("description", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("action", models.CharField(max_length=64)),
                ("actor_name", models.CharField(blank=True, max_length=150)),
                ("sandbox_id", models.CharField(blank=True, db_index=True, max_length=12)),
                ("details", models.JSONField(default=dict)),
                (
                    "actor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sandbox",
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
                ("name", models.CharField(max_length=80)),
                ("labels", models.JSONField(default=dict)),
                ("env", models.JSONField(default=dict)),
                ("runtime", models.CharField(max_length=16)),
                ("cpus", models.FloatField()),
                ("memory_mb", models.PositiveIntegerField()),
                ("disk_mb", models.PositiveIntegerField()),
                ("is_fork", models.BooleanField(default=False)),
                ("has_disk", models.BooleanField(default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("starting", "Starting"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("stopped", "Stopped"),
                            ("failed", "Failed"),
                        ],
                        default="starting",
                        max_length=16,
                    ),
                ),
                ("problem_code", models.CharField(blank=True, max_length=64)),
                ("problem_detail", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                ("deleted_at", models.DateTimeField(null=True)),
                (
                    "host",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sandboxes",
                        to="sandboxes.host",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sandboxes",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="forks",
                        to="sandboxes.sandbox",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Operation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("start", "Start"),
                            ("pause", "Pause"),
                            ("stop", "Stop"),
                            ("fork", "Fork"),
                            ("delete", "Delete"),
                        ],
                        max_length=16,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "failure",
                    models.JSONField(
                        help_text="The code, detail and status of a Problem", null=True
                    ),
                ),
                (
                    "actor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "after",
                    models.ForeignKey(
                        help_text="Another sandbox's operation that must finish first",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="dependents",
                        to="sandboxes.operation",
                    ),
                ),
                (
                    "sandbox",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="operations",
                        to="sandboxes.sandbox",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="TemplateVersion",
            fields=[
                (
                    "id",
                    models.CharField(
                        help_text="Start of the image's SHA-256",
                        max_length=64,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("recipe_hash", models.CharField(max_length=64)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "template",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="versions",
                        to="sandboxes.template",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="template",
            name="current",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="sandboxes.templateversion",
            ),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="template_version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="sandboxes.templateversion",
            ),
        ),
        migrations.AddIndex(
            model_name="sandbox",
            index=models.Index(
                fields=["owner", "-created_at", "-id"], name="sandboxes_s_owner_i_18db63_idx"
            ),
        ),
    ]
