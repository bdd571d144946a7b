import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import sandboxes.models.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("sandboxes", "0009_anonymous_forks"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Disk",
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
                ("folder", models.TextField()),
                ("exclude", models.JSONField(default=list)),
                ("keep", models.JSONField(default=list)),
                (
                    "paths",
                    models.JSONField(
                        default=list, help_text="Of the files in its home, up to a limit"
                    ),
                ),
                ("has_more_paths", models.BooleanField(default=False)),
                ("left_out", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "source",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="sandboxes.sandbox",
                    ),
                ),
                (
                    "template",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="sandboxes.template",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Embed",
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
                ("name", models.CharField(max_length=80)),
                ("options", models.JSONField(default=dict, help_text="Of `options.Options`")),
                ("origins", models.JSONField(default=list)),
                ("max_forks", models.PositiveIntegerField()),
                ("daily_forks", models.PositiveIntegerField()),
                ("is_enabled", models.BooleanField(default=True)),
                (
                    "is_draft",
                    models.BooleanField(
                        default=False, help_text="Only the app frames it, and it expires"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "disk",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="embeds",
                        to="embeds.disk",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="embeds",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Fork",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=sandboxes.models.ids.new_id,
                        help_text="Secret: it names the previews",
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "address",
                    models.CharField(db_index=True, help_text="A keyed hash", max_length=32),
                ),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                (
                    "embed",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="forks",
                        to="embeds.embed",
                    ),
                ),
                (
                    "sandbox",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="sandboxes.sandbox",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Day",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("date", models.DateField()),
                ("forks", models.PositiveIntegerField(default=0)),
                ("refused", models.PositiveIntegerField(default=0)),
                ("copies", models.PositiveIntegerField(default=0)),
                (
                    "embed",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="days",
                        to="embeds.embed",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("embed", "date"), name="one_embed_day")
                ],
            },
        ),
        migrations.CreateModel(
            name="ShownFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField(help_text="Relative to the disk's folder")),
                ("format", models.PositiveSmallIntegerField(default=1)),
                ("is_notebook", models.BooleanField(default=False)),
                ("parts", models.JSONField(help_text="The HTML of each line, or of each cell")),
                (
                    "disk",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shown_files",
                        to="embeds.disk",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("disk", "path"), name="one_shown_file")
                ],
            },
        ),
    ]
