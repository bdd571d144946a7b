from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sandboxes", "0011_microvms"),
    ]

    operations = [
        migrations.AddField(
            model_name="host",
            name="free_disk_mb",
            field=models.PositiveBigIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="host",
            name="free_memory_mb",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="host",
            name="heartbeat_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="host",
            name="identity",
            field=models.CharField(
                blank=True,
                db_default="",
                help_text="Of the data folder that has the name",
                max_length=32,
            ),
        ),
        migrations.AddField(
            model_name="host",
            name="is_draining",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="host",
            name="lost_at",
            field=models.DateTimeField(help_text="Until its next heartbeat", null=True),
        ),
        migrations.AddField(
            model_name="host",
            name="max_running",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="host",
            name="memory_mb",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="host",
            name="saving_since",
            field=models.DateTimeField(help_text="While it writes a backup", null=True),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="backed_up_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="is_recovered",
            field=models.BooleanField(
                db_default=False, default=False, help_text="From its backup, and not started since"
            ),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="moves_to",
            field=models.CharField(
                blank=True,
                db_default="",
                help_text="A host with a place for its start",
                max_length=64,
            ),
        ),
    ]
