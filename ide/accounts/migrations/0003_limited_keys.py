import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_ssh_keys"),
        ("sandboxes", "0007_events_and_attempts"),
    ]

    operations = [
        migrations.AddField(
            model_name="apikey",
            name="expires_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="apikey",
            name="is_read_only",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="apikey",
            name="sandbox",
            field=models.ForeignKey(
                help_text="The only one it reaches",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="sandboxes.sandbox",
            ),
        ),
    ]
