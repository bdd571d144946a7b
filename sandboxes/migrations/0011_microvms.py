from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sandboxes", "0010_withheld"),
    ]

    operations = [
        migrations.AddField(
            model_name="checkpoint",
            name="has_memory",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="checkpoint",
            name="memory_manifest",
            field=models.CharField(blank=True, db_default="", max_length=128),
        ),
        migrations.AddField(
            model_name="host",
            name="runtimes",
            field=models.JSONField(
                default=dict, help_text="By name, its `problem` and `is_emulated`"
            ),
        ),
        migrations.AddField(
            model_name="operation",
            name="is_cold",
            field=models.BooleanField(
                db_default=False, default=False, help_text="It leaves a microVM's memory behind"
            ),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="has_memory",
            field=models.BooleanField(
                db_default=False, default=False, help_text="Its next start resumes its processes"
            ),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="kept_processes",
            field=models.BooleanField(
                db_default=False, default=False, help_text="Its latest start resumed them"
            ),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="memory_manifest",
            field=models.CharField(blank=True, db_default="", max_length=128),
        ),
    ]
