from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sandboxes", "0013_quotas"),
    ]

    operations = [
        migrations.AddField(
            model_name="host",
            name="backed_up_at",
            field=models.DateTimeField(help_text="When it last ended a round of them", null=True),
        ),
        migrations.AddField(
            model_name="host",
            name="is_given_up",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Drained while down, and not heard from since",
            ),
        ),
    ]
